#pragma once

#include <algorithm>

#include "grid/index.hpp"

namespace lusolve {

/// One dimension of a block-cyclic distribution, as one process sees it. Blocks of `block`
/// indices are dealt to `procs` processes in turn, beginning with `source`.
struct Axis {
    Index size = 0;
    Index block = 1;
    int procs = 1;
    int source = 0;
    int me = 0;

    /// The same axis as process `proc` sees it.
    Axis seen_by(int proc) const { return {size, block, procs, source, proc}; }

    int owner(Index global) const { return static_cast<int>((global / block + source) % procs); }
    bool owns(Index global) const { return owner(global) == me; }

    /// How many of the indices before `global` this process holds: the local index of `global`
    /// if it holds that too (ScaLAPACK's NUMROC).
    Index local(Index global) const {
        const Index blocks = global / block;
        const Index whole = blocks / procs + (turn() < blocks % procs ? 1 : 0);
        return whole * block + (turn() == blocks % procs ? global % block : 0);
    }

    /// This process's part of a global range, in local indices.
    Range local(Range global) const { return {local(global.begin), local(global.end)}; }

    Index local_size() const { return local(size); }

    /// The largest local size of any process.
    Index max_local_size() const { return seen_by(source).local_size(); }

    LUSOLVE_PORTABLE Index global(Index local) const {
        return (local / block * procs + turn()) * block + local % block;
    }

    /// The indices from `first` to the end of its block.
    Range rest_of_block(Index first) const {
        return {first, first + std::min(block - first % block, size - first)};
    }

    /// Calls `visit(Range local, Index first_global)` on each stretch of `locals` whose global
    /// indices are consecutive too.
    template <class Visit>
    void for_each_run(Range locals, Visit&& visit) const {
        for (Index at = locals.begin; at < locals.end;) {
            const Index left = locals.end - at;
            const Index length = procs == 1 ? left : std::min(left, block - at % block);
            visit(Range{at, at + length}, global(at));
            at += length;
        }
    }

    friend bool operator==(const Axis&, const Axis&) = default;

private:
    LUSOLVE_PORTABLE Index turn() const { return (me - source + procs) % procs; }
};

/// How a matrix is spread over a process grid, as one rank sees it. The rank stores its entries
/// as one column-major array, in the order of their global indices, as ScaLAPACK does.
struct Layout {
    Axis rows;
    Axis cols;

    /// A matrix that one rank holds whole.
    static Layout whole(Index m, Index n) { return {{.size = m}, {.size = n}}; }

    bool owns(Index i, Index j) const { return rows.owns(i) && cols.owns(j); }

    /// As the process sees it that holds most.
    Layout fullest() const { return {rows.seen_by(rows.source), cols.seen_by(cols.source)}; }

    /// The layout of right-hand sides that go with this matrix.
    Layout with_columns(Index n) const {
        Layout other = *this;
        other.cols.size = n;
        return other;
    }

    friend bool operator==(const Layout&, const Layout&) = default;
};

}  // namespace lusolve
