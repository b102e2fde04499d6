#pragma once

#include "lusolve/context.hpp"
#include "scalapack/call.hpp"

namespace lusolve::scalapack {

/// The same on all ranks.
struct Agreement {
    int info;             ///< The earliest argument that is wrong on any rank, or differs; or 0.
    BackendKind backend;  ///< `cpu` if any rank wants it, or else `cuda` if any does.
};

/// Collective. Throws `invalid_input` if the ranks are in different routines.
Agreement agree(Context& context, const Call& call, const Grid& grid, BackendKind wanted);

}  // namespace lusolve::scalapack
