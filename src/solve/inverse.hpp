#pragma once

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Overwrites X, which has A's layout and memory of its own, with the inverse of A.
/// Throws `singular` if a pivot is zero.
template <class T>
void invert(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& X);

/// Collective.
template <class T>
void set_identity(Engine& engine, DeviceMatrix<T>& X);

}  // namespace lusolve
