#pragma once

#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include "comm/process_grid.hpp"
#include "grid/error.hpp"
#include "grid/generator.hpp"
#include "grid/index.hpp"
#include "grid/scalar.hpp"
#include "io/hints.hpp"
#include "words/choices.hpp"

/// Readers of options' values. Each takes the whole text, or throws `invalid_input`.
namespace lusolve::cli {

/// "expected `expected`, not 'text'", and then `hint`.
Error bad_value(std::string_view text, std::string_view expected, std::string_view hint = "");

Index read_count(std::string_view text);  ///< 0 or more.
Index read_positive(std::string_view text);
bool read_switch(std::string_view text);
double read_seconds(std::string_view text);
double read_bytes(std::string_view text);  ///< "512M", "1.5GiB": units are powers of 1024.
GridShape read_grid(std::string_view text);
std::array<Index, 2> read_shape(std::string_view text);
ScalarType read_type(std::string_view text);
StorageOrder read_order(std::string_view text);
Decimal read_decimal(std::string_view text);
Generator::Kind read_generator(std::string_view text);
std::filesystem::path read_path(std::string_view text);

/// A reader of the names in a table of choices.
template <class Table>
auto one_of(const Table& table) {
    return [table](std::string_view text) {
        if (const auto value = value_in(table, text)) return *value;
        throw bad_value(text, "one of " + names_in(table), suggestion_in(table, text));
    };
}

}  // namespace lusolve::cli
