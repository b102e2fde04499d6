#include "driver/direct.hpp"

#include "driver/timing.hpp"
#include "factor/column_shuffle.hpp"
#include "solve/determinant.hpp"

namespace lusolve {

template <class T>
DirectLu<T>::DirectLu(Engine& engine, DeviceMatrix<T> LU, std::unique_ptr<LuPlan<T>> plan,
                      Precision precision)
    : engine_(engine), LU_(std::move(LU)), plan_(std::move(plan)), precision_(precision) {}

template <class T>
DirectLu<T>::DirectLu(Engine& engine, DeviceMatrix<T> LU, const FactorDetails& details)
    : DirectLu(engine, std::move(LU), nullptr, details.precision) {
    const Index info =
        engine.call(Signature("adopting factors"), [&] { return first_zero_pivot(engine, LU_); });
    factors_.pivots = {details.pivots, info, details.pivoting};
    factors_.scaling = {details.row_scales, details.column_scales};
    factors_.column_swaps = {details.column_swaps};

    FactorFigures& known = this->figures;
    known.equilibrated = details.equilibrated;
    known.one_norm = details.one_norm;
    if (details.equilibrated || factors_.scaling.empty()) known.one_norm_of_s = details.one_norm;
    known.largest_of_s = details.largest_entry;
    if (known.largest_of_s) this->measure_growth(engine, LU_);
}

template <class T>
Fallback DirectLu<T>::factor(const Request<T>& request) {
    const FactorOptions& options = request.options;
    const bool is_mixed = precision_ == Precision::mixed;
    request.A.copy_to(engine_, LU_);
    factors_.scaling = this->template equilibrate<T>(engine_, LU_, request).scaling;
    scale(engine_, factors_.scaling, LU_);
    if (request.shuffles_columns) factors_.column_swaps = shuffle_columns(engine_, LU_);
    this->figures.seconds = timed(engine_, [&] {
        factors_.pivots =
            plan_->factor(LU_, {options.stop_at_zero_pivot || is_mixed, options.progress});
    });
    this->figures.emulated_share = plan_->emulated_share();
    Index& info = factors_.pivots.info;
    if (info != 0 && request.shuffles_columns) {
        const std::vector<Index>& swaps = factors_.column_swaps.rows;
        const Index place = info - 1;
        info = 1 + (swaps[place] != place ? swaps[place]
                                          : std::ranges::find(swaps, place) - swaps.begin());
    }
    if (request.survey) this->measure_growth(engine_, LU_);

    const bool has_grown = this->figures.has_grown(LU_.rows()) && !request.shuffles_columns;
    if (has_grown) return fmt::format("the pivots grow {:.1e} times", this->figures.growth.value());
    if (info == 0 || !is_mixed) return std::nullopt;
    return fmt::format("unguarded products give a zero pivot in column {}", info);
}

template <class T>
Fallback DirectLu<T>::solve(DeviceMatrix<T>& B, Op op, UpdateMethod update) {
    lu_solve(engine_, factors_, B, op, update);
    return std::nullopt;
}

template <class T>
Preconditioner<Double<T>> DirectLu<T>::preconditioner() {
    std::optional<double>& largest = this->figures.largest_of_u;
    if (!largest) largest = largest_of_u(engine_, LU_);
    return {engine_, factors_, *largest};
}

#define INSTANTIATE(T) template class DirectLu<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
