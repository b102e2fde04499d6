#pragma once

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Estimates 1 / (|M| |inverse(M)|) in the 1-norm (GECON), given `one_norm`, which is
/// |M|. M is the matrix that was factored, or what that was before the scaling `undone`. 0 if a
/// pivot is zero or a solve overflows.
template <class T>
double reciprocal_condition(Engine& engine, const Factors<T>& factors, double one_norm,
                            const Scaling& undone = {});

}  // namespace lusolve
