#include "cli/values.hpp"

#include <cmath>
#include <limits>
#include <optional>
#include <vector>

#include "io/text.hpp"
#include "words/numerals.hpp"

namespace lusolve::cli {
namespace {

/// "float", "real" and "complex" are left out: their sizes differ from language to language.
constexpr auto scalar_types = std::to_array<Choice<ScalarType>>({
    {"s", ScalarType::s},
    {"d", ScalarType::d},
    {"c", ScalarType::c},
    {"z", ScalarType::z},
    {"double", ScalarType::d},
    {"float64", ScalarType::d},
    {"fp64", ScalarType::d},
    {"real64", ScalarType::d},
    {"real*8", ScalarType::d},
    {"double-complex", ScalarType::z},
    {"complex-double", ScalarType::z},
    {"complex128", ScalarType::z},
    {"complex*16", ScalarType::z},
    {"single", ScalarType::s},
    {"float32", ScalarType::s},
    {"fp32", ScalarType::s},
    {"real32", ScalarType::s},
    {"real*4", ScalarType::s},
    {"single-complex", ScalarType::c},
    {"complex-float", ScalarType::c},
    {"complex64", ScalarType::c},
    {"complex*8", ScalarType::c},
});

/// For tables that the readers of files and the kernels use too.
template <class Value, std::size_t Size>
auto with_synonyms(const std::array<Choice<Value>, Size>& table,
                   std::vector<Choice<Value>> synonyms) {
    synonyms.insert(synonyms.begin(), table.begin(), table.end());
    return synonyms;
}

/// Two whole numbers from 1 to `most`, with an x between them.
std::array<Index, 2> read_extents(std::string_view text, Index most, std::string_view expected) {
    if (const std::size_t cross = text.find_first_of("xX"); cross != std::string_view::npos) {
        const Index rows = whole_number_in(text.substr(0, cross)).value_or(0);
        const Index cols = whole_number_in(text.substr(cross + 1)).value_or(0);
        if (std::min(rows, cols) >= 1 && std::max(rows, cols) <= most) return {rows, cols};
    }
    throw bad_value(text, expected);
}

}  // namespace

Error bad_value(std::string_view text, std::string_view expected, std::string_view hint) {
    return failure(Status::invalid_input, "expected {}, not {}{}", expected, excerpt(text), hint);
}

Index read_count(std::string_view text) {
    if (const auto value = whole_number_in(text)) return *value;
    throw bad_value(text, "a whole number from 0 to 2^63 - 1");
}

Index read_positive(std::string_view text) {
    if (const Index value = whole_number_in(text).value_or(0); value > 0) return value;
    throw bad_value(text, "a whole number from 1 to 2^63 - 1");
}

bool read_switch(std::string_view text) {
    return one_of(switches)(text);
}

double read_seconds(std::string_view text) {
    if (const auto value = real_number_in(text)) return *value;
    throw bad_value(text, "a number of seconds, 0 or more");
}

double read_bytes(std::string_view text) {
    if (const auto bytes = byte_count_in(text)) return *bytes;
    throw bad_value(text, "a size such as 512M or 1.5GiB");
}

GridShape read_grid(std::string_view text) {
    const auto [rows, cols] =
        read_extents(text, std::numeric_limits<int>::max(), "a grid such as 2x4");
    return {narrow(rows), narrow(cols)};
}

std::array<Index, 2> read_shape(std::string_view text) {
    return read_extents(text, std::numeric_limits<Index>::max(),
                        "rows and columns, such as 1000x1000");
}

ScalarType read_type(std::string_view text) {
    return one_of(scalar_types)(text);
}

StorageOrder read_order(std::string_view text) {
    return one_of(with_synonyms(storage_orders, {{"row-major", StorageOrder::c},
                                                 {"f", StorageOrder::fortran},
                                                 {"column-major", StorageOrder::fortran},
                                                 {"col-major", StorageOrder::fortran}}))(text);
}

Decimal read_decimal(std::string_view text) {
    return one_of(with_synonyms(
        decimal_marks, {{"dot", Decimal::point}, {".", Decimal::point}, {",", Decimal::comma}}))(
        text);
}

Generator::Kind read_generator(std::string_view text) {
    return one_of(
        with_synonyms(generator_kinds, {{"rand", Generator::Kind::random},
                                        {"uniform", Generator::Kind::random},
                                        {"diagonally-dominant", Generator::Kind::dominant}}))(text);
}

std::filesystem::path read_path(std::string_view text) {
    if (text.empty() || text.find('\0') != std::string_view::npos) {
        throw bad_value(text, "the name of a file");
    }
    return text;
}

}  // namespace lusolve::cli
