#include "io/text.hpp"

#include <algorithm>

#include <fmt/format.h>

namespace lusolve {

std::string excerpt(std::string_view text) {
    constexpr std::size_t limit = 60;
    std::string shown;
    for (const char c : text.substr(0, limit)) {
        if (' ' <= c && c <= '~') {
            shown += c;
        } else {
            shown += fmt::format("\\x{:02x}", static_cast<unsigned char>(c));
        }
    }
    return fmt::format("'{}{}'", shown, text.size() > limit ? "..." : "");
}

std::string printable(std::string_view text) {
    std::string shown;
    for (const char c : text) {
        const auto code = static_cast<unsigned char>(c);
        shown += code < ' ' ? fmt::format("\\x{:02x}", code) : std::string(1, c);
    }
    return shown;
}

bool has_control_characters(std::string_view text) {
    return std::ranges::any_of(
        text, [](char c) { return static_cast<unsigned char>(c) < ' ' && !is_space(c); });
}

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if ('A' <= c && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

}  // namespace lusolve
