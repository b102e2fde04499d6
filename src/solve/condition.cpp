#include "solve/condition.hpp"

#include "solve/norm_estimate.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

/// |M| inverse(op(M)) X, for an X with no entry above 2. However M is scaled, both sides of the
/// solve stay within the range of T.
template <class T>
Dense<Double<T>> times_inverse(Engine& engine, const Factors<T>& factors, double one_norm,
                               const Scaling& undone, Dense<Double<T>> X, Op op) {
    const bool is_scaled = !undone.rows.empty();
    const std::vector<double>& before = op == Op::none ? undone.rows : undone.columns;
    const std::vector<double>& after = op == Op::none ? undone.columns : undone.rows;
    const double size = is_scaled ? 1 / std::ranges::max(before) : std::sqrt(one_norm);

    Dense<T> Y(X.rows, X.cols);
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = 0; i < X.rows; ++i) {
            Y(i, j) = T(X(i, j) * (is_scaled ? before[i] * size : size));
        }
    }
    Y = lu_solved(engine, factors.LU, factors.pivots, std::move(Y), op);
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = 0; i < X.rows; ++i) {
            X(i, j) = Double<T>(Y(i, j)) * (one_norm / size * (is_scaled ? after[i] : 1));
        }
    }
    return X;
}

}  // namespace

template <class T>
double reciprocal_condition(Engine& engine, const Factors<T>& factors, double one_norm,
                            const Scaling& undone) {
    const DeviceMatrix<T>& LU = factors.LU;
    return engine.call(signature_for<T>("the condition estimate").with("A", LU.layout()), [&] {
        check_system(LU.layout(), LU.layout());
        if (LU.rows() == 0) return 1.0;
        if (factors.pivots.info != 0 || !std::isfinite(one_norm)) return 0.0;

        const Memory::Recycling recycling(engine.memory());
        const auto apply = [&](Dense<Double<T>> X, Op op) {
            return times_inverse(engine, factors, one_norm, undone, std::move(X), op);
        };
        const double condition = estimate_one_norms<Double<T>>(LU.rows(), 1, apply).front();
        return condition > 0 ? std::min(1 / condition, 1.0) : 0;
    });
}

#define INSTANTIATE(T) \
    template double reciprocal_condition(Engine&, const Factors<T>&, double, const Scaling&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
