#include "commands/solve/solve_command.hpp"

#include <array>

#include "api/internals.hpp"
#include "cli/values.hpp"
#include "job/factorization.hpp"
#include "solve/multiply.hpp"

namespace lusolve::cli {
namespace {

constexpr std::array<std::pair<std::string_view, Op>, 3> operators{{
    {"n", Op::none},
    {"t", Op::transpose},
    {"c", Op::adjoint},
}};

/// Collective. Without a source, b = op(A) 1, so that x should be all ones.
template <class T>
void read_b(const Task& task, Factorization<T>& A, Matrix<T>& B, Op op) {
    if (task.system.B) return A.read(*task.system.B, B, "reading B");
    DeviceMatrix<T> sums = internals::device_matrix_of(B);
    sum_columns(task.hardware.engine(), internals::device_matrix_of(A.original()), sums, op);
}

class SolveCommand final : public FactoringCommand {
public:
    SolveCommand() : FactoringCommand(Result::solution, "solved") {}

    void declare(Options& options) override {
        FactoringCommand::declare(options);
        options.value("--trans", "LETTER", op_, one_of(operators),
                      "Solve with A (n), its transpose (t) or its conjugate transpose (c)");
        options.flag("--refine", refine_, "Improve X by iteration, and bound its error");
    }

private:
    void compute(const Task& task) override {
        task.report.trans = op_;
        with_scalar(task.system.type, [&]<class T>(T) { solve<T>(task); });
    }

    bool transposes() const override { return op_ != Op::none; }

    std::string_view why_native() const override {
        return refine_ ? "error bounds need native factors" : "";
    }

    template <class T>
    void solve(const Task& task) const {
        const Index nrhs = task.system.nrhs.value_or(0);
        const double b_and_x = 2 * DeviceMatrix<T>::bytes_needed(
                                       task.hardware.layout(task.system.n).with_columns(nrhs));

        Factorization<T> A(task, b_and_x);
        Matrix<T> B = A.new_matrix(nrhs);
        Matrix<T> X = A.new_matrix(nrhs);
        if (refine_) A.insist_on_original("--refine");
        A.read();
        read_b(task, A, B, op_);
        A.keep_original(b_and_x);

        const Lu<T>& lu = A.factor();
        X.copy_from(B);
        A.solve([&] {
            lu.solve(X, op_);
            if (refine_) task.report.error_bounds = lu.refine(A.original(), X, B, op_);
        });
        A.assess();
        A.check(X, B, op_);
        A.write(X, task.system.is_vector);
    }

    Op op_ = Op::none;
    bool refine_ = false;
};

}  // namespace

std::unique_ptr<FactoringCommand> make_solve() {
    return std::make_unique<SolveCommand>();
}

}  // namespace lusolve::cli
