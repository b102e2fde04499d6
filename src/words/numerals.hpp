#pragma once

#include <optional>
#include <string_view>

#include "lusolve/types.hpp"

/// Numbers as Python, TOML and Fortran write them: 300000, 300_000, 300000.0, 3e5 or 3d5. Each
/// function takes the whole text, and gives nothing for a negative number.
namespace lusolve {

/// Nothing unless it is finite.
std::optional<double> real_number_in(std::string_view text);

/// Nothing unless it is exactly a whole number, and fits. No digit is rounded away.
std::optional<Index> whole_number_in(std::string_view text);

/// A size such as 512M or 1.5 GiB.
std::optional<double> byte_count_in(std::string_view text);

}  // namespace lusolve
