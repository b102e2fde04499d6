#include "solve/factoring_command.hpp"

#include <algorithm>

namespace lusolve::cli {
namespace {

std::string text_of(const LogDeterminant& determinant, ScalarType type) {
    const auto [sign, log_abs] = determinant;
    if (!holds_complex(type)) return fmt::format("{:+g} exp({:.6g})", sign.real(), log_abs);
    return fmt::format("({:.6g}{:+.6g}i) exp({:.6g})", sign.real(), sign.imag(), log_abs);
}

void warn_if_ill_conditioned(Session& session, const System& system) {
    const Report& report = session.report();
    if (!report.ill_conditioned) return;
    session.console().warn(fmt::format(
        "{} is ill-conditioned: rcond is {:.2e}, below the epsilon of type {}, so the result may "
        "have no correct digit{}",
        system.A.name, report.rcond.value_or(0), letter_of(system.type),
        report.equilibrate ? "" : "; if it is only badly scaled, --equilibrate helps"));
}

}  // namespace

void FactoringCommand::declare(Options& options) {
    options.output("-o,--output", output_, "Write the result, as .npy, .mtx or .mtx.gz");
    system_.declare(options);
    hardware_.declare(options);
    factorization_.declare(options);
}

void FactoringCommand::run(Session& session) {
    Report& report = session.report();
    report.pivot = factorization_.pivot;
    report.precision = factorization_.precision == Precision::mixed ? "mixed" : "native";
    report.equilibrate = factorization_.equilibrate;
    const System system = describe_system(session.team(), system_);
    report.n = system.n;
    report.nrhs = system.nrhs;
    report.type = std::string{letter_of(system.type)};

    std::optional<MatrixOutput> output;
    if (!output_.empty()) output.emplace(session.team(), output_);
    const Hardware hardware(session, hardware_);
    compute({session, hardware, system, factorization_, output ? &*output : nullptr});

    warn_if_ill_conditioned(session, system);
    report.message = fmt::format("{} {}", verb_, system.description());
    session.commit([&] {
        if (output) output->commit();
    });
    session.print(summary(report, system));
}

std::string FactoringCommand::summary(const Report& report, const System& system) const {
    const Report::Seconds& seconds = report.seconds;
    std::string text;
    const auto line = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<9} {}\n", name, value);
    };
    line(verb_, system.description());
    line("on", fmt::format("{}: a {} grid, blocks of {}", report.backend.value_or(""),
                           report.grid.value_or(""), report.block.value_or(0)));
    line("residual", fmt::format("{:.2e} (scaled as in HPL)", report.residual.value_or(0)));
    line("rcond", fmt::format("{:.2e}{}", report.rcond.value_or(0),
                              report.rcond_is_rough ? " (rough)" : ""));
    if (report.iterations) {
        line("mixed", report.fallback ? "fell back: " + *report.fallback
                                      : count_of(*report.iterations, "iteration"));
    }
    if (report.error_bounds && !report.error_bounds->empty()) {
        const auto worst = std::ranges::max(*report.error_bounds, {}, &ErrorBounds::forward);
        line("error", fmt::format("at most {:.2e} of a column's largest entry", worst.forward));
    }
    if (report.log_determinant) line("det", text_of(*report.log_determinant, system.type));
    line("seconds",
         fmt::format("read {:.3f}, factor {:.3f} ({:.3g} TFLOP/s), solve {:.3f}", seconds.read,
                     seconds.factor, report.tflops.value_or(0), seconds.solve));
    if (!output_.empty()) line("wrote", output_.string());
    return text;
}

}  // namespace lusolve::cli
