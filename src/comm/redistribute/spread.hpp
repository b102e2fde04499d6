#pragma once

#include <cstddef>
#include <optional>

#include "comm/process_grid.hpp"
#include "grid/layout.hpp"
#include "grid/view.hpp"

namespace lusolve {

/// A range of the indices of an axis, as a sub-matrix has. Its own indices count from 0.
struct Stretch {
    Axis axis;  ///< `me` is -1 on a rank that is not on the grid.
    Range range;

    Index size() const { return range.size(); }
    Stretch part(Range own) const {
        return {axis, {range.begin + own.begin, range.begin + own.end}};
    }

    /// What this rank holds of it, in the local indices of the whole axis.
    Range held() const { return axis.me < 0 ? Range{} : axis.local(range); }

    /// The most that any process holds.
    Index most_held() const;

    int owner(Index own) const { return axis.owner(range.begin + own); }

    /// As an axis of its own, if it is one: it begins a block, or one process holds it all.
    std::optional<Axis> as_axis() const;

    /// Whether the two give every index to the same process.
    bool is_dealt_like(const Stretch& other) const;
};

/// Where the entries of a distributed matrix or sub-matrix are, whatever their type.
struct Spread {
    ProcessGrid grid;
    Stretch rows;
    Stretch cols;
    Index entry_bytes;
    std::byte* array = nullptr;  ///< This rank's part of the whole matrix.
    Index ld = 1;                ///< In entries.
    bool on_gpu = false;
    Index first_row = 0;  ///< The local indices at which `array` begins, if it has only a part.
    Index first_col = 0;

    /// This rank's entries. The view's rows count bytes.
    View<std::byte> held() const;

    bool is_dealt_like(const Spread& other) const {
        return grid == other.grid && rows.is_dealt_like(other.rows) &&
               cols.is_dealt_like(other.cols);
    }
};

/// A whole matrix, with no array yet.
Spread spread_of(const ProcessGrid& grid, const Layout& layout, Index entry_bytes);

}  // namespace lusolve
