#pragma once

#include "comm/replicate.hpp"
#include "solve/multiplier.hpp"
#include "solve/solve.hpp"

namespace lusolve {

/// S = R op(A) C, in which no row or column drowns the others, and its factors in single precision.
/// It applies both to blocks of vectors that have one layout. For bodies; all is collective.
template <class T>
class ScaledSystem {
public:
    /// `factors` are those of A after `scaling`.
    ScaledSystem(Engine& engine, const DeviceMatrix<T>& A, const Scaling& scaling,
                 const Factors<Single<T>>& factors, Op op, const Layout& vectors)
        : engine_(engine),
          A_(A),
          op_(op),
          rows_(op == Op::none ? scaling.rows : scaling.columns),
          columns_(op == Op::none ? scaling.columns : scaling.rows),
          local_rows_(upload_share(engine, vectors.rows, rows_)),
          local_columns_(upload_share(engine, vectors.rows, columns_)),
          multiplier_(engine, A, {op}, vectors),
          solver_(engine, factors.LU, factors.pivots, op, vectors),
          unscaled_(engine, vectors, "refinement"),
          rounded_(engine, vectors, "refinement") {}

    const std::vector<double>& row_scales() const { return rows_; }
    const std::vector<double>& column_scales() const { return columns_; }

    /// W = -S Y.
    void negated_product(View<const T> Y, View<T> W) { apply(multiplier_, Y, W); }

    /// W = -|S| |Y|.
    void negated_terms(View<const T> Y, View<T> W) {
        Multiplier<T> multiplier(engine_, A_, {op_, true}, unscaled_.layout());
        engine_.kernels<T>().magnitudes(lead(), Y, W);
        apply(multiplier, W, W);
    }

    /// Z = inverse(S) V, roughly. No column of V has a norm far from 1.
    void precondition(View<const T> V, View<T> Z) {
        engine_.kernels<T>().demote(lead(), {}, V, rounded_.local());
        solver_.solve(rounded_);
        engine_.kernels<T>().promote(lead(), rounded_.local(), Z);
    }

private:
    Queue& lead() { return engine_.queue(Lane::lead); }

    /// Y and W may be the same view.
    void apply(Multiplier<T>& multiplier, View<const T> Y, View<T> W) {
        Kernels<T>& kernels = engine_.kernels<T>();
        lead().copy(Y, unscaled_.local());
        kernels.scale(lead(), {.rows = local_columns_.get()}, unscaled_.local());
        lead().zero(W);
        DeviceMatrix<T> product(unscaled_.layout(), W);
        multiplier.subtract(unscaled_, product);
        kernels.scale(lead(), {.rows = local_rows_.get()}, W);
    }

    Engine& engine_;
    const DeviceMatrix<T>& A_;
    Op op_;
    const std::vector<double>& rows_;
    const std::vector<double>& columns_;
    Buffer<double> local_rows_;
    Buffer<double> local_columns_;
    Multiplier<T> multiplier_;
    LuSolver<Single<T>> solver_;
    DeviceMatrix<T> unscaled_;
    DeviceMatrix<Single<T>> rounded_;
};

}  // namespace lusolve
