#pragma once

#include "io/hints.hpp"
#include "io/table/line_summary.hpp"

/// How a table of text is spelled. Where it could be either of two ways, these throw.
namespace lusolve {

struct Dialect {
    char separator = ' ';
    Index labels = 0;          ///< The cells, empty or not, that come before the numbers of a row.
    Index remarked_width = 0;  ///< That of the rows, if most of them end in words.

    /// If the separator may as well set off thousands in every row, the first such number.
    Sighting grouped;
};

/// From the first lines: the separator that cuts them into rows, or under which most cells are
/// numbers.
Dialect find_dialect(const InputFile& file, const Hints& hints);

/// From the marks of all the numbers. `separator` is a space if no line has two cells.
Decimal find_decimal(const LineReader& lines, const MarkSightings& marks, char separator,
                     std::optional<Decimal> given);

}  // namespace lusolve
