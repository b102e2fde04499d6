// The members of Solver that compute with its factors.
#include "driver/solver.hpp"
#include "driver/timing.hpp"
#include "solve/determinant.hpp"
#include "solve/inverse.hpp"

namespace lusolve {

template <class T>
Conditioning<T>& Solver<T>::conditioning() {
    method();
    return conditioning_.value();
}

template <class T>
void Solver<T>::substitute(DeviceMatrix<T>& B, Op op) {
    for (;;) {
        Fallback reason;
        const UpdateMethod update = solve_method(B.layout(), op);
        history_.solve_seconds += timed(engine_, [&] { reason = method().solve(B, op, update); });
        if (precision() == Precision::mixed) history_.iterations = figures().iterations;
        if (!reason) return;
        fall_back(std::move(*reason));
    }
}

template <class T>
Findings Solver<T>::solve(const DeviceMatrix<T>& B, DeviceMatrix<T>& X, Op op,
                          const Reference<T>* other) {
    for (;;) {
        if (&B != &X) copy(engine_, B, X);
        substitute(X, op);
        const Findings findings = check(&B, X, op, other);
        if (findings.error <= three_digits || !can_fall_back()) {
            return judged(findings, other != nullptr);
        }
        fall_back("refinement does not reach three digits");
    }
}

// Without safeguards a double type's own iteration will do, but unguarded products have none.
template <class T>
Findings Solver<T>::solve(DeviceMatrix<T>& B, Op op) {
    if (!options.safeguards && !(can_fall_back() && holds_single(type_of<T>))) {
        substitute(B, op);
        return {};
    }
    // A refusal leaves B as it was, but that takes a copy only where one is in sight.
    const bool has_grown = figures().has_grown(A_.rows());
    if (!reference_ && !has_grown &&
        conditioning().error_of_any_substitution(op) <= caller.tolerance) {
        return solve(B, B, op);
    }
    DeviceMatrix<T> X(engine_, B.layout(), "X");
    Findings findings = solve(B, X, op);
    if (!findings.refusal) copy(engine_, X, B);
    return findings;
}

template <class T>
std::vector<ErrorBounds> Solver<T>::refine(const DeviceMatrix<T>& A, const DeviceMatrix<T>& B,
                                           DeviceMatrix<T>& X, Op op) {
    const Original<T> given(A);
    for (;;) {
        Findings findings = refine_and_bound<T>(
            engine_, method(), conditioning(),
            {.A = given, .B = &B, .X = X, .op = op, .is_foreign = true, .to_last_digit = true});
        if (findings.error <= three_digits || !can_fall_back()) return std::move(findings.bounds);
        fall_back("refinement does not reach three digits");
        require_nonsingular(pivots());
    }
}

// To refine all columns costs several inversions, so it is left for where an estimate is in doubt.
template <class T>
Findings Solver<T>::invert(DeviceMatrix<T>& X, const Reference<T>* other) {
    for (;;) {
        if (!method().factors()) fall_back("native precision is faster for an inverse");
        const UpdateMethod update = solve_method(X.layout(), Op::none);
        history_.solve_seconds +=
            timed(engine_, [&] { lusolve::invert(engine_, *method().factors(), X, update); });
        if (!options.safeguards) return {};
        Findings findings = estimate(X, Op::none, three_digits);
        const Reference<T>* const A = other != nullptr ? other : reference();
        const bool is_plain = other == nullptr && precision() == Precision::native;
        if (A != nullptr && is_plain && findings.error <= three_digits) {
            findings.residual = measure_inverse_residual(engine_, A->A, A->infinity_norm, X);
        } else if (A != nullptr) {
            findings = check(nullptr, X, Op::none, other);
        }
        if (findings.error <= three_digits || !can_fall_back()) {
            return judged(findings, other != nullptr);
        }
        fall_back("refinement does not reach three digits");
    }
}

template <class T>
Findings Solver<T>::check(const DeviceMatrix<T>* B, DeviceMatrix<T>& X, Op op,
                          const Reference<T>* other) {
    const Reference<T>* const A = other != nullptr ? other : reference();
    if (A == nullptr) return estimate(X, op, std::min(caller.tolerance, three_digits));
    constexpr double unknown = std::numeric_limits<double>::infinity();
    if (!std::isfinite(A->norm(op))) {
        return {.error = unknown, .is_finite = false, .residual = Residual{unknown}};
    }
    if (other != nullptr && !can_fall_back()) {
        // Refinement might mend even the factors of another matrix, and hide the mistake.
        const Residual residual = B != nullptr
                                      ? measure_residual(engine_, A->A, A->norm(op), X, *B, op)
                                      : measure_inverse_residual(engine_, A->A, A->norm(op), X);
        if (!residual.acceptable() && std::isfinite(residual.backward_error)) {
            return {.error = unknown, .residual = residual};
        }
    }
    scaled_rcond();
    return refine_and_bound<T>(
        engine_, method(), conditioning(),
        {A->A, A->norm(op), B, X, op, other != nullptr, caller.to_last_digit});
}

template <class T>
Findings Solver<T>::estimate(const DeviceMatrix<T>& X, Op op, double enough) {
    const double error = conditioning().error_of_substitution(X, op, enough);
    return {.error = error, .is_finite = std::isfinite(error)};
}

template <class T>
Findings Solver<T>::judged(Findings findings, bool is_foreign) {
    const bool has_digits = findings.error <= caller.tolerance;
    const bool solves =
        findings.is_finite && (!findings.residual || findings.residual->acceptable());
    if (!options.safeguards || (has_digits && solves)) return findings;

    const bool has_finite_input = !survey_ || !survey_->not_finite;
    const bool has_grown = has_finite_input && figures().has_grown(A_.rows());
    const Circumstances circumstances{.name = caller.name,
                                      .allowance = caller.allowance,
                                      .give_a = caller.give_a,
                                      .is_single = holds_single(type_of<T>),
                                      .is_foreign = is_foreign,
                                      .has_finite_input = has_finite_input,
                                      .pivoting = pivots().rule,
                                      .ruinous_growth = has_grown ? figures().growth : std::nullopt,
                                      .scaled_rcond = scaled_rcond()};
    // Without a residual, growth is the only sign that it would be large. And what a singular
    // matrix gives may well overflow.
    const bool is_ruined = !solves || (has_grown && !findings.residual);
    const bool overflows_for_it = !findings.is_finite && !findings.converges && !has_grown;
    if (is_ruined && (!overflows_for_it || options.allow_ill_conditioned)) {
        findings.refusal = inaccurate(findings, circumstances);
    } else if (!options.allow_ill_conditioned) {
        findings.refusal = ill_conditioned(findings, circumstances);
    }
    return findings;
}

template <class T>
double Solver<T>::scaled_rcond() {
    if (conditioning().is_estimated()) return conditioning().scaled_rcond();
    double found = 0;
    history_.condition_seconds += timed(engine_, [&] { found = conditioning().scaled_rcond(); });
    return found;
}

template <class T>
double Solver<T>::rcond(std::optional<double> one_norm) {
    if (!one_norm && !figures().one_norm) {
        throw Error(Status::invalid_input,
                    "A's norm was not measured; pass it to rcond, or set measure_norm");
    }
    scaled_rcond();
    return conditioning().rcond(one_norm ? *one_norm : figures().one_norm.value());
}

template <class T>
std::optional<LogDeterminant> Solver<T>::log_determinant() {
    if (precision() == Precision::mixed) return std::nullopt;
    return lusolve::log_determinant(engine_, *method().factors());
}

#define INSTANTIATE(T)                                                               \
    template Conditioning<T>& Solver<T>::conditioning();                             \
    template void Solver<T>::substitute(DeviceMatrix<T>&, Op);                       \
    template Findings Solver<T>::solve(const DeviceMatrix<T>&, DeviceMatrix<T>&, Op, \
                                       const Reference<T>*);                         \
    template Findings Solver<T>::solve(DeviceMatrix<T>&, Op);                        \
    template std::vector<ErrorBounds> Solver<T>::refine(                             \
        const DeviceMatrix<T>&, const DeviceMatrix<T>&, DeviceMatrix<T>&, Op);       \
    template Findings Solver<T>::invert(DeviceMatrix<T>&, const Reference<T>*);      \
    template double Solver<T>::scaled_rcond();                                       \
    template double Solver<T>::rcond(std::optional<double>);                         \
    template std::optional<LogDeterminant> Solver<T>::log_determinant();
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
