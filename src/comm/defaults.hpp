#pragma once

#include "comm/placement.hpp"
#include "comm/process_grid.hpp"

namespace lusolve {

/// 1 x Q on one host with up to 8 ranks, so that rows never travel. Otherwise the most square
/// P x Q with P <= Q whose process columns each stay within a host.
GridShape default_grid(const Placement& placement);

/// Large blocks make efficient kernels; many blocks balance the load, and keep the workspace,
/// which is a few block rows and columns, small beside the matrix.
Index default_block(Index n, GridShape grid, bool on_gpus);

}  // namespace lusolve
