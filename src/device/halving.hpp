#pragma once

#include "device/kernels.hpp"

namespace lusolve {

/// Solves with a triangle by halving it down to `small` rows, so that most of the work is
/// `subtract_product(A, B, C)` and the rest is `solve_small(triangle, A, B)`.
template <class T, class SolveSmall, class SubtractProduct>
void solve_by_halves(Triangle triangle, AnyOperand<T> A, View<T> B, Index small,
                     const SolveSmall& solve_small, const SubtractProduct& subtract_product) {
    if (A.rows() <= small) return solve_small(triangle, A, B);
    const Index middle = round_up(A.rows() / 2, small);
    Range first{0, middle};
    Range second{middle, A.rows()};
    if (!is_lower(triangle, A.op)) std::swap(first, second);

    const auto solve = [&](Range part) {
        solve_by_halves(triangle, A.block(part, part), B.row_range(part), small, solve_small,
                        subtract_product);
    };
    solve(first);
    subtract_product(A.block(second, first), B.row_range(first), B.row_range(second));
    solve(second);
}

}  // namespace lusolve
