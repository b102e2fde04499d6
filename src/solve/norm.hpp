#pragma once

#include "comm/device_matrix.hpp"

namespace lusolve {

/// Collective. Infinite if an entry is not finite. No square overflows, or vanishes while it
/// counts.
template <class T>
double frobenius_norm(Engine& engine, const DeviceMatrix<T>& A);

}  // namespace lusolve
