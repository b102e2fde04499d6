#include "solve/mixed.hpp"

#include <algorithm>

#include "comm/replicate.hpp"
#include "solve/condition.hpp"
#include "solve/equilibrate.hpp"
#include "solve/mixed_refinement.hpp"

namespace lusolve {

// The saving grows with n^3, and a column's cost with n^2. One process column may hold them all,
// each with its Krylov vectors, which this keeps below a fifth of its part of A.
Fallback check_columns(const Layout& A, Index nrhs) {
    const Index most = std::max<Index>(A.cols.size / A.cols.procs / 256, 8);
    if (nrhs <= most) return std::nullopt;
    return fmt::format("native precision is faster or leaner for more than {} right-hand sides",
                       most);
}

template <class T>
MixedLu<T>::MixedLu(Engine& engine, const DeviceMatrix<T>& A, Pivoting pivoting)
    : engine_(engine),
      A_(A),
      LU_(engine, A.layout(), "a single-precision copy of A"),
      plan_(engine, A.layout(), {Precision::mixed, pivoting}) {}

template <class T>
double MixedLu<T>::bytes_needed(const Layout& A, Index nrhs) {
    constexpr Index vectors = 2 * Gmres<T>::longest_cycle + 10;
    return DeviceMatrix<Single<T>>::bytes_needed(A) +
           vectors * DeviceMatrix<T>::bytes_needed(A.with_columns(nrhs + 1));
}

template <class T>
Fallback MixedLu<T>::factor(Survey of_a, const std::function<void(double)>& progress) {
    const auto signature = signature_for<T>("the mixed factorization").with("A", A_.layout());
    return engine_.call(signature, [&]() -> Fallback {
        check_system(A_.layout(), A_.layout());
        original_ = std::move(of_a);
        if (original_.not_finite) return "A is not finite";
        Equilibration found = find_scaling(engine_, A_, original_);
        scaling_ = std::move(found.scaling);
        {
            const auto rows = upload_share(engine_, A_.layout().rows, scaling_.rows);
            const auto columns = upload_share(engine_, A_.layout().cols, scaling_.columns);
            engine_.kernels<T>().demote(engine_.queue(Lane::lead), {rows.get(), columns.get()},
                                        A_.local(), LU_.local());
        }
        scaled_ = {survey_rows(engine_, LU_), std::move(found.columns)};
        if (!all_finite(scaled_.rows)) return "the single-precision copy overflows";
        factors_.pivots = plan_.factor(LU_, {.stop_at_zero_pivot = true, .progress = progress});
        is_proven_ = false;
        if (factors_.pivots.info == 0) return std::nullopt;
        return fmt::format("the single-precision copy has a zero pivot in column {}",
                           factors_.pivots.info);
    });
}

template <class T>
Fallback MixedLu<T>::solve(DeviceMatrix<T>& B, Op op) {
    const auto signature = signature_for<T>("the mixed solve")
                               .with("B", B.layout())
                               .with("the transposition", static_cast<char>(op));
    return engine_.call(signature, [&]() -> Fallback {
        check_system(A_.layout(), B.layout());
        iterations_ = 0;
        if (B.rows() == 0 || (B.cols() == 0 && is_proven_)) return std::nullopt;
        if (Fallback reason = check_columns(A_.layout(), B.cols())) return reason;

        // A consistent right-hand side converges even where A is singular, and a random one does
        // not. It rides along with the first solve, which costs less than estimating rcond first.
        Refinement refinement(*this, B, op, !is_proven_);
        if (Fallback reason = refinement.run()) return reason;
        is_proven_ = true;
        refinement.write_solution(B);
        return std::nullopt;
    });
}

template <class T>
double MixedLu<T>::reciprocal_condition(bool equilibrated) const {
    if (!equilibrated) {
        return lusolve::reciprocal_condition(engine_, factors_, original_.one_norm(), scaling_);
    }
    return lusolve::reciprocal_condition(engine_, factors_, scaled_.one_norm());
}

template class MixedLu<double>;
template class MixedLu<std::complex<double>>;

}  // namespace lusolve
