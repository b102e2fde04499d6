#pragma once

#include <vector>

#include "device/device.hpp"
#include "grid/layout.hpp"

namespace lusolve {

/// The diagonal blocks that elimination steps through. None crosses a block of the layout, and
/// they narrow toward the end, where less update is left to hide a panel behind. Nothing hides the
/// first, so it is narrow too.
std::vector<Range> plan_steps(const Layout& layout, const Tuning& tuning);

/// No step of `plan_steps` is wider than this.
Index widest_step(const Layout& layout, const Tuning& tuning);

/// Cuts the local columns `trailing` into at most three strips, so that one's row exchange runs
/// under another's GEMM. As `trailing.begin` advances, strips shrink and split but never merge:
/// each depends on just one strip of the step before.
std::vector<Range> plan_strips(Range trailing, const Tuning& tuning);

}  // namespace lusolve
