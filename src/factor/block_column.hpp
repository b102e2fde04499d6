#pragma once

#include "comm/collectives.hpp"

namespace lusolve {

/// This rank's rows of one block column of L or U: a diagonal block, and the rest, which lies
/// below it in L and above it in U.
template <class T>
class BlockColumn {
public:
    /// The global rows that the block column with diagonal block `step` spans.
    static Range extent(Triangle triangle, const Axis& rows, Range step) {
        return triangle == Triangle::unit_lower ? Range{step.begin, rows.size} : Range{0, step.end};
    }

    /// `entries` holds this rank's rows of `extent`.
    BlockColumn(Triangle triangle, const Axis& rows, Range step, View<const T> entries)
        : triangle_(triangle), rows_(rows), step_(step), entries_(entries) {}

    /// The first half of a step of elimination or substitution, on local columns X. Solves with
    /// the diagonal block, and returns the solved rows throughout the process column, for which
    /// `buffer` holds them packed.
    View<const T> solve(Context& context, Lane lane, View<T> X, T* buffer) const {
        View<T> X1{nullptr, step_.size(), X.cols};
        if (rows_.owns(step_.begin)) {
            X1 = X.row_range(rows_.local(step_));
            context.kernels<T>().solve_triangle(context.queue(lane), triangle_, part(step_), X1);
        }
        return share(context, lane, Scope::column, rows_.owner(step_.begin), X1, buffer);
    }

    /// The second half: takes the solved rows X1 out of the rest of X.
    void update(Context& context, Lane lane, View<const T> X1, View<T> X,
                std::span<T> scratch = {}) const {
        const Range rest = triangle_ == Triangle::unit_lower ? Range{step_.end, rows_.size}
                                                             : Range{0, step_.begin};
        context.kernels<T>().subtract_large_product(context.queue(lane), part(rest), X1,
                                                    X.row_range(rows_.local(rest)), scratch);
    }

    Range step() const { return step_; }

private:
    View<const T> part(Range global) const {
        const Index top = rows_.local(extent(triangle_, rows_, step_).begin);
        return entries_.row_range({rows_.local(global.begin) - top, rows_.local(global.end) - top});
    }

    Triangle triangle_;
    Axis rows_;
    Range step_;
    View<const T> entries_;
};

/// Collective over the process row. Block column `step` of the factors in A, from the process
/// column that owns it. `buffer` holds it packed.
template <class T>
BlockColumn<T> share_block_column(Context& context, Lane lane, Triangle triangle,
                                  const Layout& layout, ConstView<T> A, Range step, T* buffer) {
    const Range rows = layout.rows.local(BlockColumn<T>::extent(triangle, layout.rows, step));
    const View<const T> mine = layout.cols.owns(step.begin)
                                   ? A.block(rows, layout.cols.local(step))
                                   : View<const T>{nullptr, rows.size(), step.size()};
    return {triangle, layout.rows, step,
            share(context, lane, Scope::row, layout.cols.owner(step.begin), mine, buffer)};
}

}  // namespace lusolve
