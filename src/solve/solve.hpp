#pragma once

#include "factor/row_exchange.hpp"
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

/// `lu_solve` without its checks, planned once for any number of B with one layout. For bodies.
template <class T>
class LuSolver {
public:
    LuSolver(Engine& engine, const DeviceMatrix<T>& LU, const Pivots& pivots, Op op,
             const Layout& B);

    /// Collective.
    void solve(DeviceMatrix<T>& B);

private:
    Engine& engine_;
    const DeviceMatrix<T>& LU_;
    Op op_;
    RowExchange<T> exchange_;  ///< P, or its transpose.
};

/// Throws `singular`, naming the column, if a pivot is zero.
void require_nonsingular(const Pivots& pivots);

/// Throws `invalid_input` unless A is square and B's rows are laid out like A's.
void check_system(const Layout& A, const Layout& B);

}  // namespace lusolve
