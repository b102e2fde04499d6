#pragma once

#include "comm/collectives.hpp"
#include "grid/window.hpp"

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
    /// `buffer` holds them packed. A block of L may span process rows, if `relay` holds as many of
    /// those rows as a block of the layout has.
    View<const T> solve(Engine& engine, Lane lane, View<T> X, T* buffer, T* relay = nullptr) const {
        if (rows_.procs == 1 || rows_.rest_of_block(step_.begin).end >= step_.end) {
            return solve_block(engine, lane, step_, X, buffer);
        }
        const View<T> X1 = packed_view(buffer, step_.size(), X.cols);
        for (Range block{step_.begin, step_.begin}; block.end < step_.end;) {
            block = {block.end, std::min(rows_.rest_of_block(block.end).end, step_.end)};
            const Range later{block.end, step_.end};
            const View<T> solved = X1.row_range(within_step(block));
            engine.queue(lane).copy(solve_block(engine, lane, block, X, relay), solved);
            engine.kernels<T>().subtract_product(engine.queue(lane),
                                                 part(later).column_range(within_step(block)),
                                                 solved, X.row_range(rows_.local(later)));
        }
        return X1;
    }

    /// The second half: takes the solved rows X1 out of the rest of X.
    void update(Engine& engine, Lane lane, View<const T> X1, View<T> X) const {
        engine.kernels<T>().subtract_product(engine.queue(lane), rest_entries(), X1, rest_of(X));
    }

    /// The operands of that product.
    View<const T> rest_entries() const { return part(rest()); }
    View<T> rest_of(View<T> X) const { return X.row_range(rows_.local(rest())); }

    /// A whole step of substitution with the transposed factors, which solves rows `step` of X from
    /// those in the rest. `buffer` holds them packed, twice.
    void solve_transposed(Engine& engine, Lane lane, Op op, View<T> X, T* buffer) const {
        Kernels<T>& kernels = engine.kernels<T>();
        Queue& queue = engine.queue(lane);
        const bool is_mine = rows_.owns(step_.begin);
        const View<T> X1 =
            is_mine ? X.row_range(rows_.local(step_))
                    : packed_view(buffer + packed_size(step_.size(), X.cols), step_.size(), X.cols);
        if (!is_mine) queue.zero(X1);
        kernels.subtract_product(queue, {part(rest()), op}, X.row_range(rows_.local(rest())), X1);
        collect_sum(engine, lane, Scope::column, rows_.owner(step_.begin), X1, buffer);
        if (is_mine) kernels.solve_triangle(queue, triangle_, {part(step_), op}, X1);
    }

    Range step() const { return step_; }

private:
    View<const T> solve_block(Engine& engine, Lane lane, Range block, View<T> X, T* buffer) const {
        View<T> X1{nullptr, block.size(), X.cols};
        if (rows_.owns(block.begin)) {
            X1 = X.row_range(rows_.local(block));
            engine.kernels<T>().solve_triangle(engine.queue(lane), triangle_,
                                               part(block).column_range(within_step(block)), X1);
        }
        return share(engine, lane, Scope::column, rows_.owner(block.begin), X1, buffer);
    }

    Range within_step(Range global) const {
        return {global.begin - step_.begin, global.end - step_.begin};
    }

    Range rest() const {
        return triangle_ == Triangle::unit_lower ? Range{step_.end, rows_.size}
                                                 : Range{0, step_.begin};
    }

    View<const T> part(Range global) const {
        const Index top = rows_.local(extent(triangle_, rows_, step_).begin);
        return entries_.row_range({rows_.local(global.begin) - top, rows_.local(global.end) - top});
    }

    Triangle triangle_;
    Axis rows_;
    Range step_;
    View<const T> entries_;
};

/// Collective over the process row. A block column of the factors, from the process column that
/// owns it. `buffer` holds it packed.
template <class T>
BlockColumn<T> share_block_column(Engine& engine, Lane lane, Triangle triangle,
                                  const Window<T>& column, T* buffer) {
    const auto& [rows, cols] = column.layout;
    const View<const T> mine{column.entries.data, column.entries.rows, column.cols.size(),
                             column.entries.ld};
    return {triangle, rows, column.cols,
            share(engine, lane, Scope::row, cols.owner(column.cols.begin), mine, buffer)};
}

}  // namespace lusolve
