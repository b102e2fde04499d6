#pragma once

#include "comm/device_matrix.hpp"

namespace lusolve {

/// Whether C stays where it is, and panels of A and B travel to it (SUMMA). Otherwise A stays,
/// which suits a narrow C, and any C if A is flipped.
inline bool multiplies_at_c(Op op, Index depth, Index columns) {
    return op == Op::none && 2 * columns >= depth;
}

/// Collective. C = alpha op(A) B + beta C. The columns of B and C are laid out alike, and A's rows
/// like those of C, or of B if A is flipped.
template <class T>
void multiply(Engine& engine, T alpha, Op op, const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
              T beta, DeviceMatrix<T>& C);

}  // namespace lusolve
