#include "io/numbers.hpp"

#include <charconv>
#include <clocale>
#include <cmath>
#include <cstdlib>
#include <string>
#include <type_traits>

namespace lusolve {
namespace {

/// std::from_chars, for which leaving a part of the word unread is a trouble.
template <class Number>
std::errc read_whole(std::string_view word, Number& value) {
    const auto [stop, trouble] = std::from_chars(word.data(), word.data() + word.size(), value);
    return stop == word.data() + word.size() ? trouble : std::errc::invalid_argument;
}

std::string_view without_plus(std::string_view word) {
    return word.starts_with('+') && !word.starts_with("+-") ? word.substr(1) : word;
}

/// Respells a Fortran exponent with an 'e'. Its letter may be D or Q, or missing if the mantissa
/// has a point: without one, "1-2" is more likely a mistake than 0.01.
std::string with_c_exponent(std::string_view word) {
    std::string text(word);
    const std::size_t mark = text.find_first_not_of("0123456789.", text.starts_with('-') ? 1 : 0);
    if (mark == std::string::npos) return text;
    const char c = text[mark];
    if (c == 'D' || c == 'd' || c == 'Q' || c == 'q') text[mark] = 'e';
    if ((c == '+' || c == '-') && text.find('.') < mark) text.insert(mark, 1, 'e');
    return text;
}

/// from_chars does not say at which end of the range a number fell out; strtod does.
template <class R>
R round_out_of_range(const std::string& text) {
    static const locale_t c_locale = ::newlocale(LC_ALL_MASK, "C", nullptr);
    if constexpr (std::is_same_v<R, float>) {
        return ::strtof_l(text.c_str(), nullptr, c_locale);
    } else {
        return ::strtod_l(text.c_str(), nullptr, c_locale);
    }
}

}  // namespace

template <class R>
Parsed parse_real(std::string_view word, R& value) {
    word = without_plus(word);
    if (read_whole(word, value) == std::errc{}) return Parsed::ok;

    const std::string text = with_c_exponent(word);
    const std::errc trouble = read_whole(text, value);
    if (trouble == std::errc::invalid_argument) return Parsed::malformed;
    if (trouble == std::errc::result_out_of_range) value = round_out_of_range<R>(text);
    return std::isinf(value) ? Parsed::overflow : Parsed::ok;
}

template Parsed parse_real(std::string_view, float&);
template Parsed parse_real(std::string_view, double&);

std::optional<Index> parse_integer(std::string_view word) {
    Index integer = 0;
    if (read_whole(without_plus(word), integer) == std::errc{}) return integer;

    constexpr double exact_below = 0x1p53;
    double real = 0;
    if (parse_real(word, real) != Parsed::ok) return std::nullopt;
    if (real != std::trunc(real) || std::abs(real) >= exact_below) return std::nullopt;
    return static_cast<Index>(real);
}

}  // namespace lusolve
