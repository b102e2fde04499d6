#pragma once

#include <functional>
#include <span>
#include <vector>

#include "device/device.hpp"
#include "grid/layout.hpp"

namespace lusolve {

/// Steps that share one update of the columns on their right.
struct Group {
    std::vector<Range> steps;

    Range columns() const { return {steps.front().begin, steps.back().end}; }
};

/// The depth of a group, given the columns that are left. With 0 it is one step.
using GroupDepth = std::function<Index(Index)>;

/// The diagonal blocks that elimination steps through. None crosses a block of the layout, and
/// they narrow toward the end, where less update is left to hide a panel behind. Nothing hides the
/// first, so it is narrow too, and a group by itself.
struct Schedule {
    /// No group crosses a multiple of `slab` either.
    Schedule(const Layout& layout, const Tuning& tuning, const GroupDepth& depth = {},
             Index slab = 0);

    std::span<const Group> groups_in(Range columns) const;

    Index widest_step() const;
    Index deepest() const;

    /// Of the groups with more than one step.
    Index deepest_of_several() const;

    std::vector<Group> groups;
};

/// Cuts the local columns `trailing` into at most three strips, so that one's row exchange runs
/// under another's GEMM. As `trailing.begin` advances, strips shrink and split but never merge:
/// each depends on just one strip of the step before.
std::vector<Range> plan_strips(Range trailing, const Tuning& tuning);

}  // namespace lusolve
