#pragma once

#include "factor/update.hpp"
#include "solve/residual.hpp"

namespace lusolve {

/// Collective. Overwrites X, which has A's layout and memory of its own, with the inverse of A.
/// Throws `singular` if a pivot is zero.
template <class T>
void invert(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& X,
            UpdateMethod update = {});

/// Collective. How well Y = X V solves A Y = V for a few random vectors V, in O(n^2) operations.
/// `norm` is A's infinity norm.
template <class T>
Residual measure_inverse_residual(Engine& engine, const AnyOriginal<T>& A, double norm,
                                  const DeviceMatrix<T>& X);

/// Collective.
template <class T>
void set_identity(Engine& engine, DeviceMatrix<T>& X);

}  // namespace lusolve
