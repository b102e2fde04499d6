// How a solver comes by its factors. solver_uses.cpp has what it does with them.
#include "driver/solver.hpp"

#include "driver/direct.hpp"
#include "driver/mixed.hpp"
#include "driver/streaming.hpp"
#include "driver/timing.hpp"

namespace lusolve {
namespace {

/// The norms and scales of this rank's rows and columns.
Index list_bytes(const Layout& A) {
    return 128 * (A.rows.local_size() + A.cols.local_size()) + 8 * KiB;
}

}  // namespace

template <class T>
Solver<T>::Solver(Engine& engine, const DeviceMatrix<T>& A, Custody custody,
                  FactorOptions its_options, Caller its_caller, MemoryBudget budget,
                  Original<T>::Reader read_again)
    : options(std::move(its_options)),
      caller(std::move(its_caller)),
      engine_(engine),
      A_(A.borrowed()),
      custody_(custody),
      budget_(std::move(budget)),
      plan_(MemoryPlan::of<T>(A.layout(), options.right_hand_sides, engine.device().tuning())),
      read_again_(std::move(read_again)) {
    if (options.precision == Precision::mixed) history_.fallback = open_mixed().value_or("");
    if (!factorization_) open_direct(Precision::native);
}

template <class T>
Solver<T>::Solver(Engine& engine, const DeviceMatrix<T>& LU, const FactorDetails& details,
                  FactorOptions its_options, Caller its_caller, MemoryBudget budget)
    : options(std::move(its_options)),
      caller(std::move(its_caller)),
      engine_(engine),
      A_(LU.borrowed()),
      budget_(std::move(budget)),
      is_shuffled_(!details.column_swaps.empty()),
      factorization_(std::make_unique<DirectLu<T>>(engine, LU.borrowed(), details)) {
    begin_use();
}

/// Ranks must agree on the schedule, whatever their cards. So all ask what any card would do, and
/// one that gains nothing answers that it has no room. Emulated products get only the memory that
/// is left after what is `to_come`, so they never stand in the way of a solve.
template <class T>
template <class F, class Fit>
UpdateMethod Solver<T>::choose_update(Precision precision, double to_come, const Fit& fit) {
    const Tuning& tuning = engine_.device().tuning();
    const bool is_forced = options.products == Products::emulated;
    if (!is_forced && (options.products == Products::native || !tuning.has_tensor_cores)) return {};
    const bool is_mixed = precision == Precision::mixed;
    const bool gains = is_forced || is_mixed || tuning.emulation<F>().is_faster;
    return fit(UpdateMethod{Encoded::most_depth, !is_mixed, is_forced}, [&] {
        return budget_.spare_beside(gains ? to_come : std::numeric_limits<double>::infinity());
    });
}

template <class T>
template <class F>
LuMethod Solver<T>::lu_method(Precision precision, double to_come) {
    const auto fit = [&](UpdateMethod wanted, const auto& room) {
        return fit_to_factorization<F>(wanted, A_.layout(), engine_.device().tuning(), room);
    };
    history_.update = choose_update<F>(precision, to_come, fit);
    return {history_.update, options.pivoting};
}

template <class T>
UpdateMethod Solver<T>::solve_method(const Layout& B, Op op) {
    if (method().factors() == nullptr) return {};
    return choose_update<T>(Precision::native, 0, [&](UpdateMethod wanted, const auto& room) {
        return fit_to_solve<T>(wanted, B, op, engine_.device().tuning(), room);
    });
}

template <class T>
Fallback Solver<T>::open_mixed() {
    constexpr bool is_single = holds_single(type_of<T>);
    if (A_.is_streamed()) return no_mixed_streaming;
    if (!is_single) {
        if (!caller.needs_factors.empty()) return std::string(caller.needs_factors);
        if (Fallback reason = check_columns(A_.layout(), options.right_hand_sides)) return reason;
    }
    const bool needs_copy = !is_single || !read_again_ || custody_ == Custody::keep;
    if (needs_copy && budget_.room_beside(plan_.mixed + plan_.checks) < 0) {
        return "there is no room for a single-precision copy of A";
    }
    if constexpr (is_single) {
        open_direct(Precision::mixed);
    } else {
        factorization_ = std::make_unique<MixedLu<T>>(
            engine_, A_, lu_method<Single<T>>(Precision::mixed, plan_.mixed));
        keeps_a_ = true;
    }
    return std::nullopt;
}

template <class T>
void Solver<T>::open_direct(Precision precision) {
    const bool is_streamed =
        custody_ == Custody::keep
            ? precision == Precision::native &&
                  needs_streaming<T>(engine_, A_.layout(), options.right_hand_sides, budget_)
            : A_.is_streamed();
    if (is_streamed) return open_streamed();

    const bool is_overwritten = reference_ && !reference_->A.is_in_memory();
    const auto has_copy = [&] {
        if (custody_ != Custody::spare) {
            return custody_ == Custody::keep || precision == Precision::mixed;
        }
        return !is_overwritten && budget_.room_beside(plan_.matrix + plan_.checks) >= 0;
    };
    const double copy = has_copy() ? plan_.matrix + plan_.checks : 0;
    auto workspace =
        std::make_unique<LuPlan<T>>(engine_, A_.layout(), lu_method<T>(precision, copy));
    keeps_a_ = has_copy();  // still, beside the workspace
    budget_.require(keeps_a_ ? plan_.matrix : 0,
                    fmt::format("factoring {}{}", caller.name,
                                keeps_a_ ? " beside a copy" : " with its workspace"));
    factorization_ = std::make_unique<DirectLu<T>>(
        engine_, keeps_a_ ? DeviceMatrix<T>(engine_, A_.layout(), "the factors") : A_.borrowed(),
        std::move(workspace), precision);
}

template <class T>
void Solver<T>::open_streamed() {
    const Layout& layout = A_.layout();
    const std::string name = fmt::format("the factors of {}", caller.name);
    keeps_a_ =
        custody_ == Custody::keep ||
        (custody_ == Custody::spare && DeviceMatrix<T>::bytes_needed(layout.fullest()) <=
                                           (1 - MemoryBudget::margin) * budget_.room_on_host());
    DeviceMatrix<T> LU = A_.borrowed();
    if (keeps_a_) {
        const auto buffer = custody_ == Custody::spare
                                ? A_.buffer()
                                : allocate_buffer<T>(engine_, layout, Purpose::factors,
                                                     options.right_hand_sides, budget_, name);
        history_.lock_seconds +=
            timed(engine_, [&] { LU = allocate_on_host(engine_, layout, buffer, budget_, name); });
    }

    const auto if_it_gains = [](UpdateMethod wanted, const auto& room) {
        return room() >= 0 ? wanted : UpdateMethod{};
    };
    const LuMethod wanted{choose_update<T>(Precision::native, 0, if_it_gains),
                          options.pivoting,
                          {.buffer = LU.buffer()->columns}};
    const double room = budget_.spare_beside(double(list_bytes(layout)));
    auto workspace = std::make_unique<LuPlan<T>>(
        engine_, layout, fit_to_streaming<T>(wanted, layout, engine_.device().tuning(), room));
    budget_.require(0, fmt::format("streaming {} with its workspace", caller.name));
    factorization_ = std::make_unique<DirectLu<T>>(engine_, std::move(LU), std::move(workspace),
                                                   Precision::native);
}

template <class T>
const Survey& Solver<T>::survey() {
    if (survey_) return *survey_;
    Survey found;
    survey_seconds_ = timed(engine_, [&] { found = lusolve::survey(engine_, A_); });
    reference_.emplace(Reference<T>{A_, found.infinity_norm(), found.one_norm()});
    return survey_.emplace(std::move(found));
}

template <class T>
bool Solver<T>::needs_survey() const {
    return options.precheck || options.measure_norm || options.equilibrate || options.safeguards ||
           precision() == Precision::mixed;
}

template <class T>
Index Solver<T>::bytes_for_lists() const {
    return needs_survey() ? list_bytes(A_.layout()) : 0;
}

template <class T>
void Solver<T>::factor() {
    if (needs_survey()) survey();
    if (options.precheck) {
        (A_.rows() == A_.cols() ? precheck : require_finite)(survey(), caller.name);
    }
    if (precision() == Precision::native) return factor_natively();

    Fallback reason;
    const double seconds = timed(engine_, [&] { reason = attempt(); });
    history_.factor_seconds += survey_seconds_ + seconds;
    if (reason) return fall_back(std::move(*reason));
    begin_use();
}

template <class T>
void Solver<T>::restart() {
    is_whole_ = is_shuffled_ = false;
    survey_.reset();
    reference_.reset();
    conditioning_.reset();
    history_ = {};
    factorization_->figures = {};
}

template <class T>
bool Solver<T>::may_shuffle() const {
    return !is_shuffled_ && reference_ && survey_ && !survey_->not_finite && options.safeguards &&
           options.pivoting != Pivoting::none;
}

template <class T>
Fallback Solver<T>::attempt() {
    const Original<T> A = reference_ ? reference_->A : Original<T>(A_);
    if (!keeps_a_ && reference_ && read_again_) {
        const Index fitting =
            slab_columns(A_.layout(), size_of<T>, budget_.room_beside(plan_.checks));
        reference_->A = {A_.layout(), read_again_,
                         std::max(fitting, A_.is_streamed() ? A_.buffer()->columns : 0)};
    } else if (!keeps_a_) {
        reference_.reset();
    }
    Fallback reason = factorization_->factor({A, survey_, options, is_shuffled_});
    history_.info = pivots().info;
    return reason;
}

template <class T>
void Solver<T>::begin_use() {
    if (!caller.keeps_workspace) factorization_->release_workspace();
    conditioning_.emplace(engine_, *factorization_, A_.rows());
    is_whole_ = true;
}

template <class T>
void Solver<T>::forget_estimates() {
    if (!is_whole_) return;
    method().figures.excess.reset();
    if (precision() == Precision::native && !is_scaled()) method().figures.largest_of_u.reset();
    begin_use();
}

template <class T>
void Solver<T>::factor_natively() {
    const bool has_grown = attempt().has_value();
    history_.factor_seconds += figures().seconds;
    if (has_grown && may_shuffle()) {
        is_shuffled_ = true;
        attempt();
        history_.factor_seconds += figures().seconds;
    }
    begin_use();
    if (!options.stop_at_zero_pivot || pivots().info == 0) return;
    const bool may_be_regular =
        has_grown && !is_shuffled_ && options.pivoting == Pivoting::partial && !survey().not_finite;
    if (!may_be_regular) require_nonsingular(pivots());
    throw failure(Status::inaccurate,
                  "the pivot in column {} is zero after the pivots grew {:.1e} times, so {} may "
                  "well be regular; {}",
                  pivots().info, figures().growth.value(), caller.name, caller.give_a);
}

template <class T>
bool Solver<T>::can_fall_back() const {
    return precision() == Precision::mixed && reference_;
}

template <class T>
void Solver<T>::fall_back(std::string reason) {
    history_.fallback = std::move(reason);
    history_.info.reset();
    is_whole_ = false;
    conditioning_.reset();
    factorization_.reset();
    open_direct(Precision::native);
    factor_natively();
}

template <class T>
Factorization<T>& Solver<T>::method() const {
    if (!factorization_) require_whole();
    return *factorization_;
}

template <class T>
void Solver<T>::require_whole() const {
    if (is_whole_) return;
    throw Error(Status::invalid_input, "a failed call has ruined the factors; factor again");
}

template <class T>
bool Solver<T>::has_plain_factors() const {
    return precision() == Precision::native && !is_shuffled_ &&
           (!is_scaled() || can_unscale<T>(method().scaling(), figures().largest_of_u.value()));
}

template <class T>
void Solver<T>::unscale(std::string_view reason_to_fall_back) {
    if (can_fall_back()) fall_back(std::string(reason_to_fall_back));
    if (!is_scaled() || !has_plain_factors()) return;
    FactorFigures& known = method().figures;
    is_whole_ = false;
    if (known.equilibrated) {
        known.undone = {reciprocals(scaling().rows), reciprocals(scaling().columns)};
    }
    lusolve::unscale(engine_, *method().factors());
    known.one_norm_of_s = known.equilibrated ? std::nullopt : known.one_norm;
    if (survey_) known.one_norm_of_s = survey_->one_norm();
    known.largest_of_u = largest_of_u(engine_, factors());  // which also waits for all ranks
    known.largest_of_s = *known.largest_of_u / known.growth.value();
    begin_use();
}

template <class T>
FactorDetails Solver<T>::details() const {
    const Factors<T>& made = *method().factors();
    const FactorFigures& known = figures();
    const bool is_undone = !known.undone.empty();
    return {.pivots = made.pivots.rows,
            .row_scales = made.scaling.rows,
            .column_scales = made.scaling.columns,
            .equilibrated = known.equilibrated && !is_undone,
            .one_norm = is_undone ? known.one_norm_of_s : known.one_norm,
            .largest_entry = known.largest_of_s,
            .precision = precision(),
            .pivoting = made.pivots.rule,
            .column_swaps = made.column_swaps.rows};
}

#define INSTANTIATE(T) template class Solver<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
