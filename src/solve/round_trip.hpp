#pragma once

#include <vector>

#include "solve/preconditioner.hpp"

namespace lusolve {

/// Collective, for bodies. What a solve with these factors loses, found without A: a few vectors
/// of random signs, with entries as large as `profile` says or else 1, are multiplied by the
/// factors in doubled precision and then solved for. Returns the largest error. It is of the size
/// of what the factorization lost, since substitution rounds the same sums.
template <class T>
double round_trip_error(Engine& engine, const Factors<T>& factors,
                        const Preconditioner<Double<T>>& solver, Op op,
                        const std::vector<double>& profile = {});

}  // namespace lusolve
