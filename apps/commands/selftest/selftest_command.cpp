#include "commands/selftest/selftest_command.hpp"

#include "cli/values.hpp"
#include "comm/defaults.hpp"
#include "comm/protocol/gather.hpp"
#include "commands/info/info_command.hpp"
#include "commands/plan/this_machine.hpp"
#include "driver/solver.hpp"
#include "driver/timing.hpp"
#include "plan/projection.hpp"

namespace lusolve::cli {
namespace {

constexpr std::string_view staged_cause = "the staged failure";

struct Solved {
    double seconds;
    int digits;
    double residual;
    double emulated_share;
};

/// A default solve of a random system.
template <class T>
Solved solve_random(const Hardware& hardware, Index n, std::function<void(double)> progress = {}) {
    Engine& engine = hardware.engine();
    const MemoryBudget budget = hardware.budget();
    const Layout layout = hardware.layout(n);
    budget.require(2 * DeviceMatrix<T>::bytes_needed(layout), fmt::format("a test of order {}", n));
    DeviceMatrix<T> A(engine, layout, "A");
    DeviceMatrix<T> X(engine, layout.with_columns(1), "X");
    generate(engine, {}, A);
    generate(engine, {.seed = 1}, X);
    Solver<T> solver(engine, A, Custody::keep, {.progress = std::move(progress)}, {}, budget);
    solver.factor();
    const Findings findings = solver.solve(X, Op::none);
    findings.require();
    return {solver.history().factor_seconds, findings.digits(), findings.residual.value().scaled(),
            solver.figures().emulated_share.value()};
}

std::string speed_text(std::optional<double> bytes_per_second) {
    return bytes_per_second ? fmt::format("{:.3g} GB/s", *bytes_per_second / 1e9) : "none";
}

class SelftestCommand final : public Command {
public:
    void declare(Options& options) override {
        options.value("-n", "N", n_, read_positive, "The order of its systems (from the devices)");
        hardware_.declare(options);
    }

    /// Each line is printed as soon as it is known, so that a failure shows how far it got.
    void run(Session& session) override {
        session_ = &session;
        describe_launch(session);
        std::optional<Hardware> hardware(std::in_place, session, hardware_);
        const Index n = n_.value_or(default_order(*hardware));
        const plan::Job job{n, ScalarType::d, hardware->engine().grid().shape,
                            hardware->layout(n).rows.block};
        say("setting",
            fmt::format("{}, a {} grid, n = {}, blocks of {}", session.report().backend.value(),
                        job.grid.text(), n, job.block));

        const plan::MeasuredLinks links = check_links(*hardware);
        const Solved first = check_solve<double>(*hardware, n);
        check_solve<std::complex<double>>(*hardware, n);
        check_failure(*hardware, n);
        const Solved again = check_solve<double>(*hardware, n);
        if (again.emulated_share == first.emulated_share && again.residual != first.residual) {
            throw Error(Status::inaccurate,
                        "the same system gave another solution the second time");
        }

        if (hardware->on_gpus()) {
            const plan::Machine machine = measure_machine(*hardware, {job.type}, links);
            hardware.reset();
            session.close_unused_engines();
            compare_with_plan(machine, job, again.seconds);
        }
        session.report().message = "passed the self-test";
        say("selftest", "passed");
    }

private:
    void say(std::string_view name, std::string_view text) {
        session_->print(fmt::format("{:<13} {}\n", name, text));
    }

    /// About 2 GiB of doubles on each GPU. Ranks that share one take turns, and get far less.
    static Index default_order(const Hardware& hardware) {
        const double root = std::sqrt(hardware.engine().team().size());
        if (!hardware.on_gpus()) return std::min(Index(500 * root), Index{8000});
        if (hardware.placement().shares_a_gpu()) return 4096;
        return std::min(round_up(Index(16384 * root), 1024), Index{131072});
    }

    plan::MeasuredLinks check_links(const Hardware& hardware) {
        const auto links =
            plan::measure_links(hardware.engine(), (hardware.on_gpus() ? 64 : 8) * MiB);
        say("links", links.latency
                         ? fmt::format("within a host {}, between hosts {}, latency {:.0f} us",
                                       speed_text(links.within_host),
                                       speed_text(links.between_hosts), *links.latency * 1e6)
                         : "none");
        return links;
    }

    template <class T>
    Solved check_solve(const Hardware& hardware, Index n) {
        const Solved solved = solve_random<T>(hardware, n);
        say(fmt::format("solve {}", letter_of(type_of<T>)),
            fmt::format(
                "{} digits, residual {:.2e}; factor {:.3f} s ({:.3g} TFLOP/s, {:.0f}% emulated)",
                solved.digits, solved.residual, solved.seconds,
                lu_tflops(n, type_of<T>, solved.seconds), 100 * solved.emulated_share));
        return solved;
    }

    /// The last rank fails in the middle of a factorization, with the others' transfers under way.
    void check_failure(const Hardware& hardware, Index n) {
        Team& team = session_->team();
        Stopwatch since_failing;
        const auto fail_halfway = [&](double done) {
            if (done < 0.5 || team.rank() != team.size() - 1) return;
            since_failing.lap();
            throw Error(Status::resource, std::string(staged_cause));
        };
        try {
            solve_random<double>(hardware, n, fail_halfway);
        } catch (const Error& error) {
            if (!std::string_view(error.what()).ends_with(staged_cause)) throw;
            const auto seconds = team.call(Signature("ending the staged failure"), [&] {
                return all_gather(team, since_failing.seconds());
            });
            return say("failure",
                       fmt::format("staged on rank {}; all ranks had stopped {:.2f} s later",
                                   team.size() - 1, seconds.back()));
        }
        throw Error(Status::inaccurate, "a staged failure went unnoticed");
    }

    void compare_with_plan(const plan::Machine& machine, const plan::Job& job, double seconds) {
        const auto projection = plan::project(session_->team(), machine, job);
        if (!projection) return say("plan", "this job has too many steps to rehearse");
        say("plan",
            fmt::format("d took {:.3f} s; {:.3f} s are projected from these cards and links",
                        seconds, projection->course.seconds));
    }

    std::optional<Index> n_;
    HardwareOptions hardware_;
    Session* session_ = nullptr;
};

}  // namespace

std::unique_ptr<Command> make_selftest() {
    return std::make_unique<SelftestCommand>();
}

}  // namespace lusolve::cli
