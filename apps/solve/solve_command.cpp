#include "solve/solve_command.hpp"

#include "solve/solver.hpp"

namespace lusolve::cli {
namespace {

/// From the report of a solve that succeeded.
std::string summary(const Report& report, const System& system,
                    const std::filesystem::path& output) {
    const Report::Seconds& seconds = report.seconds;
    std::string text;
    const auto line = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<9} {}\n", name, value);
    };
    line("solved", system.description());
    line("on", fmt::format("{}: a {} grid, blocks of {}", report.backend.value_or(""),
                           report.grid.value_or(""), report.block.value_or(0)));
    line("residual", fmt::format("{:.2e} (scaled as in HPL)", report.residual.value_or(0)));
    line("seconds",
         fmt::format("read {:.3f}, factor {:.3f} ({:.3g} TFLOP/s), solve {:.3f}", seconds.read,
                     seconds.factor, report.tflops.value_or(0), seconds.solve));
    if (!output.empty()) line("wrote", output.string());
    return text;
}

class SolveCommand final : public Command {
public:
    void declare(Options& options) override {
        options.output("-o,--output", output_, "Write X, as .npy, .mtx or .mtx.gz");
        system_.declare(options);
        hardware_.declare(options);
        options.flag("--no-precheck", solver_.no_precheck,
                     "Skip the scan for zero rows, zero columns, NaN and Inf");
        options.output("--trace", solver_.trace, "Write a timeline that Perfetto opens");
    }

    void run(Session& session) override {
        const System system = describe_system(session.team(), system_);
        Report& report = session.report();
        report.n = system.n;
        report.nrhs = system.nrhs;
        report.type = std::string{letter_of(system.type)};

        std::optional<MatrixOutput> output;
        if (!output_.empty()) output.emplace(session.team(), output_);
        const Hardware hardware(session, hardware_);
        solve_system(session, hardware, system, solver_, output ? &*output : nullptr);

        report.message = "solved " + system.description();
        session.commit([&] {
            if (output) output->commit();
        });
        session.print(summary(report, system, output_));
    }

private:
    SystemOptions system_;
    HardwareOptions hardware_;
    SolverOptions solver_;
    std::filesystem::path output_;
};

}  // namespace

std::unique_ptr<Command> make_solve() {
    return std::make_unique<SolveCommand>();
}

}  // namespace lusolve::cli
