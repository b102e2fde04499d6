#include "solve/inverse.hpp"

#include "comm/staging.hpp"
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
void invert(Engine& engine, const Factors<T>& factors, DeviceMatrix<T>& X) {
    engine.call(signature_for<T>("the inverse").with("the inverse", X.layout()), [&] {
        if (X.cols() != factors.LU.cols()) {
            throw failure(Status::invalid_input, "the inverse must have {} columns, not {}",
                          factors.LU.cols(), X.cols());
        }
        check_system(factors.LU.layout(), X.layout());
        require_nonsingular(factors.pivots);
        set_identity(engine, X);
        solve(engine, factors, X);
    });
}

#define INSTANTIATE(T)                                     \
    template void set_identity(Engine&, DeviceMatrix<T>&); \
    template void invert(Engine&, const Factors<T>&, DeviceMatrix<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
