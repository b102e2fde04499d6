#pragma once

#include <cstdint>
#include <type_traits>

#include "lusolve/matrix.hpp"

namespace lusolve {

/// Collective. C = alpha op(A) B + beta C (GEMM). C must not overlap A or B, but all may be windows
/// on one matrix. If beta is 0, C is not read.
template <class T>
LUSOLVE_API void multiply(const Matrix<T>& A, const Matrix<T>& B, Matrix<T>& C, Op op = Op::none,
                          std::type_identity_t<T> alpha = 1, std::type_identity_t<T> beta = 0);

enum class Norm : std::uint8_t {
    frobenius,  ///< For a vector, the 2-norm.
    one,        ///< The largest sum of a column.
    infinity,   ///< The largest sum of a row.
    largest_entry,
};

/// Collective. Infinite if an entry is not finite (LANGE).
template <class T>
LUSOLVE_API double norm(const Matrix<T>& A, Norm which = Norm::frobenius);

}  // namespace lusolve
