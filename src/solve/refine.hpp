#pragma once

#include <vector>

#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Improves the solution X of op(A) X = B by iterative refinement, and bounds each
/// column's error (GERFS). A is the original, unscaled matrix; X and B have one layout.
template <class T>
std::vector<ErrorBounds> refine(Engine& engine, const DeviceMatrix<T>& A, const Factors<T>& factors,
                                const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op = Op::none);

}  // namespace lusolve
