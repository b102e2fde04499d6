#include "commands/invert/invert_command.hpp"

#include "job/system_solver.hpp"

namespace lusolve::cli {
namespace {

template <class T>
void write_inverse(const Task& task) {
    SystemSolver<T> solver(task, {task.system.n});
    DeviceMatrix<T> X = solver.new_matrix(task.system.n, "the inverse");
    solver.read();
    solver.factor();
    solver.invert(X);
    solver.write(X, false);
}

class InvertCommand final : public FactoringCommand {
public:
    InvertCommand() : FactoringCommand(Result::inverse, "inverted") {}

private:
    void compute(const Task& task) override {
        with_scalar(task.system.type, [&]<class T>(T) { write_inverse<T>(task); });
    }
};

}  // namespace

std::unique_ptr<FactoringCommand> make_invert() {
    return std::make_unique<InvertCommand>();
}

}  // namespace lusolve::cli
