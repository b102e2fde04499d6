#include "solve/condition.hpp"

#include "comm/replicate.hpp"
#include "solve/norm_estimate.hpp"
#include "solve/solve.hpp"

namespace lusolve {

template <class T>
double reciprocal_condition(Engine& engine, const Factors<T>& factors, double one_norm) {
    const DeviceMatrix<T>& LU = factors.LU;
    return engine.call(signature_for<T>("the condition estimate").with("A", LU.layout()), [&] {
        check_system(LU.layout(), LU.layout());
        if (LU.rows() == 0) return 1.0;
        if (factors.pivots.info != 0 || !std::isfinite(one_norm)) return 0.0;

        // Vectors of this size keep both sides of a solve in range, however A is scaled.
        const double size = std::sqrt(one_norm);
        const auto apply = [&](Dense<T> X, Op op) {
            for (T& x : X.entries) x *= Real<T>(size);
            DeviceMatrix<T> B = beside(engine, LU.layout(), X);
            lu_solve(engine, LU, factors.pivots, B, op);
            return replicate(engine, B, {0, B.cols()});
        };
        const double condition = estimate_one_norms<T>(LU.rows(), 1, apply).front() * size;
        return condition > 0 ? std::min(1 / condition, 1.0) : 0;
    });
}

#define INSTANTIATE(T) template double reciprocal_condition(Engine&, const Factors<T>&, double);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
