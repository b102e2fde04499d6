#include "solve/residual.hpp"

#include <algorithm>
#include <limits>

#include "factor/survey.hpp"
#include "solve/multiply.hpp"

namespace lusolve {

template <class T>
double operator_norm(Engine& engine, const DeviceMatrix<T>& A, Op op) {
    return engine.call(signature_for<T>("measuring a norm").with("A", A.layout()), [&] {
        const auto lines = op == Op::none ? survey_rows(engine, A) : survey_columns(engine, A);
        return all_finite(lines) ? largest_sum(lines) : std::numeric_limits<double>::infinity();
    });
}

template <class T>
Residual measure_residual(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                          DeviceMatrix<T>& B, Op op, std::optional<double> known_norm) {
    const auto signature =
        signature_for<T>("the residual check").with("A", A.layout()).with("X", X.layout());
    return engine.call(signature, [&] {
        // In long double, its products neither overflow nor vanish.
        const long double a_norm = known_norm ? *known_norm : operator_norm(engine, A, op);
        const auto x = survey_columns(engine, X);
        const auto b = survey_columns(engine, B);
        subtract_product(engine, A, X, B, {op});
        const auto r = survey_columns(engine, B);

        const double n_epsilon = double(std::max<Index>(A.rows(), 1)) * unit_roundoff<T>;
        Residual residual{.limit = std::min(16 * n_epsilon, 1e-3)};
        for (Index j = 0; j < X.cols(); ++j) {
            if (r[j].largest == 0) continue;
            const long double scale = a_norm * x[j].largest + b[j].largest;
            residual.backward_error =
                std::max(residual.backward_error, double(r[j].largest / scale));
        }
        if (std::isinf(a_norm) || !all_finite(x) || !all_finite(r)) {
            residual.backward_error = std::numeric_limits<double>::infinity();
        }
        residual.scaled = residual.backward_error / n_epsilon;
        return residual;
    });
}

void require_accurate(const Residual& residual, std::string_view remedy) {
    if (residual.acceptable()) return;
    if (std::isinf(residual.backward_error)) {
        throw failure(Status::inaccurate,
                      "the solution or its residual is not finite: the input has a NaN or an "
                      "infinity, or the solution overflows; {}",
                      remedy);
    }
    throw failure(Status::inaccurate,
                  "the solution is inaccurate: its backward error is {:.2e}, above the limit of "
                  "{:.2e}; {}",
                  residual.backward_error, residual.limit, remedy);
}

#define INSTANTIATE(T)                                                                          \
    template Residual measure_residual(Engine&, const DeviceMatrix<T>&, const DeviceMatrix<T>&, \
                                       DeviceMatrix<T>&, Op, std::optional<double>);            \
    template double operator_norm(Engine&, const DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
