#include "cli/values.hpp"

#include <array>
#include <charconv>
#include <cmath>
#include <optional>
#include <utility>

#include "io/text.hpp"

namespace lusolve::cli {
namespace {

/// The finite number that is all of `text`, if it is at least `least`.
template <class Number>
std::optional<Number> number_in(std::string_view text, Number least) {
    Number value{};
    const char* const last = std::to_address(text.end());
    const auto [end, failure] = std::from_chars(std::to_address(text.begin()), last, value);
    if (failure != std::errc{} || end != last || !std::isfinite(value) || value < least) return {};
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

/// Two positive numbers with an x between them.
template <class Number>
std::array<Number, 2> read_extents(std::string_view text, std::string_view expected) {
    if (const std::size_t cross = text.find_first_of("xX"); cross != std::string_view::npos) {
        const auto rows = number_in(text.substr(0, cross), Number{1});
        const auto cols = number_in(text.substr(cross + 1), Number{1});
        if (rows && cols) return {*rows, *cols};
    }
    throw bad_value(text, expected);
}

}  // namespace

Error bad_value(std::string_view text, std::string_view expected) {
    return failure(Status::invalid_input, "expected {}, not {}", expected, excerpt(text));
}

Index read_count(std::string_view text) {
    if (const auto value = number_in<Index>(text, 0)) return *value;
    throw bad_value(text, "a whole number from 0 to 2^63 - 1");
}

Index read_positive(std::string_view text) {
    if (const auto value = number_in<Index>(text, 1)) return *value;
    throw bad_value(text, "a whole number from 1 to 2^63 - 1");
}

bool read_switch(std::string_view text) {
    if (text != "true" && text != "false") throw bad_value(text, "true or false");
    return text == "true";
}

double read_seconds(std::string_view text) {
    if (const auto value = number_in<double>(text, 0)) return *value;
    throw bad_value(text, "a number of seconds, 0 or more");
}

double read_bytes(std::string_view text) {
    const std::string_view digits = text.substr(0, text.find_first_not_of("0123456789."));
    const auto count = number_in<double>(digits, 0);
    const auto unit = bytes_in_unit(lowercase(trim(text.substr(digits.size()))));
    if (!count || !unit) throw bad_value(text, "a size such as 512M or 1.5GiB");
    return *count * *unit;
}

GridShape read_grid(std::string_view text) {
    const auto [rows, cols] = read_extents<int>(text, "a grid such as 2x4");
    return {rows, cols};
}

std::array<Index, 2> read_shape(std::string_view text) {
    return read_extents<Index>(text, "rows and columns, such as 1000x1000");
}

ScalarType read_type(std::string_view text) {
    constexpr std::array<std::pair<std::string_view, ScalarType>, 4> types{
        {{"s", ScalarType::s}, {"d", ScalarType::d}, {"c", ScalarType::c}, {"z", ScalarType::z}}};
    return one_of(types)(text);
}

std::filesystem::path read_path(std::string_view text) {
    if (text.empty() || text.find('\0') != std::string_view::npos) {
        throw bad_value(text, "the name of a file");
    }
    return text;
}

}  // namespace lusolve::cli
