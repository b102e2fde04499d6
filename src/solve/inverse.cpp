#include "solve/inverse.hpp"

#include "solve/multiply.hpp"
#include "solve/norm_estimate.hpp"
#include "solve/solve.hpp"

namespace lusolve {

template <class T>
void set_identity(Engine& engine, DeviceMatrix<T>& X) {
    engine.call(signature_for<T>("making an identity").with("the matrix", X.layout()), [&] {
        engine.queue(Lane::lead).zero(X.local());
        const auto& [rows, cols] = X.layout();
        for (Range step; step.end < std::min(rows.size, cols.size);) {
            step = {step.end,
                    std::min(rows.rest_of_block(step.end).end, cols.rest_of_block(step.end).end)};
            const View<T> block = X.part(step, step);
            if (block.empty()) continue;
            const std::vector<T> ones(step.size(), T{1});
            upload(engine, Lane::lead, dense_view(ones.data(), 1, step.size()), block.diagonal());
        }
    });
}

template <class T>
void invert(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& X, UpdateMethod update) {
    engine.call(signature_for<T>("the inverse").with("the inverse", X.layout()), [&] {
        if (X.cols() != factors.LU.cols()) {
            throw failure(Status::invalid_input, "the inverse must have {} columns, not {}",
                          factors.LU.cols(), X.cols());
        }
        check_system(factors.LU.layout(), X.layout());
        require_nonsingular(factors.pivots);
        set_identity(engine, X);
        lu_solve(engine, factors, X, Op::none, update);
    });
}

// X's rounding errors go with |X| |v|, so a v for which X v happens to cancel would fail a good X.
// Twice the vector with the largest image is therefore added to each: then no image is smaller than
// that one.
template <class T>
Residual measure_inverse_residual(Engine& engine, const AnyOriginal<T>& A, double norm,
                                  const DeviceMatrix<T>& X) {
    return engine.call(signature_for<T>("checking the inverse").with("X", X.layout()), [&] {
        if (X.rows() == 0) return Residual::none<T>(0);
        Dense<T> V(X.rows(), 8);
        for (Index j = 0; j < V.cols; ++j) {
            for (Index i = 0; i < V.rows; ++i) V(i, j) = Real<T>(random_sign(i, j) / 4);
        }
        DeviceMatrix<T> images = beside(engine, X.layout(), Dense<T>(V.rows, V.cols));
        subtract_product(engine, X, beside(engine, X.layout(), V), images);
        Dense<T> Y = replicate(engine, images, {0, V.cols});
        const Index strongest = largest_at<T>(Y.entries) / Y.rows;
        const auto strengthened = [&](const Dense<T>& M, Real<T> sign) {
            Dense<T> sums = M;
            for (Index j = 0; j < M.cols; ++j) {
                for (Index i = 0; i < M.rows; ++i) {
                    sums(i, j) = sign * (M(i, j) + T{2} * M(i, strongest));
                }
            }
            return beside(engine, X.layout(), sums);
        };
        const DeviceMatrix<T> solutions = strengthened(Y, -1);
        return measure_residual(engine, A, norm, solutions, strengthened(V, 1));
    });
}

#define INSTANTIATE(T)                                                              \
    template Residual measure_inverse_residual(Engine&, const Original<T>&, double, \
                                               const DeviceMatrix<T>&);             \
    template void set_identity(Engine&, DeviceMatrix<T>&);                          \
    template void invert(Engine&, const Factors<T>&, DeviceMatrix<T>&, UpdateMethod);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
