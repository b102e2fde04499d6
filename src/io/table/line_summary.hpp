#pragma once

#include <array>
#include <limits>
#include <string>

#include "io/table/cell_reader.hpp"
#include "io/table/cell_value.hpp"

namespace lusolve {

/// A cell, for a message.
struct Sighting {
    Index line = 0;  ///< 0 if there is none.
    Index column = 0;
    std::string text;

    explicit operator bool() const { return line > 0; }

    /// "'x' in column 3 is not a number"
    std::string complaint() const;
};

/// The first cell with each `Mark`.
struct MarkSightings {
    Sighting& operator[](Mark mark) { return first.at(std::size_t(mark)); }
    const Sighting& operator[](Mark mark) const { return first.at(std::size_t(mark)); }

    void merge(const MarkSightings& later);

    std::array<Sighting, 7> first;
};

/// The first number of each kind that has a second reading.
struct Doubts {
    void merge(const Doubts& later);

    Sighting spaced;                 ///< 1 234
    Sighting detached;               ///< +2i after a real number
    Sighting enclosed;               ///< (1,5)
    Sighting enclosed_groups;        ///< (1,234.5)
    bool is_surely_complex = false;  ///< Some number is, that is neither of the last two.
};

/// What the cells of one line hold.
struct LineSummary {
    Index line = 0;
    Index width = 0;    ///< Without the empty cells at its end.
    Index leading = 0;  ///< The cells before its first number.
    Index numbers = 0;
    Index words = 0;  ///< Cells that are neither numbers nor empty.
    Sighting label;   ///< The last leading cell.
    Sighting flaw;    ///< The first cell after a number that is none, unless it is a remark.
    Sighting remark;  ///< The first of the words that follow all its numbers.

    bool begins_empty = false;
    bool is_complex = false;
    bool has_fractions = false;

    /// Its first two numbers, if they are spelled with digits alone. Otherwise -1.
    std::array<double, 2> integers{-1, -1};

    /// Its numbers are 0, 1, 2, ... or 1, 2, 3, ...
    bool counts_up = false;

    MarkSightings marks;
    Doubts doubts;

    bool is_row(Index labels) const { return numbers > 0 && leading == labels && !flaw; }
};

/// Of the line that `cells` has come to, or of as many cells of it.
LineSummary summarize_line(CellReader& cells, Index max_cells = std::numeric_limits<Index>::max());

}  // namespace lusolve
