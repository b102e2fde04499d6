#include "io/text.hpp"

#include <fmt/core.h>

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

std::string lowercase(std::string_view text) {
    std::string lower(text);
    for (char& c : lower) {
        if ('A' <= c && c <= 'Z') c = static_cast<char>(c - 'A' + 'a');
    }
    return lower;
}

}  // namespace lusolve
