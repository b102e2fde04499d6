#include "api/lu_state.hpp"

#include "api/computing_ranks.hpp"
#include "api/internals.hpp"
#include "api/layouts.hpp"
#include "api/pivot_lists.hpp"
#include "factor/lu.hpp"
#include "factor/survey.hpp"
#include "solve/equilibrate.hpp"
#include "solve/solve.hpp"

namespace lusolve::detail {

template <class T>
LuState<T>::LuState(const MatrixState& source, MatrixState staged)
    : staged_(std::move(staged)), LU_(staged_.on_device<T>()) {
    if (staged_.shares_storage_with(source)) lender_ = source;
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::factor(const MatrixState& A, const FactorOptions& options,
                                               bool in_place) {
    Operation operation(A.context(), signature_for<T>("the factorization")
                                         .with("in_place", in_place)
                                         .with("precheck", options.precheck)
                                         .with("measure_norm", options.measure_norm)
                                         .with("equilibrate", options.equilibrate)
                                         .with("stop_at_zero_pivot", options.stop_at_zero_pivot)
                                         .with("the block size", options.block)
                                         .with("the precision", static_cast<int>(options.precision))
                                         .with("right_hand_sides", options.right_hand_sides)
                                         .with("the pivoting", static_cast<int>(options.pivoting)));
    Engine& engine = operation.engine();
    std::unique_ptr<LuState> state;
    std::optional<LuPlan<T>> plan;
    (in_place ? operation.writes("A", A) : operation.reads("A", A)).prepare([&] {
        const Layout layout = factoring_layout(A, options.block, in_place);
        state = std::make_unique<LuState>(
            A, operation.stage(A, layout, in_place ? Use::update : Use::consume, "the factors"));
        state->options_ = options;
        state->choose_method();
        if (in_place && state->refines() && !state->lender_) state->home_ = A;
        if (!engine.computes()) return;
        if constexpr (is_double) {
            if (state->refines()) {
                return void(state->mixed_.emplace(engine, state->LU_, options.pivoting));
            }
        }
        plan.emplace(engine, layout, LuMethod{state->precision_, options.pivoting});
    });
    if (state->refines()) {
        state->factor_copy(operation);
    } else {
        state->eliminate(operation, plan);
    }
    state->options_.progress = nullptr;  // it need not outlive this call
    state->begin_use();
    return state;
}

template <class T>
void LuState<T>::choose_method() {
    if (options_.pivoting > Pivoting::none) {
        throw Error(Status::invalid_input, "the pivoting must be partial, tournament or none");
    }
    if (options_.precision == Precision::native) return;
    if (options_.precision != Precision::mixed || LU_.rows() != LU_.cols()) {
        throw Error(Status::invalid_input, "the precision must be native, or mixed for a square A");
    }
    if (is_double) fallback_ = check_columns(LU_.layout(), options_.right_hand_sides).value_or("");
    if (fallback_.empty()) precision_ = Precision::mixed;
}

template <class T>
void LuState<T>::eliminate(Operation& operation, std::optional<LuPlan<T>>& plan) {
    Engine& engine = operation.engine();
    Pivots& pivots = factors_.pivots;
    const auto body = [&] {
        scan_and_scale();
        seconds_ += time_of(engine, [&] {
            pivots = plan.value().factor(LU_, {options_.stop_at_zero_pivot, options_.progress});
        });
        if (options_.stop_at_zero_pivot) require_nonsingular(pivots);
    };
    try {
        operation.compute(body, pivots.rows, pivots.info, pivots.rule, seconds_, one_norm_,
                          largest_entry_);
    } catch (const Error& error) {
        if (error.status() != Status::singular || pivots.info == 0) throw;
        throw internals::ZeroPivot(error, pivots.info, fallback_);
    }
}

template <class T>
void LuState<T>::scan_and_scale() {
    Engine& engine = staged_.context()->engine();
    const bool scales = options_.equilibrate || precision_ == Precision::mixed;
    if (!options_.precheck && !options_.measure_norm && !scales) return;
    const double seconds = time_of(engine, [&] {
        const Survey found = survey(engine, LU_);
        if (options_.precheck) (LU_.rows() == LU_.cols() ? precheck : require_finite)(found, "A");
        note_sizes(found, false);
        if (!scales) return;
        Equilibration scaled = find_scaling(engine, LU_, found);
        factors_.scaling = std::move(scaled.scaling);
        scale(engine, factors_.scaling, LU_);
        note_sizes({.columns = std::move(scaled.columns)}, true);
    });
    if (precision_ == Precision::mixed) seconds_ += seconds;
}

template <class T>
void LuState<T>::note_sizes(const Survey& found, bool is_scaled) {
    if (!options_.measure_norm) return;
    if (!is_scaled || options_.equilibrate) one_norm_ = found.one_norm();
    largest_entry_ = found.largest_entry();
}

template <class T>
void LuState<T>::factor_copy(Operation& operation) {
    Engine& engine = operation.engine();
    std::vector<char> reason;
    const auto body = [&] {
        if constexpr (is_double) {
            seconds_ = time_of(engine, [&] {
                Survey found = survey(engine, LU_);
                if (options_.precheck) precheck(found, "A");
                note_sizes(found, false);
                reason = letters_of(mixed_.value().factor(std::move(found), options_.progress));
            });
            factors_.pivots.rows = mixed_.value().pivots().rows;
        }
    };
    operation.compute(body, reason, factors_.pivots.rows, seconds_, one_norm_, largest_entry_);
    if (!reason.empty()) fall_back({reason.begin(), reason.end()});
}

template <class T>
void LuState<T>::fall_back(std::string reason) {
    if (!refines()) return;
    Operation operation(staged_.context(), signature("the fallback to native precision"));
    std::optional<LuPlan<T>> plan;
    operation.writes("A", staged_).prepare([&] { require_intact(); });
    precision_ = Precision::native;
    fallback_ = std::move(reason);
    is_ruined_ = true;
    operation.run([&] {
        if constexpr (is_double) mixed_.reset();
        if (!operation.engine().computes()) return;
        plan.emplace(operation.engine(), LU_.layout(), LuMethod{.pivoting = options_.pivoting});
    });
    eliminate(operation, plan);
    is_ruined_ = false;
    if (lender_) watch_ = lender_->watch();
    if (home_) copy_factors(*home_);
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::adopt(const MatrixState& factors,
                                              const FactorDetails& details) {
    Operation operation(factors.context(), signature_for<T>("adopting factors"));
    Engine& engine = operation.engine();
    std::unique_ptr<LuState> state;
    operation.reads("the factors", factors).prepare([&] {
        const Layout layout = factoring_layout(factors, 0, true);
        state = std::make_unique<LuState>(
            factors, operation.stage(factors, layout, Use::read, "the factors"));
        state->factors_.pivots.rows =
            merge_pivots(engine.team(), details.pivots, factors.rows(), factors.cols());
        state->factors_.scaling = {details.row_scales, details.column_scales};
        state->options_.equilibrate = details.equilibrated;
        state->factors_.pivots.rule = details.pivoting;
        state->one_norm_ = details.one_norm;
        state->largest_entry_ = details.largest_entry;
        if (!is_double) state->precision_ = details.precision;
    });
    Index& info = state->factors_.pivots.info;
    operation.compute([&] { info = first_zero_pivot(engine, state->LU_); }, info);
    state->begin_use();
    return state;
}

template <class T>
FactorDetails LuState<T>::details() const {
    if (refines()) {
        throw Error(Status::invalid_input,
                    "mixed factors of a double type are of no use without A");
    }
    return {.pivots = factors_.pivots.rows,
            .row_scales = factors_.scaling.rows,
            .column_scales = factors_.scaling.columns,
            .equilibrated = options_.equilibrate,
            .one_norm = one_norm_,
            .largest_entry = largest_entry_,
            .precision = precision_,
            .pivoting = factors_.pivots.rule};
}

template <class T>
void LuState<T>::begin_use() {
    serial_ = ++staged_.context()->factorizations;
    if (lender_) watch_ = lender_->watch();
}

template <class T>
Signature LuState<T>::signature(std::string_view call) const {
    return signature_for<T>(call).with("the number of the factorization", serial_);
}

template <class T>
void LuState<T>::require_intact(const MatrixState* written) const {
    if (is_ruined_) {
        throw Error(Status::invalid_input, "the fallback to native precision failed; factor again");
    }
    if (watch_ && watch_->written) {
        throw Error(Status::invalid_input,
                    "the matrix that held the factors has been overwritten; factor again");
    }
    if (written != nullptr && lender_ && written->overlaps(*lender_)) {
        throw Error(Status::invalid_input, "the result must not overlap the factors");
    }
}

template <class T>
void LuState<T>::require_square(const MatrixState* written) const {
    require_intact(written);
    check_system(LU_.layout(), LU_.layout());
}

template <class T>
void LuState<T>::require_solvable(const MatrixState* written) const {
    require_square(written);
    require_nonsingular(factors_.pivots);
}

template <class T>
void LuState<T>::copy_factors(const MatrixState& to) {
    Operation operation(staged_.context(), signature("copying the factors"));
    const bool there_already = lender_ && lender_->is(to);
    operation.writes("the copy", to).prepare([&] {
        require_intact(there_already ? nullptr : &to);
        require_shape(to, "the copy", staged_.rows(), staged_.cols());
    });
    fall_back("the factors were asked for");
    if (there_already) return;
    operation.run([&] { operation.context().redistributor().copy(staged_.spread(), to.spread()); });
}

#define INSTANTIATE(T) template class LuState<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
