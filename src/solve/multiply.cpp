#include "solve/multiply.hpp"

#include "solve/multiplier.hpp"
#include "solve/solve.hpp"

namespace lusolve {

template <class T>
void subtract_product(Engine& engine, const AnyOriginal<T>& A, const DeviceMatrix<T>& X,
                      DeviceMatrix<T>& R, Op op) {
    const auto signature = signature_for<T>("a product")
                               .with("A", A.layout())
                               .with("X", X.layout())
                               .with("R", R.layout())
                               .with("the transposition", static_cast<char>(op));
    engine.call(signature, [&] {
        check_system(A.layout(), X.layout());
        if (R.layout() != X.layout()) {
            throw failure(Status::invalid_input, "X and B differ in layout");
        }
        const auto local = [&](View<const T> piece, View<T> sums) {
            A.for_each_slab(engine, [&](View<const T> slab, Range columns) {
                subtract_slab_product<T>(engine, {slab, op}, columns, piece, sums);
            });
        };
        Multiplier<T>(engine, A.layout(), op, std::min(Multiplier<T>::most_columns, X.cols()))
            .add_product(X.layout().cols, X.local(), R.local(), local);
    });
}

template <class T>
void sum_columns(Engine& engine, const AnyOriginal<T>& A, DeviceMatrix<T>& B, Op op) {
    engine.call(signature_for<T>("summing columns").with("B", B.layout()), [&] {
        DeviceMatrix<T> minus_ones(engine, B.layout(), "a vector of ones");
        const View<T> local = minus_ones.local();
        const std::vector<T> values(local.rows * local.cols, T{-1});
        upload(engine, Lane::lead, dense_view(values.data(), local.rows, local.cols), local);
        engine.queue(Lane::lead).zero(B.local());
        subtract_product(engine, A, minus_ones, B, op);
    });
}

#define INSTANTIATE(T)                                                                  \
    template void subtract_product(Engine&, const Original<T>&, const DeviceMatrix<T>&, \
                                   DeviceMatrix<T>&, Op);                               \
    template void sum_columns(Engine&, const Original<T>&, DeviceMatrix<T>&, Op);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
