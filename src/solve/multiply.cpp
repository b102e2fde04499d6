#include "solve/multiply.hpp"

#include "comm/replicate.hpp"
#include "solve/multiplier.hpp"
#include "solve/solve.hpp"

namespace lusolve {

template <class T>
void subtract_product(Engine& engine, const DeviceMatrix<T>& A, const DeviceMatrix<T>& X,
                      DeviceMatrix<T>& R, Form form) {
    const auto signature = signature_for<T>("a product")
                               .with("A", A.layout())
                               .with("X", X.layout())
                               .with("R", R.layout())
                               .with("the transposition", static_cast<char>(form.op));
    engine.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (R.layout() != X.layout()) {
            throw failure(Status::invalid_input, "X and B differ in layout");
        }
        Multiplier<T>(engine, A, form, X.layout()).subtract(X, R);
    });
}

template <class T>
Dense<T> minus_product(Engine& engine, const Dense<T>& B, const DeviceMatrix<T>& A,
                       const Dense<T>& X, Form form) {
    const DeviceMatrix<T> given = beside(engine, A.layout(), X);
    DeviceMatrix<T> R = beside(engine, A.layout(), B);
    subtract_product(engine, A, given, R, form);
    return replicate(engine, R, {0, R.cols()});
}

template <class T>
void sum_columns(Engine& engine, const DeviceMatrix<T>& A, DeviceMatrix<T>& B, Op op) {
    engine.call(signature_for<T>("summing columns").with("B", B.layout()), [&] {
        DeviceMatrix<T> minus_ones(engine, B.layout(), "a vector of ones");
        const View<T> local = minus_ones.local();
        const std::vector<T> values(local.rows * local.cols, T{-1});
        upload(engine, Lane::lead, dense_view(values.data(), local.rows, local.cols), local);
        engine.queue(Lane::lead).zero(B.local());
        subtract_product(engine, A, minus_ones, B, {op});
    });
}

#define INSTANTIATE(T)                                                                      \
    template void subtract_product(Engine&, const DeviceMatrix<T>&, const DeviceMatrix<T>&, \
                                   DeviceMatrix<T>&, Form);                                 \
    template Dense<T> minus_product(Engine&, const Dense<T>&, const DeviceMatrix<T>&,       \
                                    const Dense<T>&, Form);                                 \
    template void sum_columns(Engine&, const DeviceMatrix<T>&, DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
