#pragma once

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Estimates 1 / (|M| |inverse(M)|) in the 1-norm (GECON), where M = R A C is the
/// matrix that was factored, and `one_norm` its norm from `survey`. 0 if a pivot is zero or a solve
/// overflows.
template <class T>
double reciprocal_condition(Engine& engine, const Factors<T>& factors, double one_norm);

}  // namespace lusolve
