#pragma once

#include "driver/factorization.hpp"
#include "factor/lu.hpp"

namespace lusolve {

/// Beyond some number of right-hand sides, iterating costs more than it saves.
Fallback check_columns(const Layout& A, Index nrhs);

/// Double-precision solutions from the factors of a single-precision copy, by GMRES. It never
/// writes to A, so whoever is told to fall back can still factor that.
template <class T>
class MixedLu final : public Factorization<T> {
public:
    /// Collective. Allocates the copy and the workspace. A is square, and must outlive this
    /// unchanged.
    MixedLu(Engine& engine, const DeviceMatrix<T>& A, LuMethod method);

    Precision precision() const override { return Precision::mixed; }
    Fallback factor(const Request<T>& request) override;
    void release_workspace() override { plan_.reset(); }
    Fallback solve(DeviceMatrix<T>& B, Op op, UpdateMethod update) override;
    Preconditioner<T> preconditioner() override {
        return {engine_, factors_, this->figures.largest_of_u.value()};
    }
    const Scaling& scaling() const override { return factors_.scaling; }
    const Pivots& pivots() const override { return factors_.pivots; }
    Factors<T>* factors() override { return nullptr; }

private:
    class Iteration;

    Engine& engine_;
    DeviceMatrix<T> A_;
    DeviceMatrix<Single<T>> LU_;
    std::optional<LuPlan<Single<T>>> plan_;
    Factors<Single<T>> factors_{LU_};
    Survey original_;
    Survey scaled_;
};

}  // namespace lusolve
