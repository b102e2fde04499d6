#pragma once

#include <functional>
#include <optional>

#include "factor/row_exchange.hpp"
#include "factor/update.hpp"
#include "solve/factors.hpp"

namespace lusolve {

/// Collective. Overwrites B with the solution of op(A) X = B, from A's factors (GETRS). The rows of
/// B are laid out like those of A; its columns may have any block size and source. Throws
/// `singular` if a pivot is zero.
template <class T>
void lu_solve(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& B, Op op = Op::none,
              UpdateMethod update = {});

/// `wanted`, if a solve for this B would gain by it, and its workspace fits `room()`. Transposed
/// solves do not: their products are deep and thin.
template <class T>
UpdateMethod fit_to_solve(UpdateMethod wanted, const Layout& B, Op op, const Tuning& tuning,
                          const std::function<double()>& room);

/// Collective, for bodies. Solves with op(R A C), for a few columns that every rank holds.
template <class T>
Dense<T> substitute(Engine& engine, const Factors<T>& factors, Dense<T> B, Op op);

/// Solves with op(R A C), for any number of B with one layout. For bodies.
template <class T>
class LuSolver {
public:
    LuSolver(Engine& engine, const Factors<T>& factors, Op op, const Layout& B,
             UpdateMethod update = {});

    /// Collective.
    void solve(DeviceMatrix<T>& B);

private:
    Engine& engine_;
    const DeviceMatrix<T>& LU_;
    Op op_;
    UpdateMethod update_;
    std::optional<RowExchange<T>> before_;
    std::optional<RowExchange<T>> after_;
};

/// Throws `singular`, naming the column, if a pivot is zero.
void require_nonsingular(const Pivots& pivots);

/// Throws `invalid_input` unless A is square and B's rows are laid out like A's.
void check_system(const Layout& A, const Layout& B);

}  // namespace lusolve
