#pragma once

#include <span>
#include <vector>

#include "grid/layout.hpp"
#include "grid/view.hpp"

namespace lusolve {

/// A whole matrix in host memory.
template <class T>
struct Dense {
    Dense(Index m, Index n, T value = {}) : rows(m), cols(n), entries(m * n, value) {}
    Dense(Index m, Index n, std::vector<T> by_columns)
        : rows(m), cols(n), entries(std::move(by_columns)) {}

    T& operator()(Index i, Index j) { return entries[i + j * rows]; }
    T operator()(Index i, Index j) const { return entries[i + j * rows]; }
    std::span<T> column(Index j) { return std::span(entries).subspan(j * rows, rows); }
    std::span<const T> column(Index j) const { return std::span(entries).subspan(j * rows, rows); }
    View<T> view() { return dense_view(entries.data(), rows, cols); }
    View<const T> view() const { return dense_view(entries.data(), rows, cols); }

    Index rows;
    Index cols;
    std::vector<T> entries;
};

/// Calls `visit(row, column, count)` on each stretch of the entries that one rank holds
/// in the global `columns`, in the order in which it stores them. `column` counts within `columns`.
template <class Visit>
void for_each_held_run(const Layout& layout, Range columns, const Visit& visit) {
    const Range held = layout.cols.local(columns);
    for (Index j = held.begin; j < held.end; ++j) {
        layout.rows.for_each_run({0, layout.rows.local_size()}, [&](Range run, Index row) {
            visit(row, layout.cols.global(j) - columns.begin, run.size());
        });
    }
}

}  // namespace lusolve
