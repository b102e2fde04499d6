#include "commands/invert/invert_command.hpp"

#include <algorithm>

#include "api/internals.hpp"
#include "job/factorization.hpp"
#include "solve/multiply.hpp"

namespace lusolve::cli {
namespace {

constexpr Index probe_count = 8;

template <class T>
Dense<T> random_probes(Index n) {
    const Generator generator{.seed = ~std::uint64_t{0}};  // no --seed gives this one to A
    Dense<T> V(n, probe_count);
    for (Index j = 0; j < probe_count; ++j) {
        for (Index i = 0; i < n; ++i) V(i, j) = Real<T>(generator.entry(i, j, n, 0));
    }
    return V;
}

template <class T>
Index strongest_column(const Dense<T>& Y) {
    if (Y.entries.empty()) return 0;
    const auto size = [](T entry) { return std::abs(entry); };
    return (std::ranges::max_element(Y.entries, {}, size) - Y.entries.begin()) / Y.rows;
}

/// Collective. Checks that Y = X V solves A Y = V for a few random vectors V, in O(n^2).
///
/// X's rounding errors go with |X| |v|, so a v for which X v happens to cancel would fail a good X.
/// Twice the probe with the largest image is therefore added to each: then no image is smaller
/// than that one.
template <class T>
void check_inverse(Engine& engine, Factorization<T>& A, const Matrix<T>& X) {
    const Dense<T> probes = random_probes<T>(X.rows());
    const Dense<T> minus_images = engine.call(Signature("probing the inverse"), [&] {
        return minus_product(engine, Dense<T>(X.rows(), probe_count),
                             internals::device_matrix_of(X), probes);
    });
    const Index strongest = strongest_column(minus_images);
    Matrix<T> V = A.new_matrix(probe_count);
    Matrix<T> Y = A.new_matrix(probe_count);
    V.fill([&](Index i, Index j) { return probes(i, j) + T{2} * probes(i, strongest); });
    Y.fill(
        [&](Index i, Index j) { return -minus_images(i, j) - T{2} * minus_images(i, strongest); });
    A.check(Y, V, Op::none);
}

template <class T>
void invert(const Task& task) {
    const Index n = task.system.n;
    Factorization<T> A(task, DeviceMatrix<T>::bytes_needed(task.hardware.layout(n)));
    Matrix<T> X = A.new_matrix(n);
    A.read();
    A.keep_original(0);

    const Lu<T>& lu = A.factor();
    A.solve([&] { lu.invert(X); });
    A.assess();
    if (task.system.has_original()) {
        check_inverse(task.hardware.engine(), A, X);
    } else {
        A.check_finite(X);
    }
    A.write(X, false);
}

class InvertCommand final : public FactoringCommand {
public:
    InvertCommand() : FactoringCommand(Result::inverse, "inverted") {}

private:
    void compute(const Task& task) override {
        with_scalar(task.system.type, [&]<class T>(T) { invert<T>(task); });
    }
};

}  // namespace

std::unique_ptr<FactoringCommand> make_invert() {
    return std::make_unique<InvertCommand>();
}

}  // namespace lusolve::cli
