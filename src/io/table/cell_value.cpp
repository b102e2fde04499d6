#include "io/table/cell_value.hpp"

#include <algorithm>
#include <array>
#include <charconv>
#include <string>

#include "io/text.hpp"

namespace lusolve {
namespace {

constexpr std::string_view minus_sign = "\xE2\x88\x92";

/// What sets off thousands in some languages: spaces, also no-break, narrow and thin ones, and
/// apostrophes.
constexpr std::array<std::string_view, 7> group_marks{
    " ", "\xC2\xA0", "\xE2\x80\xAF", "\xE2\x80\x89", "\xE2\x80\x99", "\xA0", "'"};

constexpr bool is_digit(char c) {
    return '0' <= c && c <= '9';
}

std::size_t count_digits(std::string_view text) {
    std::size_t count = 0;
    while (count < text.size() && is_digit(text[count])) ++count;
    return count;
}

struct Parts {
    std::string_view real;
    std::string_view imag{};  ///< Empty for a real number.
    bool is_negated = false;  ///< The imaginary part comes after a minus.
};

/// `text` is without its imaginary unit.
Parts split_sum(std::string_view text) {
    const auto is_sign = [](char c) { return c == '+' || c == '-'; };
    for (std::size_t at = text.size(); at-- > 1;) {
        const char before = text[at - 1];
        const bool is_exponent = before == 'e' || before == 'E' || before == 'd' || before == 'D';
        if (!is_sign(text[at]) || is_exponent || before == '+') continue;  // NumPy wrote 1+-2j
        const std::string_view imag = trim(text.substr(at + 1));
        return {trim(text.substr(0, at)), imag.empty() ? "1" : imag, text[at] == '-'};
    }
    if (text == "-") return {"0", "1", true};
    return {text.empty() ? "" : "0", text};
}

/// Parts that are no numbers if the cell is none.
Parts split_cell(std::string_view cell) {
    if (cell.empty() || is_digit(cell.back())) return {cell};
    const bool is_enclosed = cell.starts_with('(') && cell.ends_with(')');
    const std::string_view text = is_enclosed ? trim(cell.substr(1, cell.size() - 2)) : cell;
    for (const std::string_view unit : {"j", "i", "im", "J", "I"}) {
        if (text.ends_with(unit)) return split_sum(trim(text.substr(0, text.size() - unit.size())));
    }
    // Fortran puts a semicolon between parts that have decimal commas.
    const char between = text.find(';') == std::string_view::npos ? ',' : ';';
    const std::size_t at = text.find(between);
    if (!is_enclosed || std::ranges::count(text, between) != 1) return {cell};
    const std::string_view imag = trim(text.substr(at + 1));
    return imag.empty() ? Parts{cell} : Parts{trim(text.substr(0, at)), imag};
}

Mark mark_in(std::string_view number) {
    std::size_t at = 0;
    while (at < number.size() && number[at] != '.' && number[at] != ',') ++at;
    if (at == number.size()) return Mark::none;
    const bool is_point = number[at] == '.';
    const std::string_view after = number.substr(at + 1);
    std::size_t digits = 0;
    while (digits < at && is_digit(number[at - 1 - digits])) ++digits;
    const bool may_group = digits >= 1 && digits <= 3 && number[at - digits] != '0' &&
                           count_digits(after.substr(0, 4)) == 3;
    if (may_group && after.size() == 3) {
        return is_point ? Mark::point_or_group : Mark::comma_or_group;
    }
    if (may_group && (after[3] == '.' || after[3] == ',')) {
        return is_point ? Mark::comma_with_groups : Mark::point_with_groups;
    }
    return is_point ? Mark::point : Mark::comma;
}

/// The length of what sets off a group of three digits at the start of `text`, or 0.
std::size_t group_mark_at(std::string_view text, Decimal decimal) {
    std::size_t length = text.starts_with(decimal == Decimal::point ? ',' : '.') ? 1 : 0;
    for (const std::string_view mark : group_marks) {
        if (text.starts_with(mark)) length = mark.size();
    }
    return length > 0 && count_digits(text.substr(length)) == 3 ? length : 0;
}

/// As C spells it. Empty if it is no number with that decimal mark.
std::string respelled(std::string_view number, Decimal decimal) {
    std::string plain;
    plain.reserve(number.size());
    const bool has_minus_sign = number.starts_with(minus_sign);
    if (has_minus_sign || number.starts_with('-') || number.starts_with('+')) {
        plain += has_minus_sign ? '-' : number.front();
        number.remove_prefix(has_minus_sign ? minus_sign.size() : 1);
    }
    for (std::size_t digits = 0; (digits = count_digits(number)) > 0;) {
        plain += number.substr(0, digits);
        number.remove_prefix(digits);
        if (digits > 3) break;
        number.remove_prefix(group_mark_at(number, decimal));
    }
    if (number.starts_with(decimal == Decimal::point ? '.' : ',')) {
        if (number == ",") return "";  // more likely a separator than Fortran's "1."
        plain += '.';
        number.remove_prefix(1);
    }
    return number.find('.') == std::string_view::npos ? plain.append(number) : "";
}

template <class R>
Parsed parse_part(std::string_view number, Decimal decimal, R& value) {
    if (decimal == Decimal::point) {
        const Parsed parsed = parse_real(number, value);
        if (parsed != Parsed::malformed) return parsed;
    } else if (std::array<char, 32> plain{};
               number.size() <= plain.size() && !number.ends_with(',')) {
        const auto swap_marks = [](char c) {
            return c == ',' || c == '.' ? char(',' + '.' - c) : c;
        };
        std::ranges::transform(number, plain.begin(), swap_marks);
        const Parsed parsed = parse_real({plain.data(), number.size()}, value);
        if (parsed != Parsed::malformed) return parsed;
    }
    return parse_real(respelled(number, decimal), value);
}

/// A short cut for the usual 1+2i and (1+2j). False for anything else.
template <class R>
bool parse_plain_sum(std::string_view cell, std::complex<R>& value) {
    if (cell.starts_with('(') && cell.ends_with(')')) cell = cell.substr(1, cell.size() - 2);
    if (!cell.ends_with('j') && !cell.ends_with('i')) return false;
    const char* const unit = &cell.back();
    R real{};
    R imag{};
    const auto [sign, trouble] = std::from_chars(&cell.front(), unit, real);
    if (trouble != std::errc{} || (*sign != '+' && *sign != '-')) return false;
    const auto [end, second_trouble] = std::from_chars(*sign == '+' ? sign + 1 : sign, unit, imag);
    value = {real, imag};
    return second_trouble == std::errc{} && end == unit;
}

/// Overflow is left to the reader, which knows the type.
bool examine_part(std::string_view number, double& value, Mark& mark) {
    mark = mark_in(number);
    const bool has_comma =
        mark == Mark::comma || mark == Mark::comma_or_group || mark == Mark::comma_with_groups;
    return parse_part(number, has_comma ? Decimal::comma : Decimal::point, value) !=
           Parsed::malformed;
}

Mark enclosed_mark_of(std::string_view cell) {
    if (!cell.starts_with('(') || !is_digit(cell[1]) || !is_digit(cell[cell.size() - 2])) {
        return Mark::none;
    }
    double value = 0;
    Mark mark = Mark::none;
    return examine_part(cell.substr(1, cell.size() - 2), value, mark) ? mark : Mark::none;
}

}  // namespace

std::optional<CellValue> examine_cell(std::string_view cell) {
    const Parts parts = split_cell(cell);
    CellValue value{.is_complex = !parts.imag.empty()};
    if (!examine_part(parts.real, value.real, value.mark)) return std::nullopt;
    value.is_integer = value.mark == Mark::none && count_digits(cell) == cell.size();
    if (!value.is_complex) {
        value.is_spaced = cell.find(' ') != std::string_view::npos;
        return value;
    }
    value.is_signed_imaginary = parts.real == "0" && (cell.front() == '+' || cell.front() == '-');
    value.enclosed_mark = enclosed_mark_of(cell);

    double imag = 0;
    Mark mark = Mark::none;
    if (!examine_part(parts.imag, imag, mark)) return std::nullopt;
    if (value.mark == Mark::none) value.mark = mark;

    // No program groups the digits of complex numbers.
    if (value.mark == Mark::point_or_group) value.mark = Mark::point;
    if (value.mark == Mark::comma_or_group) value.mark = Mark::comma;
    return value;
}

template <class T>
Parsed parse_cell(std::string_view cell, Decimal decimal, T& value) {
    if constexpr (is_complex<T>) {
        if (decimal == Decimal::point && parse_plain_sum(cell, value)) return Parsed::ok;
    }
    const Parts parts = split_cell(cell);
    Real<T> real{};
    const Parsed parsed = parse_part(parts.real, decimal, real);
    value = real;
    if (parsed != Parsed::ok || parts.imag.empty()) return parsed;
    if constexpr (is_complex<T>) {
        Real<T> imag{};
        const Parsed second = parse_part(parts.imag, decimal, imag);
        value.imag(parts.is_negated ? -imag : imag);
        return second;
    }
    return Parsed::malformed;
}

#define INSTANTIATE(T) template Parsed parse_cell(std::string_view, Decimal, T&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
