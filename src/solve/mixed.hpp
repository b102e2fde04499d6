#pragma once

#include <optional>
#include <string>

#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "solve/factors.hpp"

namespace lusolve {

/// Why mixed precision cannot serve, the same on every rank. Empty if it does.
using Fallback = std::optional<std::string>;

/// Beyond some number of right-hand sides, refinement costs more than it saves.
Fallback check_columns(const Layout& A, Index nrhs);

/// Double-precision solutions from the factors of an equilibrated single-precision copy, by GMRES.
/// It never writes to A, so whoever is told to fall back can still factor that. All is collective.
template <class T>
class MixedLu {
public:
    /// Allocates the copy and the workspace. A is square, and must outlive this unchanged.
    MixedLu(Engine& engine, const DeviceMatrix<T>& A, Pivoting pivoting = Pivoting::partial);

    /// Of device memory on this rank: for the copy, and for a solve with that many right-hand
    /// sides.
    static double bytes_needed(const Layout& A, Index nrhs);

    Fallback factor(Survey of_a, const std::function<void(double)>& progress = {});
    Fallback factor() { return factor(survey(engine_, A_)); }

    /// Overwrites B with the solution of op(A) X = B, or leaves it alone and says why.
    Fallback solve(DeviceMatrix<T>& B, Op op = Op::none);

    const Pivots& pivots() const { return factors_.pivots; }

    /// Of the last solve: each is one solve with the factors and one product with A.
    int iterations() const { return iterations_; }

    /// Of A, or of A `equilibrated`. Rough: the rounding to single precision hides how far below
    /// 2^-24 the latter lies.
    double reciprocal_condition(bool equilibrated) const;

    double pivot_growth() const {
        return lusolve::pivot_growth(engine_, LU_, scaled_.largest_entry());
    }

private:
    class Refinement;

    Engine& engine_;
    const DeviceMatrix<T>& A_;
    DeviceMatrix<Single<T>> LU_;
    LuPlan<Single<T>> plan_;
    Factors<Single<T>> factors_{LU_};  ///< Without the scaling, which may be out of their range.
    Scaling scaling_;
    Survey original_;
    Survey scaled_;
    bool is_proven_ = false;  ///< Whether a random right-hand side has converged.
    int iterations_ = 0;
};

}  // namespace lusolve
