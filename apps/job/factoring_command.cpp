#include "job/factoring_command.hpp"

#include <algorithm>

#include "cli/values.hpp"
#include "job/fitting.hpp"
#include "solve/iterate.hpp"

namespace lusolve::cli {
namespace {

std::string text_of(const LogDeterminant& determinant, ScalarType type) {
    const auto [sign, log_abs] = determinant;
    if (!holds_complex(type)) return fmt::format("{:+g} exp({:.6g})", sign.real(), log_abs);
    return fmt::format("({:.6g}{:+.6g}i) exp({:.6g})", sign.real(), sign.imag(), log_abs);
}

std::string streaming_text(const Report& report) {
    const auto total = [](const std::vector<Volume>& by_rank) {
        double bytes = 0;
        for (const Volume& one : by_rank) bytes += double(one.bytes_loaded + one.bytes_stored);
        return format_bytes(bytes);
    };
    return fmt::format("{} to factor and {} to solve, from host memory that took {:.3f} s to lock",
                       total(report.factor_traffic), total(report.solve_traffic),
                       report.seconds.lock);
}

void warn_if_ill_conditioned(Console& console, const Report& report, const System& system) {
    if (!report.ill_conditioned) return;
    console.warn(fmt::format(
        "{} is ill-conditioned: the result may have fewer than three right digits", system.name));
}

void note_options(Report& report, const FactorizationOptions& options) {
    report.pivot = name_in(pivot_rules, options.pivoting());
    report.precision = name_in(precisions, options.precision);
    report.equilibrate = options.equilibrate;
}

}  // namespace

FactoringCommand::FactoringCommand(Result result, std::string_view verb)
    : result_(result), verb_(verb), system_{.takes_rhs = result == Result::solution} {}

void FactoringCommand::declare(Options& options) {
    if (result_ == Result::factors) {
        options.output("-o,--output", output_, "Save the factors, for --factors");
    } else {
        options.matrix_output("-o,--output", output_,
                              "Write the result, as " + output_endings() + " or FILE.h5:/DATASET");
    }
    system_.declare(options);
    hardware_.declare(options);
    factorization_.declare(options);
    options.output("--trace", trace_, "Write a timeline that Perfetto opens");
}

void FactoringCommand::run(Session& session) {
    const Outputs products = work(session, session.report(), {});
    session.commit([&] { products.commit(); });
    session.print(summary(session.report(), products.description));
}

Outputs FactoringCommand::work(Session& session, Report& report, const ServeOptions& serving) {
    Team& team = session.team();
    note_options(report, factorization_);
    system_.use = use_of_a();
    const System system = describe_system(team, system_, serving.kept);
    FactorizationOptions options = options_for(system, session.console());
    note_options(report, options);
    report.n = system.n;
    report.nrhs = system.nrhs;
    report.type = std::string{letter_of(system.type)};

    Outputs products{system.description()};
    if (serving.writes && !output_.empty()) {
        if (result_ == Result::factors) {
            products.factors = std::make_unique<FactorOutput>(team, output_);
        } else {
            products.matrix = std::make_unique<MatrixOutput>(team, output_, system.order);
            products.matrix->check_size({system.n, system.nrhs.value_or(system.n), system.type});
        }
    }
    plan::Job job = job_for(system, serving);
    const Hardware hardware = system.kept
                                  ? Hardware(session, system.kept->hardware.options(), report)
                                  : fitted_hardware(session, report, hardware_, job, options.pivot);
    note_options(report, options);
    compute({.session = session,
             .report = report,
             .hardware = hardware,
             .system = system,
             .options = options,
             .fits = !job.is_streamed,
             .right_hand_sides = job.nrhs,
             .why_native = why_native(),
             .to_last_digit = to_last_digit(),
             .trace = serving.writes ? trace_ : "",
             .serving = serving,
             .products = products});

    warn_if_ill_conditioned(session.console(), report, system);
    report.message = fmt::format("{} {}", verb_, products.description);
    return products;
}

plan::Job FactoringCommand::job_for(const System& system, const ServeOptions& serving) const {
    const bool inverts = result_ == Result::inverse;
    return {.n = system.n,
            .type = system.type,
            .nrhs = system.nrhs.value_or(inverts ? system.n : few_columns),
            .sides = inverts ? 1 : 2,
            .matrices = system.A && !serving.keep_as.empty() ? 2 : 1,
            .eliminates = !system.is_factored()};
}

Use FactoringCommand::use_of_a() const {
    if (result_ == Result::factors) return Use::factors;
    if (result_ == Result::solution) return transposes() ? Use::transposed_solve : Use::other;
    const bool is_plain = !output_.empty() && !has_hdf5_name(MatrixPath(output_).file);
    return is_plain ? Use::inverse_in_a_plain_file : Use::other;
}

/// Factors that exist were made as they were made, whatever is asked for now.
FactorizationOptions FactoringCommand::options_for(const System& system, Console& console) const {
    FactorizationOptions options = system.kept ? system.kept->options : factorization_;
    options.products = factorization_.products;
    options.no_precheck = factorization_.no_precheck;
    options.allow_ill_conditioned = factorization_.allow_ill_conditioned;
    if (system.saved) {
        options.precision = system.saved->details().precision;
        options.pivot = system.saved->details().pivoting;
        options.equilibrate = system.saved->details().equilibrated;
    }
    const auto warn = [&](std::string_view option) {
        console.warn(fmt::format("{} has no effect: the factors were made without it", option));
    };
    if (factorization_.equilibrate && !options.equilibrate) warn("--equilibrate");
    if (factorization_.precision > options.precision) warn("--precision mixed");
    const Pivoting asked = factorization_.pivoting();
    if (asked != Pivoting::partial && asked != options.pivoting()) {
        warn(fmt::format("--pivot {}", name_in(pivot_rules, asked)));
    }
    return options;
}

std::string FactoringCommand::summary(const Report& report, std::string_view description) const {
    const Report::Seconds& seconds = report.seconds;
    std::string text;
    const auto line = [&](std::string_view name, std::string_view value) {
        text += fmt::format("{:<9} {}\n", name, value);
    };
    line(verb_, description);
    line("on", fmt::format("{}: a {} grid, blocks of {}", report.backend.value_or(""),
                           report.grid.value_or(""), report.block.value_or(0)));
    line("digits", fmt::format("{} ({} {:.1e} of a column's largest entry)", report.digits.value(),
                               report.residual ? "the error is at most" : "the error is about",
                               report.forward_error.value()));
    line("residual", report.residual ? fmt::format("{:.2e} (scaled as in HPL)", *report.residual)
                                     : "not checked, since there is no --matrix");
    line("rcond", report.rcond ? fmt::format("{:.2e}{}", *report.rcond,
                                             report.rcond_is_rough ? " (rough)" : "")
                               : "unknown");
    if (report.pivot_growth && report.pivot != name_in(pivot_rules, Pivoting::partial)) {
        line("growth", fmt::format("{:.3g}, with --pivot {}", *report.pivot_growth, report.pivot));
    }
    if (report.streamed.value_or(false)) line("streamed", streaming_text(report));
    if (report.iterations) {
        line("mixed", report.fallback ? "fell back: " + *report.fallback
                                      : count_of(*report.iterations, "iteration"));
    }
    if (report.log_determinant) {
        line("det", text_of(*report.log_determinant, read_type(report.type.value())));
    }
    const std::string factoring = report.tflops ? fmt::format("factor {:.3f} ({:.3g} TFLOP/s), ",
                                                              seconds.factor, *report.tflops)
                                                : "";
    line("seconds", fmt::format("read {:.3f}, {}solve {:.3f}, checks {:.3f}", seconds.read,
                                factoring, seconds.solve, seconds.condition + seconds.check));
    if (!output_.empty()) line("wrote", output_.string());
    return text;
}

}  // namespace lusolve::cli
