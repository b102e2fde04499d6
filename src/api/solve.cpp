#include "lusolve/solve.hpp"

#include "api/driving.hpp"
#include "api/layouts.hpp"
#include "api/streaming.hpp"

namespace lusolve {

template <class T>
SolveReport solve(const Matrix<T>& A, Matrix<T>& B, Op op, const FactorOptions& options) {
    using namespace detail;
    using Use = Operation::Use;
    const MatrixState& given = state_of(A);
    FactorOptions chosen = options;
    chosen.right_hand_sides = B.cols();
    chosen.safeguards = true;
    Operation operation(given.context(), with_options(signature_for<T>("the checked solve"), chosen)
                                             .with("op", static_cast<char>(op)));
    std::optional<MatrixState> a;
    std::optional<MatrixState> b;
    std::optional<Solver<T>> solver;
    operation.reads("A", given).writes("B", state_of(B)).prepare([&] {
        check_op(op);
        check_options(chosen, given);
        require_shape(given, "A", A.rows(), A.rows());
        require_shape(state_of(B), "B", A.rows(), B.cols());
        const MemoryBudget budget = budget_of(operation.context());
        a = stage_for_checks(operation, given, chosen);
        b = operation.stage(state_of(B), solving_layout(a->layout(), state_of(B)), Use::update,
                            "B");
        if (!operation.engine().computes()) return;
        solver.emplace(operation.engine(), a->on_device<T>(), Custody::keep,
                       relayed(chosen, operation.engine().team()), Caller{}, budget);
    });

    SolveReport report;
    const auto body = [&] {
        factor_and_count(operation.context(), solver.value());
        report = solve_and_report(operation.context(), solver.value(), b.value(), op);
    };
    if (const auto refusal = drive(operation, body, {}, report)) throw Error(*refusal);
    return report;
}

#define INSTANTIATE(T) \
    template SolveReport solve(const Matrix<T>&, Matrix<T>&, Op, const FactorOptions&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
