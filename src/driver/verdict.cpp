#include "driver/verdict.hpp"

namespace lusolve {
namespace {

bool overflows(const Findings& findings) {
    return !findings.is_finite ||
           (findings.residual && std::isinf(findings.residual->backward_error));
}

std::string cause_of_inaccuracy(const Findings& findings, const Circumstances& how) {
    if (!how.has_finite_input) return "the input has a NaN or an infinity";
    if (how.pivoting != Pivoting::partial) return "use partial pivoting";
    if (how.ruinous_growth) {
        return fmt::format("the pivots grew {:.1e} times; {}", *how.ruinous_growth,
                           findings.residual ? "reorder the unknowns" : how.give_a);
    }
    if (overflows(findings)) {
        return fmt::format("it overflows, or B is not finite; rescale the system{}",
                           how.is_single ? " or use double precision" : "");
    }
    return "its entries may be too small for the type; rescale the system";
}

}  // namespace

int Findings::digits() const {
    return error < 1 ? int(-std::log10(std::max(error, unit_roundoff<double>))) : 0;
}

double Findings::backward_error() const {
    return bounds.empty() ? 0 : std::ranges::max(bounds, {}, &ErrorBounds::backward).backward;
}

int Findings::steps() const {
    return bounds.empty() ? 0 : std::ranges::max(bounds, {}, &ErrorBounds::steps).steps;
}

Error inaccurate(const Findings& findings, const Circumstances& circumstances) {
    std::string symptom = "is inaccurate";
    if (overflows(findings)) {
        symptom = "is not finite";
    } else if (findings.residual) {
        symptom += fmt::format(", with a backward error of {:.2e} where the limit is {:.2e}",
                               findings.residual->backward_error, findings.residual->limit());
    }
    const std::string mismatch =
        circumstances.is_foreign
            ? fmt::format("the factors may be those of another matrix than {}; if not, ",
                          circumstances.name)
            : "";
    return failure(Status::inaccurate, "the solution {}: {}{}", symptom, mismatch,
                   cause_of_inaccuracy(findings, circumstances));
}

Error ill_conditioned(const Findings& findings, const Circumstances& circumstances) {
    const Circumstances& how = circumstances;
    const double epsilon = how.is_single ? unit_roundoff<float> : unit_roundoff<double>;
    const std::string symptom =
        findings.error < 1 ? fmt::format("may be wrong by {:.1e} of its size", findings.error)
                           : "may have no right digit";
    std::string cause;
    if (!findings.residual && how.scaled_rcond > std::sqrt(epsilon)) {
        cause = fmt::format("the units of the unknowns are too far apart for factors alone; {}",
                            how.give_a);
    } else if (!findings.residual) {
        cause = fmt::format("{} is too ill-conditioned (rcond {:.1e}) for its factors alone; {}",
                            how.name, how.scaled_rcond, how.give_a);
    } else if (!findings.converges || how.scaled_rcond < epsilon) {
        cause = fmt::format(
            "{} is singular to working precision (rcond {:.1e} in balanced units); check for rows "
            "or columns that depend on others",
            how.name, how.scaled_rcond);
    } else {
        cause = fmt::format(
            "it is too small for the type, or its largest entries hardly affect the equations of "
            "{}; rescale the unknowns",
            how.name);
    }
    return failure(Status::ill_conditioned,
                   "the solution {}: {}{}. If a small residual is all that you need, {}", symptom,
                   cause, how.is_single ? ", or use double precision" : "", how.allowance);
}

}  // namespace lusolve
