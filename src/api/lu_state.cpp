#include "api/lu_state.hpp"

#include "api/files.hpp"
#include "api/layouts.hpp"
#include "api/pivot_lists.hpp"
#include "api/streaming.hpp"

namespace lusolve::detail {
namespace {

/// Factors alone refuse only what may have no right digit.
const Caller without_a{.tolerance = 0.5};

/// For bodies on all ranks. Only mixed precision has another method to turn to.
MemoryBudget budget_for(const FactorOptions& options, const ContextState& context) {
    const bool is_limited = options.precision == Precision::mixed || context.memory_limit;
    return is_limited ? budget_of(context) : unlimited_budget_of(context);
}

}  // namespace

template <class T>
LuState<T>::~LuState() {
    const CurrentGpuKeeper keeper(staged_.context()->gpu());
    solver_.reset();
    lists_.reset();
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::factor(const MatrixState& A, const FactorOptions& options,
                                               bool in_place) {
    Operation operation(
        A.context(),
        with_options(signature_for<T>("the factorization").with("in_place", in_place), options));
    std::unique_ptr<LuState> state;
    (in_place ? operation.writes("A", A) : operation.reads("A", A)).prepare([&] {
        check_options(options, A);
        const MemoryBudget budget = budget_for(options, *A.context());
        const Layout layout = factoring_layout(A, options.block, in_place);
        state = std::make_unique<LuState>(
            stage_or_stream(operation, A, layout, in_place ? Use::update : Use::consume,
                            "the factors", {.block = options.block}),
            options);
        if (in_place) state->home_ = A;
        state->open(relayed(options, operation.engine().team()), budget, false);
    });
    state->factor_staged(operation);
    if (state->solver_) state->solver_->options.progress = nullptr;
    state->lists_.reset();
    return state;
}

template <class T>
void LuState<T>::open(const FactorOptions& options, const MemoryBudget& budget,
                      bool keeps_workspace) {
    Engine& engine = staged_.context()->engine();
    if (!engine.computes()) return;
    Solver<T>& solver = solver_.emplace(engine, staged_.on_device<T>(), Custody::overwrite, options,
                                        without_a, budget);
    solver.caller.keeps_workspace = keeps_workspace && !solver.is_streamed();
    if (solver.precision() != Precision::native) return;
    lists_ = engine.memory().allocate<std::byte>(solver.bytes_for_lists(), "a reserve");
}

template <class T>
void LuState<T>::factor_staged(Operation& operation) {
    const Index bytes = lists_.get_deleter().bytes;
    const Memory::Reserve reserve(operation.engine().memory(),
                                  std::span(lists_.get(), lists_ ? bytes : 0));
    const auto factor = [&](Solver<T>& solver) { factor_and_count(operation.context(), solver); };
    if (const auto refusal = change(operation, factor)) throw Error(*refusal);
    begin_use();
}

template <class T>
void LuState<T>::refactor(const MatrixState& A) {
    Operation operation(staged_.context(), signature("factoring again"));
    const bool is_at_home = home_ && home_->is(A);
    if (!is_at_home) operation.reads("A", A);
    if (home_) operation.writes("the matrix that was factored in place", *home_);
    operation.prepare([&] {
        if (is_adopted_) {
            throw Error(Status::invalid_input,
                        "adopted factors lie in a matrix that may only be read; factor A anew");
        }
        check_options(options_, staged_);
        require_shape(A, "A", staged_.rows(), staged_.cols());
    });

    has_factors_ = false;
    try {
        operation.prepare([&] {
            if (solver_ && solver_->caller.keeps_workspace) return solver_->restart();
            solver_.reset();
            lists_.reset();
            open(options_, budget_for(options_, operation.context()),
                 options_.precision == Precision::native);
        });
    } catch (const Error&) {
        solver_.reset();  // which some ranks may have made
        throw;
    }
    const bool needs_no_copy = home_ && staged_.shares_storage_with(*home_);
    operation.uses(staged_);
    if (!is_at_home || !needs_no_copy) operation.move_in(A, staged_);
    if (home_ && !needs_no_copy) operation.move_out(staged_, *home_);
    factor_staged(operation);
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::adopt(const MatrixState& factors,
                                              const std::vector<Index>& pivots,
                                              const FactorOptions& options) {
    Operation operation(factors.context(),
                        with_options(signature_for<T>("adopting factors"), options));
    std::unique_ptr<LuState> state;
    FactorDetails details;
    operation.reads("the factors", factors).prepare([&] {
        const Layout layout = factoring_layout(factors, 0, true);
        state = std::make_unique<LuState>(
            stage_or_stream(operation, factors, layout, Use::read, "the factors", {.block = 0}),
            options);
        state->home_ = factors;
        state->is_adopted_ = true;
        details.pivots =
            merge_pivots(operation.engine().team(), pivots, factors.rows(), factors.cols());
    });
    state->take_staged(operation, details);
    return state;
}

template <class T>
std::unique_ptr<LuState<T>> LuState<T>::load(const std::shared_ptr<ContextState>& context,
                                             const std::string& path,
                                             const FactorOptions& options) {
    Operation operation(context, with_options(signature_for<T>("loading factors"), options));
    operation.prepare();
    const SavedFactors saved = load_factors(context, type_of<T>, path, options.block);
    auto state = std::make_unique<LuState>(saved.entries, options);
    state->take_staged(operation, saved.details);
    return state;
}

template <class T>
void LuState<T>::take_staged(Operation& operation, const FactorDetails& details) {
    const auto take = [&] {
        const Solver<T>& solver =
            solver_.emplace(operation.engine(), staged_.on_device<T>(), details, options_,
                            without_a, unlimited_budget_of(operation.context()));
        summary_ = {.info = solver.pivots().info,
                    .precision = details.precision,
                    .has_plain_factors = solver.has_plain_factors()};
    };
    operation.compute(take, summary_);
    if (summary_.has_plain_factors) pivots_ = details.pivots;
    begin_use();
}

template <class T>
void LuState<T>::save(const std::string& path) {
    Operation operation(staged_.context(), signature("saving the factors").with("the path", path));
    operation.prepare([&] { require_square(); });
    if (summary_.precision == Precision::mixed) {
        use(operation,
            [](Solver<T>& solver) { solver.unscale("saved factors must work without A"); });
    }
    save_factors({staged_, solver_ ? solver_->details() : FactorDetails{}}, path);
}

template <class T>
template <class... Results>
std::optional<Error> LuState<T>::change(Operation& operation,
                                        const std::function<void(Solver<T>&)>& body,
                                        Results&... results) {
    std::vector<char> reason;
    Summary summary;
    std::vector<Index> pivots;
    const auto summarize = [&] {
        Solver<T>& solver = solver_.value();
        if (!solver.is_whole()) return;  // the pre-check has refused A
        if (home_ && solver.precision() == Precision::native) solver.unscale("");
        const History& history = solver.history();
        summary = {solver.pivots().info, history.factor_seconds, solver.precision(),
                   history.iterations, solver.has_plain_factors()};
        if (summary.has_plain_factors) pivots = solver.pivots().rows;
        reason.assign(history.fallback.begin(), history.fallback.end());
    };
    std::optional<Error> refusal = drive(
        operation, [&] { body(solver_.value()); }, summarize, summary, pivots, reason, results...);
    summary_ = summary;
    pivots_ = std::move(pivots);
    fallback_.assign(reason.begin(), reason.end());
    return refusal;
}

template <class T>
template <class... Results>
void LuState<T>::use(Operation& operation, const std::function<void(Solver<T>&)>& body,
                     Results&... results) {
    const auto counted = [&](Solver<T>& solver) {
        const Tally tally(operation.context(), solver.history(), &Figures::solve_traffic);
        body(solver);
    };
    operation.uses(staged_);
    std::optional<Error> refusal;
    try {
        if (summary_.precision == Precision::native) {
            refusal = drive(
                operation, [&] { counted(solver_.value()); }, {}, results...);
        } else {
            refusal = change(operation, counted, results...);
            if (summary_.precision == Precision::native) send_home();
        }
    } catch (const Error&) {
        if (solver_) solver_->forget_estimates();
        throw;
    }
    if (refusal) throw Error(*refusal);
}

template <class T>
void LuState<T>::send_home() {
    if (!home_ || watch_->written) return;  // the inverse has gone there
    Operation operation(staged_.context(), signature("the fallback to native precision"));
    operation.writes("A", *home_).run([&] {
        if (staged_.shares_storage_with(*home_)) return;
        operation.context().redistributor().copy(staged_.spread(), home_->spread());
    });
    watch_ = home_->watch();
}

template <class T>
void LuState<T>::begin_use() {
    has_factors_ = true;
    serial_ = ++staged_.context()->factorizations;
    if (home_) watch_ = home_->watch();
}

template <class T>
Signature LuState<T>::signature(std::string_view call) const {
    return signature_for<T>(call).with("the number of the factorization", serial_);
}

template <class T>
bool LuState<T>::is_home(const MatrixState& matrix) const {
    return home_ && (matrix.overlaps(*home_) || matrix.begins_with(*home_));
}

template <class T>
void LuState<T>::require_intact(const MatrixState* written) const {
    if (!has_factors_) {
        throw Error(Status::invalid_input, "the last factorization has failed; factor again");
    }
    if (solver_) solver_->require_whole();
    if (watch_ && watch_->written) {
        throw Error(Status::invalid_input,
                    "the matrix that held the factors has been overwritten; factor again");
    }
    if (written != nullptr && is_home(*written)) {
        throw Error(Status::invalid_input, "the result must not overlap the factors");
    }
}

template <class T>
void LuState<T>::require_square(const MatrixState* written) const {
    require_intact(written);
    check_system(staged_.layout(), staged_.layout());
}

template <class T>
void LuState<T>::require_solvable(const MatrixState* written) const {
    require_square(written);
    if (solver_) require_nonsingular(solver_->pivots());
}

template <class T>
void LuState<T>::copy_factors(const MatrixState& to) {
    Operation operation(staged_.context(), signature("copying the factors"));
    const bool there_already = home_ && home_->is(to);
    (there_already ? operation.reads("the copy", to) : operation.writes("the copy", to))
        .prepare([&] {
            require_intact(there_already ? nullptr : &to);
            require_shape(to, "the copy", staged_.rows(), staged_.cols());
        });
    use(operation, [](Solver<T>& solver) { solver.unscale("the factors were asked for"); });
    if (!summary_.has_plain_factors) {
        throw Error(Status::invalid_input,
                    "the factors of A itself are beyond the range of its type, since its rows or "
                    "columns differ so in size; scale A first, or solve with this object");
    }
    if (there_already) return;
    operation.run([&] { operation.context().redistributor().copy(staged_.spread(), to.spread()); });
}

template <class T>
void LuState<T>::solve(const MatrixState& B, Op op) {
    Operation operation(staged_.context(),
                        signature("the solve").with("op", static_cast<char>(op)));
    std::optional<MatrixState> staged;
    operation.writes("B", B).prepare([&] {
        check_op(op);
        require_solvable(&B);
        require_shape(B, "B", order(), B.cols());
        staged = operation.stage(B, solving_layout(staged_.layout(), B), Use::update, "B");
    });
    use(operation, [&](Solver<T>& solver) {
        DeviceMatrix<T> X = staged.value().on_device<T>();
        solver.solve(X, op).require();
    });
}

template <class T>
std::vector<ErrorBounds> LuState<T>::refine(const MatrixState& A, const MatrixState& X,
                                            const MatrixState& B, Op op) {
    Operation operation(staged_.context(),
                        signature("the refinement").with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> x;
    std::optional<MatrixState> b;
    operation.reads("A", A).writes("X", X).reads("B", B).prepare([&] {
        check_op(op);
        require_solvable(&X);
        if (is_home(A) || is_home(B)) {
            throw failure(Status::invalid_input,
                          "{} holds the factors, but refinement needs the original",
                          is_home(A) ? "A" : "B");
        }
        require_shape(A, "A", order(), order());
        require_shape(X, "X", order(), X.cols());
        require_shape(B, "B", order(), X.cols());
        a = stage_or_stream(operation, A, staged_.layout(), Use::read, "A",
                            {Purpose::checks, X.cols()});
        x = operation.stage(X, solving_layout(staged_.layout(), X), Use::update, "X");
        b = operation.stage(B, x->layout(), Use::read, "B");
    });
    std::vector<ErrorBounds> bounds;
    const auto improve = [&](Solver<T>& solver) {
        DeviceMatrix<T> solution = x.value().on_device<T>();
        bounds = solver.refine(a.value().on_device<T>(), b.value().on_device<T>(), solution, op);
    };
    use(operation, improve, bounds);
    return bounds;
}

template <class T>
void LuState<T>::invert(const MatrixState& X) {
    Operation operation(staged_.context(), signature("the inverse"));
    std::optional<MatrixState> staged;
    operation.writes("the inverse", X).prepare([&] {
        require_solvable();
        require_shape(X, "the inverse", order(), order());
        const bool is_in_the_way =
            home_ && staged_.shares_storage_with(*home_) && X.may_overlap(*home_);
        staged = is_in_the_way
                     ? operation.stage_copy(X, staged_.layout(), Use::write, "the inverse")
                     : operation.stage(X, staged_.layout(), Use::write, "the inverse");
    });
    use(operation, [&](Solver<T>& solver) {
        DeviceMatrix<T> inverse = staged.value().on_device<T>();
        solver.invert(inverse).require();
    });
}

template <class T>
double LuState<T>::rcond(std::optional<double> one_norm) {
    Operation operation(
        staged_.context(),
        signature("the condition estimate")
            .with("the norm", one_norm ? fmt::format("{}", *one_norm) : "not given"));
    operation.prepare([&] {
        require_square();
        if (one_norm && *one_norm < 0) {
            throw failure(Status::invalid_input, "a norm cannot be {}", *one_norm);
        }
    });
    double estimate = 0;
    use(
        operation, [&](Solver<T>& solver) { estimate = solver.rcond(one_norm); }, estimate);
    return estimate;
}

template <class T>
double LuState<T>::pivot_growth() {
    Operation operation(staged_.context(), signature("the pivot growth"));
    operation.prepare([&] {
        require_intact();
        if (solver_ && !solver_->figures().growth) {
            throw Error(Status::invalid_input, "A was not measured; factor it with measure_norm");
        }
    });
    double growth = 0;
    use(
        operation, [&](Solver<T>& solver) { growth = solver.figures().growth.value(); }, growth);
    return growth;
}

template <class T>
LogDeterminant LuState<T>::log_determinant() {
    Operation operation(staged_.context(), signature("the determinant"));
    operation.prepare([&] {
        require_square();
        if (summary_.precision == Precision::mixed) {
            throw Error(Status::invalid_input,
                        "mixed factors are too rough for a determinant; use native precision");
        }
    });
    LogDeterminant determinant;
    use(
        operation, [&](Solver<T>& solver) { determinant = solver.log_determinant().value(); },
        determinant);
    return determinant;
}

#define INSTANTIATE(T) template class LuState<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
