#include "solve/residual.hpp"

#include <algorithm>
#include <limits>

#include "factor/survey.hpp"
#include "solve/multiply.hpp"

namespace lusolve {

template <class T>
Residual measure_residual(Context& context, const Matrix<T>& A, const Matrix<T>& X, Matrix<T>& B) {
    const auto signature =
        signature_for<T>("the residual check").with("A", A.layout()).with("X", X.layout());
    return context.call(signature, [&] {
        const Survey a = survey(context, A);
        const Survey x = survey(context, X);
        const Survey b = survey(context, B);
        subtract_product(context, A, X, B);
        const Survey r = survey(context, B);

        const double n_epsilon = double(std::max<Index>(A.rows(), 1)) * unit_roundoff<T>;
        Residual residual{.limit = std::min(16 * n_epsilon, 1e-3)};
        const long double a_norm = a.infinity_norm();  // its products neither overflow nor vanish
        for (Index j = 0; j < X.cols(); ++j) {
            if (r.column_maxima[j] == 0) continue;
            const long double scale = a_norm * x.column_maxima[j] + b.column_maxima[j];
            residual.backward_error =
                std::max(residual.backward_error, double(r.column_maxima[j] / scale));
        }
        if (a.not_finite || x.not_finite || r.not_finite) {
            residual.backward_error = std::numeric_limits<double>::infinity();
        }
        residual.scaled = residual.backward_error / n_epsilon;
        return residual;
    });
}

void require_accurate(const Residual& residual) {
    if (residual.acceptable()) return;
    if (std::isinf(residual.backward_error)) {
        throw Error(Status::inaccurate,
                    "the solution or its residual is not finite: the input has a NaN or an "
                    "infinity, or the solution overflows; rescale the system or use a wider type");
    }
    throw Error(Status::inaccurate,
                "the solution is inaccurate: its backward error is {:.2e}, above the limit of "
                "{:.2e}; rescale the system or use a wider type",
                residual.backward_error, residual.limit);
}

#define INSTANTIATE(T) \
    template Residual measure_residual(Context&, const Matrix<T>&, const Matrix<T>&, Matrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve
