#include "commands/factor/factor_command.hpp"

#include "job/system_solver.hpp"
#include "solve/multiply.hpp"

namespace lusolve::cli {
namespace {

/// Keeps both the unknowns and the right-hand sides within range, in their own units.
double middle_of(const Scaling& scaling) {
    const auto [least_x, most_x] = range_of(scaling.columns);
    const auto [least_b, most_b] = range_of(reciprocals(scaling.rows));
    return double(std::sqrt(std::min(least_x, least_b) * std::max(most_x, most_b)));
}

/// Collective. Sets B to A times random vectors in the unknowns' own units, and ruins X. The
/// solutions then weigh all columns of the factors alike, where for a random B one column of a
/// nearly singular A could drown them. Without A, B is random in the units of the equations.
template <class T>
void pose_trials(Engine& engine, const SystemSolver<T>& solver, DeviceMatrix<T>& X,
                 DeviceMatrix<T>& B) {
    const Generator random{.seed = ~std::uint64_t{0}};  // no --seed gives it to A
    const std::vector factors(X.cols(), 1 / middle_of(solver.scaling()));
    if (solver.original() == nullptr) {
        generate(engine, random, B);
        return scale(engine, {reciprocals(solver.scaling().rows), factors}, B);
    }
    generate(engine, random, X);
    scale(engine, {solver.scaling().columns, factors}, X);
    engine.call(Signature("posing the trials"), [&] { engine.queue(Lane::lead).zero(B.local()); });
    subtract_product(engine, *solver.original(), X, B);
}

/// Factors pass if they solve a few systems, since whoever uses them may have no A to check with.
template <class T>
void factor_and_try(const Task& task) {
    SystemSolver<T> solver(task, {few_columns, few_columns});
    DeviceMatrix<T> B = solver.new_matrix(few_columns, "B");
    DeviceMatrix<T> X = solver.new_matrix(few_columns, "X");
    solver.read();
    solver.factor();
    pose_trials(task.hardware.engine(), solver, X, B);
    solver.solve(B, X, Op::none);
    solver.write_factors();
    solver.keep_factors();
}

class FactorCommand final : public FactoringCommand {
public:
    FactorCommand() : FactoringCommand(Result::factors, "factored") {}

private:
    void compute(const Task& task) override {
        with_scalar(task.system.type, [&]<class T>(T) { factor_and_try<T>(task); });
    }

    std::string_view why_native() const override {
        return output().empty() ? "" : "saved factors must work without A";
    }
};

}  // namespace

std::unique_ptr<FactoringCommand> make_factor() {
    return std::make_unique<FactorCommand>();
}

}  // namespace lusolve::cli
