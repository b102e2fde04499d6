#pragma once

#include "comm/device_matrix.hpp"
#include "comm/protocol/gather.hpp"
#include "comm/staging.hpp"
#include "grid/dense.hpp"

/// A few columns are small enough for every rank to hold them whole, and then plain host code can
/// work on them, with the same bits everywhere. For bodies.
namespace lusolve {

/// Collective. The value of each rank that computes.
template <class Value>
std::vector<Value> from_members(Engine& engine, const Value& mine) {
    std::vector<Value> values;
    for (const auto& one : all_gather(engine.team(), engine.grid().members(), std::vector{mine})) {
        values.push_back(one.front());
    }
    return values;
}

/// Collective. Those columns of X, on every rank.
template <class T>
Dense<T> replicate(Engine& engine, const DeviceMatrix<T>& X, Range columns) {
    const ProcessGrid& grid = engine.grid();
    const std::vector<int> ranks = grid.members();
    const auto layout_of = [&](Index member) {
        return Layout{X.layout().rows.seen_by(narrow(member % grid.shape.rows)),
                      X.layout().cols.seen_by(narrow(member / grid.shape.rows))};
    };
    const auto count_from = [&](int rank) {
        const Layout theirs = layout_of(std::ranges::find(ranks, rank) - ranks.begin());
        return theirs.rows.local_size() * theirs.cols.local(columns).size();
    };
    engine.synchronize();
    std::vector<T> mine = download(engine, Lane::lead, X.part({0, X.rows()}, columns));
    if (ranks.size() == 1) return {X.rows(), columns.size(), std::move(mine)};
    const auto parts = exchange_arrays(engine.team(), std::move(mine), ranks, ranks, count_from);
    Dense<T> whole(X.rows(), columns.size());
    for (Index member = 0; member < std::ssize(ranks); ++member) {
        const T* next = parts[member].data();
        for_each_held_run(layout_of(member), columns, [&](Index i, Index j, Index count) {
            std::copy_n(std::exchange(next, next + count), count, &whole(i, j));
        });
    }
    return whole;
}

/// Overwrites the columns of X from `first` on with `whole`, which is the same on every rank.
template <class T>
void assign(Engine& engine, const Dense<T>& whole, DeviceMatrix<T>& X, Index first = 0) {
    const Axis& cols = X.layout().cols;
    const View<T> part = X.part({0, X.rows()}, {first, first + whole.cols});
    for_each_tile<T>(part.rows, part.cols, [&](Range rows, Range held) {
        upload_tile(engine, Lane::lead, part.block(rows, held), [&](View<T> tile) {
            for (Index j = 0; j < tile.cols; ++j) {
                const Index column = cols.global(cols.local(first) + held.begin + j) - first;
                X.layout().rows.for_each_run(rows, [&](Range run, Index i) {
                    std::copy_n(&whole.column(column)[i], run.size(),
                                &tile(run.begin - rows.begin, j));
                });
            }
        });
    });
    engine.synchronize();
}

/// Collective. `whole` as right-hand sides for A, all in one process column.
template <class T>
DeviceMatrix<T> beside(Engine& engine, const Layout& A, const Dense<T>& whole) {
    Layout layout = A.with_columns(whole.cols);
    layout.cols.block = std::max<Index>(whole.cols, 1);
    DeviceMatrix<T> X(engine, layout, "a few vectors");
    assign(engine, whole, X);
    return X;
}

/// This rank's values of a list that goes with `axis`, in device memory. Null for an empty list.
template <class T>
Buffer<T> upload_share(Engine& engine, const Axis& axis, const std::vector<T>& whole) {
    std::vector<T> mine(whole.empty() ? 0 : axis.local_size());
    for (Index i = 0; i < std::ssize(mine); ++i) mine[i] = whole[axis.global(i)];
    auto buffer = engine.memory().allocate<T>(std::ssize(mine), "a list");
    upload(engine, Lane::lead, mine, buffer.get());
    return buffer;
}

}  // namespace lusolve
