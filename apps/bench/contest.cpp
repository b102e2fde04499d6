#include "bench/contest.hpp"

#include "bench/contender.hpp"
#include "cli/memory_budget.hpp"
#include "cli/timing.hpp"
#include "factor/lu.hpp"
#include "solve/residual.hpp"
#include "solve/solve.hpp"

namespace lusolve::bench {
namespace {

template <class T>
class Lusolve final : public Contender<T> {
public:
    Lusolve(Context& context, Matrix<T>& A)
        : context_(context), A_(A), plan_(context, A.layout()) {}

    std::string name() const override {
        return fmt::format("lusolve ({}, block {})", context_.grid().shape.text(),
                           A_.layout().rows.block);
    }
    Context& context() override { return context_; }
    Matrix<T>& matrix() override { return A_; }
    void factor() override { pivots_ = plan_.factor(A_); }
    void solve(Matrix<T>& B) override { lu_solve(context_, A_, pivots_, B); }

private:
    Context& context_;
    Matrix<T>& A_;
    LuPlan<T> plan_;
    Pivots pivots_;
};

template <class T>
Matrix<T> right_hand_sides(Contender<T>& contender, const Rules& rules, Index nrhs) {
    Matrix<T> B(contender.context(), contender.matrix().layout().with_columns(nrhs), "B");
    generate(contender.context(), {.seed = rules.generator.seed + 1}, B);
    return B;
}

template <class T>
double time_factor(Contender<T>& contender, const Rules& rules) {
    generate(contender.context(), rules.generator, contender.matrix());
    return cli::timed(contender.context().team(), [&] { contender.factor(); });
}

/// The untimed run, which gives the residuals.
template <class T>
Showing warm_up(Contender<T>& contender, const Rules& rules) {
    time_factor(contender, rules);
    std::vector<Matrix<T>> solutions;
    for (const Index nrhs : rules.nrhs) {
        contender.solve(solutions.emplace_back(right_hand_sides(contender, rules, nrhs)));
    }
    generate(contender.context(), rules.generator, contender.matrix());
    Showing showing{.name = contender.name()};
    for (const Matrix<T>& X : solutions) {
        Matrix<T> B = right_hand_sides(contender, rules, X.cols());
        const Residual residual = measure_residual(contender.context(), contender.matrix(), X, B);
        require_accurate(residual);
        showing.solves.push_back({.nrhs = X.cols(), .residual = residual.scaled});
    }
    return showing;
}

template <class T>
void add_run(Contender<T>& contender, const Rules& rules, Showing& showing) {
    showing.factor.seconds.push_back(time_factor(contender, rules));
    for (Showing::Solve& solve : showing.solves) {
        Matrix<T> B = right_hand_sides(contender, rules, solve.nrhs);
        solve.timings.seconds.push_back(
            cli::timed(contender.context().team(), [&] { contender.solve(B); }));
    }
}

/// Tries each grid with each of the usual block sizes, once.
template <class T>
std::unique_ptr<Contender<T>> best_scalapack(const Rules& rules, int ranks, Index n) {
    std::unique_ptr<Contender<T>> best;
    double best_seconds = 0;
    for (int rows = 1; rows <= ranks; ++rows) {
        if (ranks % rows != 0) continue;
        for (const Index block : {32, 64, 128, 256}) {
            auto candidate = make_scalapack<T>({rows, ranks / rows}, n, block);
            if (!candidate) return nullptr;
            const double seconds = time_factor(*candidate, rules);
            if (best && seconds >= best_seconds) continue;
            best = std::move(candidate);
            best_seconds = seconds;
        }
    }
    return best;
}

template <class T>
std::unique_ptr<Contender<T>> find_peer(const cli::Hardware& hardware, const Rules& rules,
                                        Matrix<T>& A) {
    const int ranks = hardware.context().team().size();
    if (rules.no_peer) return nullptr;
    if (!hardware.on_gpus()) return best_scalapack<T>(rules, ranks, A.rows());
    return ranks == 1 ? make_cusolver(hardware.context(), A) : nullptr;
}

/// The rate of all ranks together on an update of their own, within the memory of A, kept up for
/// long enough that a GPU settles at its power limit.
template <class T>
double gemm_tflops(Context& context, Matrix<T>& A) {
    constexpr double long_enough = 0.25;
    generate(context, {}, A);
    return context.call(Signature("timing GEMM"), [&] {
        const View<T> all = A.local();
        const Index order = std::min(all.rows, all.cols);
        const Range depth{0, std::min<Index>(order / 2, 1024)};
        const Range rest{depth.end, std::min<Index>(order, depth.end + 16384)};
        const auto update = [&](int times) {
            for (int i = 0; i < times; ++i) {
                context.kernels<T>().subtract_product(
                    context.queue(Lane::bulk), all.block(rest, depth), all.block(depth, rest),
                    all.block(rest, rest));
            }
            context.synchronize();
        };
        Stopwatch clock;
        update(1);
        const int times = static_cast<int>(std::clamp(long_enough / clock.lap(), 1.0, 1000.0));
        update(times);
        const double products = double(times) * double(rest.size() * rest.size() * depth.size());
        const double mine = (is_complex<T> ? 8 : 2) * products / clock.seconds() / 1e12;
        const std::vector<double> rates = all_gather(context.team(), mine);
        return std::reduce(rates.begin(), rates.end());
    });
}

template <class T>
Result hold_contest_in(const cli::Hardware& hardware, const Rules& rules, Index n) {
    Context& context = hardware.context();
    const Layout layout = hardware.layout(n);
    const int copies = hardware.on_gpus() || rules.no_peer ? 1 : 3;
    double bytes = copies * Matrix<T>::bytes_needed(layout);
    for (const Index nrhs : rules.nrhs) {
        bytes += 2 * Matrix<T>::bytes_needed(layout.with_columns(nrhs));
    }
    cli::MemoryBudget(hardware).require(bytes, fmt::format("a benchmark of order {}", n));

    Matrix<T> A(context, layout, "A");
    Lusolve<T> ours(context, A);
    Result result{.type = type_of<T>, .n = n, .ours = warm_up(ours, rules)};
    const auto peer = find_peer(hardware, rules, A);
    if (peer) result.peer = warm_up(*peer, rules);
    for (Index repeat = 0; repeat < rules.repeats; ++repeat) {
        add_run(ours, rules, result.ours);
        if (result.peer) add_run(*peer, rules, *result.peer);
    }
    result.gemm_tflops = gemm_tflops(context, A);
    return result;
}

}  // namespace

Result hold_contest(const cli::Hardware& hardware, const Rules& rules, ScalarType type, Index n) {
    return with_scalar(type, [&]<class T>(T) { return hold_contest_in<T>(hardware, rules, n); });
}

}  // namespace lusolve::bench
