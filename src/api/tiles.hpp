#pragma once

#include <numeric>

#include "api/matrix_state.hpp"

namespace lusolve::detail {

/// Of the rows or columns that this rank holds, counted from `first`.
inline std::vector<Index> global_indices(const Stretch& stretch, Index first = 0) {
    std::vector<Index> indices(stretch.held().size());
    stretch.axis.for_each_run(stretch.held(), [&](Range run, Index global) {
        const auto begin = indices.begin() + (run.begin - stretch.held().begin);
        std::iota(begin, begin + run.size(), global - stretch.range.begin + first);
    });
    return indices;
}

struct TileShape {
    Index rows;
    Index cols;
};

/// This rank's entries of a matrix, cut into tiles for the caller's function to fill.
template <class T>
class Tiles {
public:
    Tiles(const MatrixState& matrix, TileShape shape, const BlockFunction<T>& fill)
        : rows_(global_indices(matrix.spread().rows)),
          cols_(global_indices(matrix.spread().cols)),
          held_(matrix.held<T>()),
          shape_(shape),
          is_uploaded_(matrix.is_on_device()),
          fill_(fill) {}

    Index count() const { return down() * ceil_div(held_.cols, shape_.cols); }
    Index most_entries() const {
        return std::min(shape_.rows, held_.rows) * std::min(shape_.cols, held_.cols);
    }

    /// Whether a tile is filled in staging memory. Otherwise it is filled in its place.
    bool is_uploaded() const { return is_uploaded_; }
    View<T> place(Index tile) const { return held_.block(rows_of(tile), cols_of(tile)); }

    /// Any thread may call it.
    void fill(Index tile, View<T> entries) const {
        fill_({std::span(rows_).subspan(rows_of(tile).begin, entries.rows),
               std::span(cols_).subspan(cols_of(tile).begin, entries.cols), entries.data,
               entries.ld});
    }

private:
    Index down() const { return ceil_div(held_.rows, shape_.rows); }
    static Range piece(Index k, Index side, Index size) {
        return {k * side, std::min((k + 1) * side, size)};
    }
    Range rows_of(Index tile) const { return piece(tile % down(), shape_.rows, held_.rows); }
    Range cols_of(Index tile) const { return piece(tile / down(), shape_.cols, held_.cols); }

    std::vector<Index> rows_;
    std::vector<Index> cols_;
    View<T> held_;
    TileShape shape_;
    bool is_uploaded_;
    const BlockFunction<T>& fill_;
};

}  // namespace lusolve::detail
