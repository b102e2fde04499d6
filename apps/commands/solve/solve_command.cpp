#include "commands/solve/solve_command.hpp"

#include "cli/values.hpp"
#include "driver/timing.hpp"
#include "job/system_solver.hpp"
#include "solve/multiply.hpp"

namespace lusolve::cli {
namespace {

class SolveCommand final : public FactoringCommand {
public:
    SolveCommand() : FactoringCommand(Result::solution, "solved") {}

    void declare(Options& options) override {
        FactoringCommand::declare(options);
        options.value("--trans", "LETTER", op_, one_of(operators),
                      "Solve with A (n), its transpose (t) or its conjugate transpose (c or h)");
        options.flag("--refine", refine_,
                     "Refine X to its last digit, and report each column's error");
    }

private:
    void compute(const Task& task) override {
        task.report.trans = op_;
        with_scalar(task.system.type, [&]<class T>(T) { solve<T>(task); });
    }

    bool to_last_digit() const override { return refine_; }
    bool transposes() const override { return op_ != Op::none; }

    template <class T>
    void solve(const Task& task) const {
        const System& system = task.system;
        if (refine_ && !system.has_original()) {
            throw Error(Status::invalid_input,
                        "--refine needs A beside its factors; give --matrix");
        }
        const Index nrhs = system.nrhs.value_or(0);
        SystemSolver<T> solver(task, {nrhs, nrhs});
        DeviceMatrix<T> B = solver.new_matrix(nrhs, "B");
        DeviceMatrix<T> X = solver.new_matrix(nrhs, "X");
        solver.read();
        if (system.B) {
            solver.read(*system.B, B);
        } else {  // so that x is all ones
            Engine& engine = task.hardware.engine();
            task.report.seconds.read +=
                timed(engine, [&] { sum_columns(engine, *solver.original(), B, op_); });
        }
        solver.factor();
        const Findings findings = solver.solve(B, X, op_);
        if (refine_) task.report.error_bounds = findings.bounds;
        solver.write(X, system.is_vector);
    }

    Op op_ = Op::none;
    bool refine_ = false;
};

}  // namespace

std::unique_ptr<FactoringCommand> make_solve() {
    return std::make_unique<SolveCommand>();
}

}  // namespace lusolve::cli
