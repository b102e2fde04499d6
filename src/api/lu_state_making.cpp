// The members of LuState that get factors: by elimination, from the caller or from a file.
#include "api/files.hpp"
#include "api/layouts.hpp"
#include "api/lu_state.hpp"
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

#define INSTANTIATE(T)                                                                   \
    template std::unique_ptr<LuState<T>> LuState<T>::factor(const MatrixState&,          \
                                                            const FactorOptions&, bool); \
    template void LuState<T>::refactor(const MatrixState&);                              \
    template std::unique_ptr<LuState<T>> LuState<T>::adopt(                              \
        const MatrixState&, const std::vector<Index>&, const FactorOptions&);            \
    template std::unique_ptr<LuState<T>> LuState<T>::load(                               \
        const SharedContext&, const std::string&, const FactorOptions&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::detail
