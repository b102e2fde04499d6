#pragma once

#include "grid/dense.hpp"
#include "solve/original.hpp"

namespace lusolve {

/// Collective. R -= op(A) X, for a square A that stays where it is. X and R have one layout, with
/// rows laid out like A's.
template <class T>
void subtract_product(Engine& engine, const AnyOriginal<T>& A, const DeviceMatrix<T>& X,
                      DeviceMatrix<T>& R, Op op = Op::none);

/// Collective. Sets every column of B to op(A) times a vector of ones.
template <class T>
void sum_columns(Engine& engine, const AnyOriginal<T>& A, DeviceMatrix<T>& B, Op op = Op::none);

}  // namespace lusolve
