#pragma once

#include "comm/device_matrix.hpp"
#include "grid/dense.hpp"

namespace lusolve {

/// What stands for A in a product.
struct Form {
    Op op = Op::none;
    bool magnitudes = false;  ///< |op(A)|, entry by entry.
};

/// Collective. R -= A X, for a square A that stays where it is. X and R have one layout, with
/// rows laid out like A's.
template <class T>
void subtract_product(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                      DeviceMatrix<T>& R, Form form = {});

/// Collective, for bodies. B - A X, for a few columns that every rank holds.
template <class T>
Dense<T> minus_product(Engine& engine, const Dense<T>& B, const DeviceMatrix<T>& A,
                       const Dense<T>& X, Form form = {});

/// Collective. Sets every column of B to op(A) times a vector of ones.
template <class T>
void sum_columns(Engine& engine, const DeviceMatrix<T>& A, DeviceMatrix<T>& B, Op op = Op::none);

}  // namespace lusolve
