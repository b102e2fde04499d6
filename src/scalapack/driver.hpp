#pragma once

#include <functional>

#include "scalapack/call.hpp"

namespace lusolve::scalapack {

/// Makes the same call to the program's own ScaLAPACK, given the routine's address. Returns INFO.
using Forward = std::function<int(void* routine)>;

/// Collective over the grid of A. Returns INFO, or ends the job with a diagnosis.
int run(const Call& call, const Forward& forward) noexcept;

}  // namespace lusolve::scalapack
