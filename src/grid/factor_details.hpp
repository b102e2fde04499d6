#pragma once

#include <optional>
#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// All that belongs to the factors of P R A C Q = L U, besides the entries of L and U. It is the
/// same on every rank.
struct FactorDetails {
    std::vector<Index> pivots;  ///< Row i was swapped with pivots[i], for i = 0, 1, ... in turn.

    /// The diagonals of R and C, all powers of two. Both are empty if A was not scaled.
    std::vector<double> row_scales;
    std::vector<double> column_scales;

    /// Whether the scaling was asked for, so that `one_norm` and rcond are those of R A C.
    bool equilibrated = false;
    std::optional<double> one_norm;
    std::optional<double> largest_entry;  ///< Of R A C, for the pivot growth.

    Precision precision = Precision::native;  ///< Only single-precision types have mixed ones.
    Pivoting pivoting = Pivoting::partial;

    /// Q, in the form of `pivots`. Empty unless the pivots grew with the columns in their own
    /// order.
    std::vector<Index> column_swaps{};
};

}  // namespace lusolve
