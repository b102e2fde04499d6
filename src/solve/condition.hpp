#pragma once

#include <vector>

#include "solve/preconditioner.hpp"

namespace lusolve {

/// Collective, for bodies. Estimates the 1-norm of C inverse(M) R for each of the `sides`, where M
/// is the matrix of order n > 0 that was factored, or its `adjoint` (GECON). They share their
/// solves. Infinite if one overflows.
template <class V>
std::vector<long double> estimate_inverse_norms(const Preconditioner<V>& M, Index n,
                                                std::vector<Scaling> sides, bool adjoint = false);

}  // namespace lusolve
