#include "commands/bench/contender.hpp"
#include "driver/solver.hpp"

namespace lusolve::bench {
namespace {

/// The solver as `lusolve solve` uses it. A fallback counts toward the step that needed it.
template <class T>
class Lusolve final : public CheckingContender<T> {
public:
    Lusolve(const cli::Hardware& hardware, DeviceMatrix<T>& A, cli::Source source,
            FactorOptions options)
        : engine_(hardware.engine()),
          budget_(hardware.budget()),
          A_(A),
          source_(std::move(source)),
          options_(std::move(options)) {}

    std::string name() const override {
        return fmt::format("lusolve ({}, block {})", engine_.grid().shape.text(),
                           A_.layout().rows.block);
    }
    Engine& engine() override { return engine_; }
    DeviceMatrix<T>& matrix() override { return A_; }

    void factor() override { solver_.value().factor(); }
    void solve(DeviceMatrix<T>& B) override { solver_.value().substitute(B, Op::none); }

    double time_factor() override {
        open();
        factor();
        return solver_.value().history().factor_seconds;
    }

    Checked time_checked_solve(const DeviceMatrix<T>& B) override {
        DeviceMatrix<T> X(engine_, B.layout(), "X");
        open();
        Findings findings;
        const double seconds = timed(engine_, [&] {
            factor();
            findings = solver_.value().solve(B, X, Op::none);
        });
        findings.require();
        return Checked{seconds, findings.digits(),
                       solver_.value().figures().emulated_share.value()};
    }

    std::string refinement() const override {
        if (options_.precision == Precision::native) return "";
        const History& history = solver_.value().history();
        if (holds_single(type_of<T>)) return history.fallback.empty() ? "" : "native";
        return fmt::format("{} iterations{}", history.iterations,
                           history.fallback.empty() ? "" : ", then native");
    }

private:
    void open() {
        engine_.call(Signature("freeing the factors"), [&] { solver_.reset(); });
        solver_.emplace(engine_, A_, Custody::spare, options_, Caller{.name = source_.name},
                        budget_, source_.reader<T>(engine_, A_.layout()));
    }

    Engine& engine_;
    MemoryBudget budget_;
    DeviceMatrix<T>& A_;
    cli::Source source_;
    FactorOptions options_;
    std::optional<Solver<T>> solver_;
};

}  // namespace

template <class T>
std::unique_ptr<CheckingContender<T>> make_lusolve(const cli::Hardware& hardware,
                                                   DeviceMatrix<T>& A, const cli::Source& source,
                                                   Precision precision, Products products) {
    return std::make_unique<Lusolve<T>>(
        hardware, A, source,
        FactorOptions{.precision = precision, .allow_ill_conditioned = true, .products = products});
}

#define INSTANTIATE(T)                                           \
    template std::unique_ptr<CheckingContender<T>> make_lusolve( \
        const cli::Hardware&, DeviceMatrix<T>&, const cli::Source&, Precision, Products);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve::bench
