#pragma once

#include <optional>

#include "grid/layout.hpp"
#include "grid/scalar.hpp"

namespace lusolve::plan {

/// A solve, as far as its memory and its time depend on it.
struct Job {
    Index n = 0;
    ScalarType type = ScalarType::d;
    GridShape grid;
    Index block = 0;
    Pivoting pivoting = Pivoting::partial;
    Products products = Products::automatic;
    Precision precision = Precision::native;
    std::optional<double> memory{};  ///< The most bytes that a rank may take.

    Index nrhs = 1;
    int sides = 2;             ///< Matrices of `nrhs` columns: B and X, or just an inverse.
    int matrices = 1;          ///< 2 if A must stay beside its factors.
    bool eliminates = true;    ///< Otherwise the factors come from a file.
    bool is_streamed = false;  ///< From host memory, since it does not fit.

    int gpus() const { return grid.rows * grid.cols; }

    /// Of A, on the first rank. No other holds more of any matrix or workspace.
    Layout first_layout() const { return {{n, block, grid.rows}, {n, block, grid.cols}}; }

    /// That of mixed precision's factors.
    ScalarType single_type() const { return scalar_type(holds_complex(type), true); }
};

}  // namespace lusolve::plan
