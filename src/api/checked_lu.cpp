#include "lusolve/checked_lu.hpp"

#include "api/driving.hpp"
#include "api/layouts.hpp"
#include "api/streaming.hpp"

namespace lusolve {

template <class T>
struct CheckedLu<T>::State {
    explicit State(detail::MatrixState staged) : A(std::move(staged)) {}
    State(const State&) = delete;
    State& operator=(const State&) = delete;
    ~State() {
        const CurrentGpuKeeper keeper(A.context()->gpu());
        solver.reset();
    }

    detail::MatrixState A;
    std::optional<Solver<T>> solver;  ///< On the ranks that compute.
    Index serial = 0;
};

template <class T>
CheckedLu<T>::CheckedLu(const Matrix<T>& A, const FactorOptions& options) {
    using namespace detail;
    const MatrixState& given = state_of(A);
    FactorOptions chosen = options;
    chosen.safeguards = true;
    Operation operation(given.context(),
                        with_options(signature_for<T>("the checked factorization"), chosen));
    operation.reads("A", given).prepare([&] {
        check_options(chosen, given);
        require_shape(given, "A", A.rows(), A.rows());
        const MemoryBudget budget = budget_of(operation.context());
        state_ = std::make_unique<State>(stage_for_checks(operation, given, chosen));
        if (!operation.engine().computes()) return;
        state_->solver.emplace(operation.engine(), state_->A.template on_device<T>(), Custody::keep,
                               relayed(chosen, operation.engine().team()), Caller{}, budget);
    });
    const auto factor = [&] {
        factor_and_count(operation.context(), state_->solver.value());
        state_->solver.value().options.progress = nullptr;  // it may end with this call
    };
    if (const auto refusal = drive(operation, factor, {})) throw Error(*refusal);
    state_->serial = ++operation.context().factorizations;
}

template <class T>
CheckedLu<T>::CheckedLu(CheckedLu&& other) noexcept = default;

template <class T>
CheckedLu<T>& CheckedLu<T>::operator=(CheckedLu&& other) noexcept = default;

template <class T>
CheckedLu<T>::~CheckedLu() = default;

template <class T>
SolveReport CheckedLu<T>::solve(Matrix<T>& B, Op op) const {
    using namespace detail;
    State& state = *Access::state(*this);
    Operation operation(state.A.context(),
                        signature_for<T>("the checked solve")
                            .with("the number of the factorization", state.serial)
                            .with("op", static_cast<char>(op)));
    std::optional<MatrixState> b;
    operation.uses(state.A);
    operation.writes("B", state_of(B)).prepare([&] {
        check_op(op);
        if (state.solver) state.solver->require_whole();
        require_shape(state_of(B), "B", state.A.rows(), B.cols());
        b = operation.stage(state_of(B), solving_layout(state.A.layout(), state_of(B)),
                            Operation::Use::update, "B");
    });

    SolveReport report;
    const auto body = [&] {
        report = solve_and_report(operation.context(), state.solver.value(), b.value(), op);
    };
    std::optional<Error> refusal;
    try {
        refusal = drive(operation, body, {}, report);
    } catch (const Error&) {
        if (state.solver) state.solver->forget_estimates();
        throw;
    }
    if (refusal) throw Error(*refusal);
    return report;
}

#define INSTANTIATE(T) template class CheckedLu<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
