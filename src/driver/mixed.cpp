#include "driver/mixed.hpp"

#include <algorithm>

#include "driver/mixed_iteration.hpp"
#include "driver/timing.hpp"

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
MixedLu<T>::MixedLu(Engine& engine, const DeviceMatrix<T>& A, LuMethod method)
    : engine_(engine),
      A_(A.borrowed()),
      LU_(engine, A.layout(), "a single-precision copy of A"),
      plan_(std::in_place, engine, A.layout(), method) {}

template <class T>
Fallback MixedLu<T>::factor(const Request<T>& request) {
    original_ = request.survey.value();
    if (original_.not_finite) return "A is not finite";
    Equilibration found = this->template equilibrate<Single<T>>(engine_, A_, request);
    factors_.scaling = std::move(found.scaling);
    engine_.call(signature_for<T>("rounding A").with("A", A_.layout()), [&] {
        const auto rows = upload_share(engine_, A_.layout().rows, factors_.scaling.rows);
        const auto columns = upload_share(engine_, A_.layout().cols, factors_.scaling.columns);
        engine_.kernels<T>().demote(engine_.queue(Lane::lead), {rows.get(), columns.get()},
                                    A_.local(), LU_.local());
    });
    const bool is_in_range = largest_entry(found.columns) <= std::numeric_limits<float>::max();
    if (!is_in_range) return "the single-precision copy overflows";
    scaled_ = {factors_.scaling.empty() ? original_.rows : survey_rows(engine_, LU_),
               std::move(found.columns)};

    this->figures.seconds = timed(engine_, [&] {
        factors_.pivots = plan_.value().factor(
            LU_, {.stop_at_zero_pivot = true, .progress = request.options.progress});
    });
    this->figures.emulated_share = plan_.value().emulated_share();
    if (factors_.pivots.info != 0) {
        return fmt::format("the single-precision copy has a zero pivot in column {}",
                           factors_.pivots.info);
    }
    this->measure_growth(engine_, LU_);
    if (!this->figures.has_grown(A_.rows())) return std::nullopt;
    return fmt::format("the pivots grow {:.1e} times", this->figures.growth.value());
}

template <class T>
Fallback MixedLu<T>::solve(DeviceMatrix<T>& B, Op op, UpdateMethod /*update*/) {
    const auto signature = signature_for<T>("the mixed solve")
                               .with("B", B.layout())
                               .with("the transposition", static_cast<char>(op));
    FactorFigures& known = this->figures;
    known.iterations = 0;
    if (B.rows() == 0 || (B.cols() == 0 && known.excess)) return std::nullopt;
    if (Fallback reason = check_columns(A_.layout(), B.cols())) return reason;

    std::optional<double> excess = known.excess;
    Fallback reason = engine_.call(signature, [&] {
        check_system(A_.layout(), B.layout());
        // A consistent right-hand side converges even where A is singular, and a random one does
        // not. It rides along with the first solve, which costs less than estimating rcond first.
        Iteration iteration(*this, B, op, !excess);
        Fallback why_not = iteration.run();
        known.iterations = iteration.iterations();
        if (why_not) return why_not;
        if (!excess) excess = std::max(iteration.growth_of_probe(), 1.0);
        iteration.write_solution(B);
        return why_not;
    });
    known.excess = excess;
    return reason;
}

template class MixedLu<double>;
template class MixedLu<std::complex<double>>;

}  // namespace lusolve
