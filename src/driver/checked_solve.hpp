#pragma once

#include "driver/conditioning.hpp"
#include "driver/verdict.hpp"

namespace lusolve {

/// op(A) X = B, with an X that is to be improved. B and X have one layout.
template <class T>
struct Problem {
    const Original<T>& A;
    double norm = 1;           ///< The infinity norm of op(A), for the residual.
    const DeviceMatrix<T>* B;  ///< Null for the identity.
    DeviceMatrix<T>& X;
    Op op = Op::none;
    bool is_foreign = false;     ///< Whether the factors may be those of another matrix than A.
    bool to_last_digit = false;  ///< Or only as far as a default solve promises.
};

/// Collective. Refines X, and bounds the error of each column. If A is singular to working
/// precision, X stays as it is. docs/accuracy.md has the method.
template <class T>
Findings refine_and_bound(Engine& engine, Factorization<T>& factorization,
                          Conditioning<T>& conditioning, const Problem<T>& problem);

}  // namespace lusolve
