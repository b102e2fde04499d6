#pragma once

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Of A itself, whatever the scaling.
template <class T>
LogDeterminant log_determinant(Engine& engine, const Factors<T>& factors);

/// Collective, for bodies. LAPACK's `info` for these factors.
template <class T>
Index first_zero_pivot(Engine& engine, const DeviceMatrix<T>& LU);

}  // namespace lusolve
