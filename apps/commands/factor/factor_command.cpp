#include "commands/factor/factor_command.hpp"

#include "api/internals.hpp"
#include "job/factorization.hpp"
#include "solve/multiply.hpp"

namespace lusolve::cli {
namespace {

constexpr Index trial_count = 4;

/// Collective. Sets B to A times random vectors, and ruins X. The solutions then weigh all columns
/// of the factors alike, where for a random B one column of a nearly singular A could drown them.
template <class T>
void pose_trials(Engine& engine, const Matrix<T>& A, Matrix<T>& X, Matrix<T>& B) {
    DeviceMatrix<T> vectors = internals::device_matrix_of(X);
    DeviceMatrix<T> images = internals::device_matrix_of(B);
    generate(engine, Generator{.seed = ~std::uint64_t{0}}, vectors);  // no --seed gives it to A
    subtract_product(engine, internals::device_matrix_of(A), vectors, images);
}

/// Factors pass if they solve a few systems, since whoever uses them may have no A to check with.
template <class T>
void factor_and_try(const Task& task) {
    const bool has_a = task.system.has_original();
    const double b_and_x = 2 * DeviceMatrix<T>::bytes_needed(
                                   task.hardware.layout(task.system.n).with_columns(trial_count));
    Factorization<T> A(task, b_and_x);
    Matrix<T> B = A.new_matrix(trial_count);
    Matrix<T> X = A.new_matrix(trial_count);
    if (has_a && !task.serving.keep_as.empty()) A.insist_on_original("checking later solves");
    A.read();
    if (has_a) pose_trials(task.hardware.engine(), A.original(), X, B);
    A.keep_original(b_and_x);

    const Lu<T>& lu = A.factor();
    X.copy_from(B);
    A.solve([&] { lu.solve(X); });
    A.assess();
    A.write_factors();  // first, since the check may have to read A over them
    A.check(X, B, Op::none);
    A.keep_factors();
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
