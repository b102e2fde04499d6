#pragma once

#include <memory>

#include "driver/factorization.hpp"
#include "factor/lu.hpp"
#include "grid/factor_details.hpp"

namespace lusolve {

/// Factors in A's own type, and solves by substitution. That is native precision, and for the
/// single-precision types mixed precision too, which differs only in the products of its plan.
template <class T>
class DirectLu final : public Factorization<T> {
public:
    /// `LU` is where the factors go: a matrix of their own, or A.
    DirectLu(Engine& engine, DeviceMatrix<T> LU, std::unique_ptr<LuPlan<T>> plan,
             Precision precision);

    /// Collective. Factors from elsewhere.
    DirectLu(Engine& engine, DeviceMatrix<T> LU, const FactorDetails& details);

    Precision precision() const override { return precision_; }
    Fallback factor(const Request<T>& request) override;
    void release_workspace() override { plan_.reset(); }
    Fallback solve(DeviceMatrix<T>& B, Op op, UpdateMethod update) override;
    Preconditioner<Double<T>> preconditioner() override;
    const Scaling& scaling() const override { return factors_.scaling; }
    const Pivots& pivots() const override { return factors_.pivots; }
    Factors<T>* factors() override { return &factors_; }

private:
    Engine& engine_;
    DeviceMatrix<T> LU_;
    std::unique_ptr<LuPlan<T>> plan_;
    Precision precision_;
    Factors<T> factors_{LU_};
};

}  // namespace lusolve
