#pragma once

#include <optional>

#include "api/operation.hpp"
#include "driver/solver.hpp"
#include "lusolve/solve.hpp"

/// What the functions that use a Solver share.
namespace lusolve::detail {

/// Adds the options, which must be the same on all ranks.
Signature with_options(Signature signature, const FactorOptions& options);

/// Throws `invalid_input` unless they suit A.
void check_options(const FactorOptions& options, const MatrixState& A);

/// The options for a Solver, which tells `progress` from a body.
FactorOptions relayed(FactorOptions options, Team& team);

/// For bodies on all ranks, before any matrix is staged.
MemoryBudget budget_of(const ContextState& context);

/// Local, for a solver that has no method to turn to.
MemoryBudget unlimited_budget_of(const ContextState& context);

/// For bodies on the ranks that compute. Adds to the context's figures what a solver does while
/// this lives.
class Tally {
public:
    Tally(ContextState& context, const History& history, Figures::Traffic Figures::*account)
        : context_(context), history_(history), traffic_(context.figures.*account) {}
    Tally(const Tally&) = delete;
    Tally& operator=(const Tally&) = delete;
    ~Tally();

private:
    ContextState& context_;
    const History& history_;
    Figures::Traffic& traffic_;
    double factor_seconds_ = history_.factor_seconds;
    double condition_seconds_ = history_.condition_seconds;
    double solve_seconds_ = history_.solve_seconds;
    Volume volume_ = context_.engine().volume();
    Stopwatch clock_;
};

/// Collective. Factors, and counts that.
template <class T>
void factor_and_count(ContextState& context, Solver<T>& solver) {
    const Tally tally(context, solver.history(), &Figures::factor_traffic);
    solver.factor();
}

/// Collective. Overwrites the staged B with its checked solution, and counts that.
template <class T>
SolveReport solve_and_report(ContextState& context, Solver<T>& solver, const MatrixState& B,
                             Op op) {
    const Tally tally(context, solver.history(), &Figures::solve_traffic);
    DeviceMatrix<T> X = B.on_device<T>();
    const Findings findings = solver.solve(X, op);
    findings.require();
    return {.digits = findings.digits(),
            .forward_error = findings.error,
            .backward_error = findings.backward_error(),
            .residual = findings.residual.value().scaled(),
            .rcond = solver.rcond(),
            .pivot_growth = solver.figures().growth.value(),
            .steps = findings.steps(),
            .precision = solver.precision(),
            .emulated_share = solver.figures().emulated_share.value()};
}

/// Collective. `Operation::compute`, for a body that ends in a solver's refusal on all computing
/// ranks or on none. The refusal is returned on all ranks, after `finish` has set the `results`.
template <class... Results>
std::optional<Error> drive(Operation& operation, const std::function<void()>& body,
                           const std::function<void()>& finish, Results&... results) {
    Status status = Status::ok;
    std::vector<char> message;
    const auto catching = [&] {
        try {
            body();
        } catch (const Error& error) {
            status = error.status();
            if (status != Status::singular && status != Status::inaccurate &&
                status != Status::ill_conditioned) {
                throw;
            }
            const std::string_view text = error.what();
            message.assign(text.begin(), text.end());
        }
        if (finish) finish();
    };
    operation.compute(catching, status, message, results...);
    if (status == Status::ok) return std::nullopt;
    return Error(status, {message.begin(), message.end()});
}

}  // namespace lusolve::detail
