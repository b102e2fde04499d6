#pragma once

#include <optional>

#include "solve/iterate.hpp"

namespace lusolve {

/// How well X solves A X = B, in its worst column. Infinite if anything is not finite.
struct Residual {
    double backward_error = 0;  ///< |b - A x| / (|A| |x| + |b|), in the infinity norm.
    double n_epsilon = 1;

    template <class T>
    static Residual none(Index n) {
        return {0, double(std::max<Index>(n, 1)) * unit_roundoff<T>};
    }

    /// `norm` is the infinity norm of op(A).
    void include(const ColumnErrors& column, double norm);

    /// HPL's figure.
    double scaled() const { return backward_error / n_epsilon; }

    /// HPL's 16 alone would let a random x pass for a large n in single precision.
    double limit() const { return std::min(16 * n_epsilon, 1e-3); }
    bool acceptable() const { return backward_error <= limit(); }
};

/// Collective. The infinity norm of op(A). Infinite if an entry is not finite, and only then.
template <class T>
double operator_norm(Engine& engine, const DeviceMatrix<T>& A, Op op);

/// Collective. `norm` is the `operator_norm`.
template <class T>
Residual measure_residual(Engine& engine, const AnyOriginal<T>& A, double norm,
                          const DeviceMatrix<T>& X, const DeviceMatrix<T>& B, Op op = Op::none);

template <class T>
Residual measure_residual(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                          const DeviceMatrix<T>& B, Op op = Op::none) {
    return measure_residual(engine, A, operator_norm(engine, A, op), X, B, op);
}

/// Of a batch for plain sums: wide enough for GEMM's full speed, yet a small part of A or a few
/// MiB.
inline Index batch_columns(const Layout& A) {
    const Index in_little_memory = 65536 / std::max<Index>(A.rows.max_local_size(), 1);
    return std::clamp<Index>(std::max(A.cols.max_local_size() / 128, in_little_memory), 8, 256);
}

}  // namespace lusolve
