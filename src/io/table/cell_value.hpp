#pragma once

#include <cstdint>
#include <optional>
#include <string_view>

#include "io/hints.hpp"
#include "io/numbers.hpp"

/// Numbers as spreadsheets, NumPy, MATLAB, Julia and Fortran spell them.
namespace lusolve {

/// What the points and commas in a number show of its file.
enum class Mark : std::uint8_t {
    none,
    point,              ///< 1.5
    comma,              ///< 1,5
    point_or_group,     ///< 1.234
    comma_or_group,     ///< 1,234
    point_with_groups,  ///< 1,234.5 or 1,234,567
    comma_with_groups,  ///< 1.234,5 or 1.234.567
};

struct CellValue {
    double real = 0;
    bool is_complex = false;
    bool is_integer = false;  ///< Spelled with digits alone.
    Mark mark = Mark::none;
    bool is_spaced = false;            ///< 1 234
    bool is_signed_imaginary = false;  ///< +2i or -2i

    /// For (1,234.5) or (1,5), its mark as the negative number of an accountant.
    Mark enclosed_mark = Mark::none;
};

/// Empty unless the cell is a number with one decimal mark or the other.
std::optional<CellValue> examine_cell(std::string_view cell);

/// Takes 1+2i, (1+2j), 1 + 2im, 2i and (1,2) only for a complex T.
template <class T>
Parsed parse_cell(std::string_view cell, Decimal decimal, T& value);

}  // namespace lusolve
