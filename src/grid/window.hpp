#pragma once

#include "grid/layout.hpp"
#include "grid/view.hpp"

namespace lusolve {

/// This rank's part of one block of a distributed matrix. Its ranges and arguments are global.
template <class T>
struct Window {
    Layout layout;  ///< Of the whole matrix.
    Range rows;
    Range cols;
    View<T> entries;

    /// The columns of `entries` that those are.
    Range held(Range c) const { return within(layout.cols, cols, c); }

    View<T> part(Range r, Range c) const {
        return entries.block(within(layout.rows, rows, r), held(c));
    }
    Window block(Range r, Range c) const { return {layout, r, c, part(r, c)}; }

private:
    static Range within(const Axis& axis, Range whole, Range some) {
        const Index first = axis.local(whole.begin);
        return {axis.local(some.begin) - first, axis.local(some.end) - first};
    }
};

}  // namespace lusolve
