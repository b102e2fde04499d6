#pragma once

#include <algorithm>
#include <array>
#include <filesystem>
#include <string>
#include <string_view>

#include "comm/process_grid.hpp"
#include "grid/error.hpp"
#include "grid/index.hpp"
#include "grid/scalar.hpp"

/// Readers of options' values. Each takes the whole text, or throws `invalid_input`.
namespace lusolve::cli {

/// "expected `expected`, not 'text'"
Error bad_value(std::string_view text, std::string_view expected);

Index read_count(std::string_view text);  ///< 0 or more.
Index read_positive(std::string_view text);
bool read_switch(std::string_view text);
double read_seconds(std::string_view text);
double read_bytes(std::string_view text);  ///< "512M", "1.5GiB": units are powers of 1024.
GridShape read_grid(std::string_view text);
std::array<Index, 2> read_shape(std::string_view text);
ScalarType read_type(std::string_view text);
std::filesystem::path read_path(std::string_view text);

inline constexpr std::array<std::pair<std::string_view, Precision>, 2> precisions{
    {{"native", Precision::native}, {"mixed", Precision::mixed}}};

inline constexpr std::array<std::pair<std::string_view, Products>, 3> product_kinds{
    {{"auto", Products::automatic},
     {"native", Products::native},
     {"emulated", Products::emulated}}};

inline constexpr std::array<std::pair<std::string_view, Pivoting>, 3> pivot_rules{
    {{"partial", Pivoting::partial},
     {"tournament", Pivoting::tournament},
     {"none", Pivoting::none}}};

/// The name of a value in a table of (name, value) pairs.
template <class Table, class Value>
std::string_view name_in(const Table& table, Value value) {
    return std::ranges::find(table, value, [](const auto& entry) { return entry.second; })->first;
}

/// "a, b, c", from a table of (name, value) pairs.
template <class Table>
std::string names_in(const Table& table) {
    std::string names;
    for (const auto& [name, value] : table) names.append(names.empty() ? "" : ", ").append(name);
    return names;
}

/// A reader of the names in a table of (name, value) pairs.
template <class Table>
auto one_of(const Table& table) {
    return [table](std::string_view text) {
        for (const auto& [name, value] : table) {
            if (name == text) return value;
        }
        throw bad_value(text, "one of " + names_in(table));
    };
}

}  // namespace lusolve::cli
