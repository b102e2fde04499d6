#include "solve/residual.hpp"

#include <algorithm>
#include <limits>

#include "factor/survey.hpp"
#include "solve/equilibrate.hpp"

namespace lusolve {

template <class T>
double operator_norm(Engine& engine, const DeviceMatrix<T>& A, Op op) {
    return engine.call(signature_for<T>("measuring a norm").with("A", A.layout()), [&] {
        const auto lines = op == Op::none ? survey_rows(engine, A) : survey_columns(engine, A);
        return all_finite(lines) ? largest_sum(lines) : std::numeric_limits<double>::infinity();
    });
}

void Residual::include(const ColumnErrors& column, double norm) {
    if (!std::isfinite(norm + column.x + column.r)) {
        backward_error = std::numeric_limits<double>::infinity();
    } else if (column.r > 0) {
        backward_error = std::max(backward_error, double(column.r / (norm * column.x + column.b)));
    }
}

template <class T>
Residual measure_residual(Engine& engine, const AnyOriginal<T>& A, double norm,
                          const DeviceMatrix<T>& X, const DeviceMatrix<T>& B, Op op) {
    const auto signature =
        signature_for<T>("the residual check").with("A", A.layout()).with("X", X.layout());
    return engine.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (B.layout() != X.layout()) {
            throw Error(Status::invalid_input, "X and B differ in layout");
        }
        // Scaled so, and with B near 1, no product overflows or vanishes.
        const double unit = normalizers({{.largest = std::sqrt(norm)}}).front();
        const Scaling scaling{std::vector(X.rows(), unit), std::vector(X.rows(), unit)};
        const Summation summation = X.cols() <= few_columns ? Summation::doubled : Summation::plain;
        auto residual = Residual::none<T>(X.rows());
        for_each_batch(engine, X.layout(), batch_columns(A.layout()),
                       [&](Range columns, Layout batch) {
                           Iterate<T> iterate(engine, A, scaling, op, batch, summation);
                           iterate.load(&B, X, columns, false);
                           for (const ColumnErrors& column : iterate.measure()) {
                               residual.include(column, norm);
                           }
                       });
        return residual;
    });
}

#define INSTANTIATE(T)                                                                      \
    template Residual measure_residual(Engine&, const Original<T>&, double,                 \
                                       const DeviceMatrix<T>&, const DeviceMatrix<T>&, Op); \
    template double operator_norm(Engine&, const DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
