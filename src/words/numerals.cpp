#include "words/numerals.hpp"

#include <cctype>
#include <charconv>
#include <cmath>
#include <string>

namespace lusolve {
namespace {

bool has_digit_at(std::string_view text, std::size_t at) {
    return at < text.size() && '0' <= text[at] && text[at] <= '9';
}

/// As `from_chars` takes it: without plus signs or separators, and with an e before any exponent.
std::string plain_numeral(std::string_view text) {
    std::string plain;
    for (std::size_t at = 0; at < text.size(); ++at) {
        const char c = text[at];
        const bool is_separator = c == '_' && has_digit_at(text, at - 1);
        const bool is_sign = c == '+' && (at == 0 || plain.ends_with('e'));
        if ((is_separator || is_sign) && has_digit_at(text, at + 1)) continue;
        plain += c == 'E' || c == 'd' || c == 'D' ? 'e' : c;
    }
    return plain;
}

template <class Number>
std::optional<Number> parsed(const std::string& text) {
    Number value{};
    const char* const last = text.data() + text.size();
    const auto [end, error] = std::from_chars(text.data(), last, value);
    if (error != std::errc{} || end != last) return std::nullopt;
    return value;
}

std::optional<double> bytes_in_unit(std::string_view unit) {
    if (unit.empty() || unit == "b") return 1;
    const std::size_t power = std::string_view("kmgt").find(unit.front());
    const std::string_view rest = unit.substr(1);
    if (power == std::string_view::npos || !(rest.empty() || rest == "b" || rest == "ib")) {
        return {};
    }
    return std::pow(1024.0, power + 1);
}

}  // namespace

std::optional<double> real_number_in(std::string_view text) {
    const auto value = parsed<double>(plain_numeral(text));
    return value && std::isfinite(*value) && *value >= 0 ? value : std::nullopt;
}

std::optional<Index> whole_number_in(std::string_view text) {
    const auto roughly = real_number_in(text);
    if (!roughly) return std::nullopt;
    if (*roughly == 0) return 0;

    // A double would round, so move the point among the digits themselves.
    const std::string plain = plain_numeral(text);
    const std::size_t mark = plain.find('e');
    std::string digits = plain.substr(0, mark);
    Index places = std::ssize(digits.substr(0, digits.find('.')));
    if (mark != std::string::npos) places += parsed<Index>(plain.substr(mark + 1)).value();
    std::erase(digits, '.');
    if (places < 1 || digits.find_first_not_of('0', places) != std::string::npos) {
        return std::nullopt;
    }
    digits.resize(places, '0');
    return parsed<Index>(digits);
}

std::optional<double> byte_count_in(std::string_view text) {
    const std::string_view number = text.substr(0, text.find_last_of("0123456789.") + 1);
    std::string letters;
    for (const unsigned char c : text.substr(number.size())) {
        if (std::isspace(c) == 0) letters += char(std::tolower(c));
    }
    const auto count = real_number_in(number);
    const auto unit = bytes_in_unit(letters);
    return count && unit ? std::optional(*count * *unit) : std::nullopt;
}

}  // namespace lusolve
