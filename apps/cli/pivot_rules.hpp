#pragma once

#include <algorithm>
#include <array>
#include <string_view>

#include "lusolve/types.hpp"

namespace lusolve::cli {

inline constexpr std::array<std::pair<std::string_view, Pivoting>, 3> pivot_rules{
    {{"partial", Pivoting::partial},
     {"tournament", Pivoting::tournament},
     {"none", Pivoting::none}}};

/// The name of a value in a table of (name, value) pairs.
template <class Table, class Value>
std::string_view name_in(const Table& table, Value value) {
    return std::ranges::find(table, value, &Table::value_type::second)->first;
}

}  // namespace lusolve::cli
