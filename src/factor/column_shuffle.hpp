#pragma once

#include "comm/device_matrix.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

/// Collective. Swaps the columns of A in random pairs, which depend on their number alone, and
/// returns the swaps. The matrices whose pivots are known to grow need their columns in one order.
template <class T>
Pivots shuffle_columns(Engine& engine, DeviceMatrix<T>& A);

}  // namespace lusolve
