#pragma once

#include "comm/matrix.hpp"

namespace lusolve {

/// Collective. R -= A X, for a square A that stays where it is. X and R have one layout, with
/// rows laid out like A's.
template <class T>
void subtract_product(Context& context, const Matrix<T>& A, const Matrix<T>& X, Matrix<T>& R);

/// Collective. Sets every column of B to A times a vector of ones.
template <class T>
void sum_columns(Context& context, const Matrix<T>& A, Matrix<T>& B);

}  // namespace lusolve
