#include "commands/bench/contest.hpp"

#include "comm/protocol/gather.hpp"
#include "commands/bench/contender.hpp"
#include "driver/memory_plan.hpp"
#include "solve/residual.hpp"

namespace lusolve::bench {
namespace {

template <class T>
DeviceMatrix<T> right_hand_sides(Contender<T>& contender, const Rules& rules, Index nrhs) {
    DeviceMatrix<T> B(contender.engine(), contender.matrix().layout().with_columns(nrhs), "B");
    generate(contender.engine(), {.seed = rules.generator.seed + 1}, B);
    return B;
}

template <class T>
void fill_matrix(Contender<T>& contender, const Rules& rules) {
    rules.source().fill(contender.engine(), contender.matrix(), {});
}

template <class T>
double time_factor(Contender<T>& contender, const Rules& rules) {
    fill_matrix(contender, rules);
    return contender.time_factor();
}

template <class T>
Checked time_checked_solve(CheckingContender<T>& contender, const Rules& rules) {
    fill_matrix(contender, rules);
    return contender.time_checked_solve(right_hand_sides(contender, rules, rules.nrhs.front()));
}

/// The untimed run, which gives the residuals.
template <class T>
Measurements warm_up(Contender<T>& contender, const Rules& rules) {
    time_factor(contender, rules);
    Measurements measured{.name = contender.name()};
    std::vector<DeviceMatrix<T>> solutions;
    for (const Index nrhs : rules.nrhs) {
        contender.solve(solutions.emplace_back(right_hand_sides(contender, rules, nrhs)));
        measured.solves.push_back({.nrhs = nrhs, .refinement = contender.refinement()});
    }
    fill_matrix(contender, rules);
    for (std::size_t i = 0; i < solutions.size(); ++i) {
        const DeviceMatrix<T>& X = solutions[i];
        const DeviceMatrix<T> B = right_hand_sides(contender, rules, X.cols());
        const Residual residual = measure_residual(contender.engine(), contender.matrix(), X, B);
        if (!residual.acceptable()) {
            throw failure(Status::inaccurate,
                          "{} leaves a backward error of {:.2e}, where the limit is {:.2e}",
                          contender.name(), residual.backward_error, residual.limit());
        }
        measured.solves[i].residual = residual.scaled();
    }
    return measured;
}

template <class T>
void add_run(Contender<T>& contender, const Rules& rules, Measurements& measured) {
    measured.factor.seconds.push_back(time_factor(contender, rules));
    for (Measurements::Solve& solve : measured.solves) {
        DeviceMatrix<T> B = right_hand_sides(contender, rules, solve.nrhs);
        solve.timings.seconds.push_back(timed(contender.engine(), [&] { contender.solve(B); }));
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
                                        DeviceMatrix<T>& A) {
    const int ranks = hardware.engine().team().size();
    if (rules.no_peer) return nullptr;
    if (!hardware.on_gpus()) return best_scalapack<T>(rules, ranks, A.rows());
    if (ranks > 1) return nullptr;
    return make_cusolver(hardware.engine(), A, rules.irs);
}

/// The rate of all ranks together on an update of their own, within the memory of A, kept up for
/// long enough that a GPU settles at its power limit.
template <class T>
double gemm_tflops(Engine& engine, DeviceMatrix<T>& A) {
    constexpr double long_enough = 0.25;
    generate(engine, {}, A);
    return engine.call(Signature("timing GEMM"), [&] {
        const View<T> all = A.local();
        const Index order = std::min(all.rows, all.cols);
        const Range depth{0, std::min<Index>(order / 2, 1024)};
        const Range rest{depth.end, std::min<Index>(order, depth.end + 16384)};
        const auto update = [&](int times) {
            for (int i = 0; i < times; ++i) {
                engine.kernels<T>().subtract_product(engine.queue(Lane::bulk),
                                                     all.block(rest, depth), all.block(depth, rest),
                                                     all.block(rest, rest));
            }
            engine.synchronize();
        };
        Stopwatch clock;
        update(1);
        const int times = static_cast<int>(std::clamp(long_enough / clock.lap(), 1.0, 1000.0));
        update(times);
        const double products = double(times) * double(rest.size() * rest.size() * depth.size());
        const double mine = (is_complex<T> ? 8 : 2) * products / clock.seconds() / 1e12;
        const std::vector<double> rates = all_gather(engine.team(), mine);
        return std::reduce(rates.begin(), rates.end());
    });
}

template <class T>
Result hold_contest_in(const cli::Hardware& hardware, const Rules& rules, Index n) {
    Engine& engine = hardware.engine();
    const Layout layout = hardware.layout(n);
    const int copies = hardware.on_gpus() || rules.no_peer ? 1 : 3;
    double bytes = copies * DeviceMatrix<T>::bytes_needed(layout);
    for (const Index nrhs : rules.nrhs) {
        bytes += 2 * DeviceMatrix<T>::bytes_needed(layout.with_columns(nrhs));
    }
    bytes += MemoryPlan::of<T>(layout, rules.nrhs.front(), engine.device().tuning()).checks;
    hardware.budget().require(bytes, fmt::format("a benchmark of order {}", n));

    DeviceMatrix<T> A(engine, layout, "A");
    const auto ours = make_lusolve(hardware, A, rules.source(), rules.precision, rules.products);
    time_checked_solve(*ours, rules);  // untimed, as is each first run
    Result result{.type = type_of<T>, .n = n, .ours = warm_up(*ours, rules)};
    const auto peer = find_peer(hardware, rules, A);
    if (peer) result.peer = warm_up(*peer, rules);
    for (Index repeat = 0; repeat < rules.repeats; ++repeat) {
        add_run(*ours, rules, result.ours);
        const Checked checked = time_checked_solve(*ours, rules);
        result.ours.checked.seconds.push_back(checked.seconds);
        result.ours.digits = checked.digits;
        result.emulated_share = checked.emulated_share;
        if (result.peer) add_run(*peer, rules, *result.peer);
    }
    result.gemm_tflops = gemm_tflops(engine, A);
    return result;
}

}  // namespace

Result hold_contest(const cli::Hardware& hardware, const Rules& rules, ScalarType type, Index n) {
    return with_scalar(type, [&]<class T>(T) { return hold_contest_in<T>(hardware, rules, n); });
}

}  // namespace lusolve::bench
