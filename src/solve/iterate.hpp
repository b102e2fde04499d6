#pragma once

#include <optional>
#include <vector>

#include "solve/scaled_system.hpp"

namespace lusolve {

/// For this many right-hand sides, a doubled product costs no more than a plain one.
constexpr Index few_columns = 4;

/// For bodies. Calls `visit(Range columns, Layout)` on batches of X's columns that each lie in one
/// block. A batch's memory is free again before the next one begins.
template <class Visit>
void for_each_batch(Engine& engine, const Layout& X, Index width, const Visit& visit) {
    for (Range batch; X.rows.size > 0 && batch.end < X.cols.size;) {
        const Memory::Recycling recycling(engine.memory());
        batch = {batch.end, std::min(batch.end + width, X.cols.rest_of_block(batch.end).end)};
        visit(batch, Layout{X.rows,
                            {batch.size(), batch.size(), X.cols.procs, X.cols.owner(batch.begin),
                             X.cols.me}});
        engine.synchronize();
    }
}

/// How well one column of an iterate solves its system. What is not finite is infinite.
struct ColumnErrors {
    // Of y with its tail, in the scaled system.
    Sizes residual;
    Sizes terms;         ///< |S| |y| + |b|
    double worst_ratio;  ///< Of an equation's residual to its terms.

    // Of y's head, which is what X gets.
    double backward;  ///< That ratio again: the componentwise backward error.
    double size;      ///< |C y| over the largest entry of C.

    // Infinity norms in the system as it was given.
    long double x;
    long double b;
    long double r;
};

/// A batch of approximate solutions of op(A) X = B, held as those of S Y = R B F. The diagonal F
/// brings each column near 1. Under doubled summation Y has a tail too, so that its residual can
/// fall far below the rounding of X. For bodies; all is collective.
template <class T>
class Iterate {
public:
    using V = Double<T>;

    Iterate(Engine& engine, const Original<T>& A, const Scaling& scaling, Op op,
            const Layout& batch, Summation summation);

    /// Takes those `columns`. A null B is the identity. If `restarted`, a column of X that is so
    /// far from its B that it overflows, or is not finite, begins as zero.
    void load(const DeviceMatrix<T>* B, const DeviceMatrix<T>& X, Range columns, bool restarted);

    /// Takes the two sides of the scaled system, as every rank holds them.
    void load_scaled(const Dense<V>& B, const Dense<V>& Y);

    void store(DeviceMatrix<T>& X, Range columns);

    /// Forms the residuals.
    std::vector<ColumnErrors> measure();

    /// Y += D.
    void add(View<const V> D);

    /// For each row, the most that any column's residual may be, with its own rounding, after the
    /// columns are scaled by `factors`. It ruins the terms of the last `measure`.
    std::vector<Sizes> residual_bounds(const std::vector<double>& factors);

    /// The rounding error of a residual, over its terms.
    double noise() const;

    const Layout& layout() const { return layout_; }
    ScaledSystem<T>& system() { return system_; }
    DeviceMatrix<V> residuals() const { return matrix(residual); }
    DeviceMatrix<V> solutions() const { return matrix(head); }

    /// The blocks of vectors that it holds.
    enum Block : std::uint8_t { right, head, tail, residual, terms, ratio, head_ratio, blocks };

private:
    Queue& lead() { return engine_.queue(Lane::lead); }
    Kernels<V>& kernels() { return engine_.kernels<V>(); }

    /// Those blocks, side by side.
    DeviceMatrix<V> matrix(Block first, Index count = 1) const;
    View<V> view(Block first, Index count = 1) const { return matrix(first, count).local(); }

    void widen(View<const T> from, Block to);

    /// Leaves the residual of the heads, and |S| |Y| in `ratio`. Returns any doubled sums.
    std::optional<Sums<V>> multiply();

    Engine& engine_;
    Layout layout_;
    Summation summation_;
    Scaling scaling_;                      ///< Of op(A).
    std::vector<double> relative_scales_;  ///< C over its largest entry.
    ScaledSystem<T> system_;
    Buffer<V> memory_;
    std::vector<double> units_;  ///< The inverse of F.
    std::vector<Sizes> given_;   ///< B F.
};

}  // namespace lusolve
