#pragma once

#include "comm/matrix.hpp"
#include "factor/pivots.hpp"

namespace lusolve {

/// Collective. Overwrites B with the solution of A X = B, from A's factors (GETRS). The rows of B
/// are laid out like those of A; its columns may have any block size and source.
/// Throws `singular` if a pivot is zero.
template <class T>
void lu_solve(Context& context, const Matrix<T>& LU, const Pivots& pivots, Matrix<T>& B);

/// Throws `singular`, naming the column, if a pivot is zero.
void require_nonsingular(const Pivots& pivots);

/// Throws `invalid_input` unless A is square and B's rows are laid out like A's.
void check_system(const Layout& A, const Layout& B);

}  // namespace lusolve
