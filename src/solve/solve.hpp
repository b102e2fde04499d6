#pragma once

#include "grid/dense.hpp"
#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Overwrites B with the solution of op(A) X = B, from A's factors (GETRS). The rows of
/// B are laid out like those of A; its columns may have any block size and source. Throws
/// `singular` if a pivot is zero.
template <class T>
void lu_solve(Engine& engine, const DeviceMatrix<T>& LU, const Pivots& pivots, DeviceMatrix<T>& B,
              Op op = Op::none);

/// Collective. The same, for a matrix that may have been scaled before it was factored.
template <class T>
void solve(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& B, Op op = Op::none);

/// Collective, for bodies. The same two, for a few columns that every rank holds.
template <class T>
Dense<T> lu_solved(Engine& engine, const DeviceMatrix<T>& LU, const Pivots& pivots, Dense<T> B,
                   Op op = Op::none);

template <class T>
Dense<T> solved(Engine& engine, const Factors<T>& factors, const Dense<T>& B, Op op = Op::none);

/// Throws `singular`, naming the column, if a pivot is zero.
void require_nonsingular(const Pivots& pivots);

/// Throws `invalid_input` unless A is square and B's rows are laid out like A's.
void check_system(const Layout& A, const Layout& B);

}  // namespace lusolve
