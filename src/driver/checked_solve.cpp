#include "driver/checked_solve.hpp"

#include "driver/memory_plan.hpp"
#include "solve/condition.hpp"

namespace lusolve {
namespace {

constexpr double no_bound = std::numeric_limits<double>::infinity();

/// An estimate of a norm is nearly always within this factor of it.
constexpr double estimate_margin = 3;

/// A bound that leaves a digit to spare.
constexpr double comfortable = three_digits / 10;

/// The error of x is inverse(A) times its residual. So it is at most the norm of the one times that
/// of the other, which costs nothing once rcond is known; and at most |inverse(A)| |residual|,
/// which is sharper, and takes a few more solves. For bodies; all is collective.
template <class T>
class CheckedSolve {
public:
    CheckedSolve(Engine& engine, Factorization<T>& factorization, const Problem<T>& problem,
                 long double inverse_norm, const Prospect& prospect)
        : engine_(engine),
          problem_(problem),
          factors_(factorization.preconditioner()),
          scaling_(factorization.scaling()),
          inverse_norm_(inverse_norm),
          prospect_(prospect) {
        findings_.converges = prospect.converges;
        findings_.bounds.resize(problem.X.cols());
    }

    Findings run() && {
        const Layout& A = problem_.A.layout();
        if (problem_.X.cols() <= few_columns) {
            pass(few_columns, Summation::doubled, prospect_.effort);
            return std::move(findings_);
        }
        // Many columns first try GEMMs, whose products in double are doubled ones to a single type.
        const bool tries_gemm = !problem_.to_last_digit && suits_gemm();
        if (tries_gemm && prospect_.effort.gmres != Effort::Krylov::always) {
            pass(batch_columns(A), Summation::plain, {.patience = prospect_.effort.patience});
            if (findings_.error <= comfortable || !prospect_.converges) return std::move(findings_);
        }
        if (tries_gemm && is_single) {
            pass(narrow_batch_columns(A), Summation::plain, prospect_.effort);
            if (findings_.error <= comfortable) return std::move(findings_);
        }
        pass(narrow_batch_columns(A), Summation::doubled, prospect_.effort);
        return std::move(findings_);
    }

private:
    static constexpr bool is_single = holds_single(type_of<T>);

    /// They multiply by A as it is, so its entries must be well within range.
    bool suits_gemm() const {
        const auto is_moderate = [](const std::vector<double>& scales) {
            const auto [least, largest] = range_of(scales);
            return least > 0x1p-400 && largest < 0x1p400;
        };
        return is_moderate(scaling_.rows) && is_moderate(scaling_.columns);
    }

    /// The cheap bound is up to n^1.5 times the error, so to ask for less would waste a step.
    double goal() const {
        if (problem_.to_last_digit) return unit_roundoff<T>;
        return std::min(std::pow(problem_.X.rows(), 1.5) * unit_roundoff<T>, comfortable);
    }

    /// The cheap bound. A doubled residual that is zero throughout is taken at its word.
    double bound_by_norms(const ColumnErrors& y, const Iterate<T>& iterate) const {
        const bool is_doubled = iterate.noise() < unit_roundoff<double>;
        if (y.backward == 0 && (is_doubled || y.terms.largest == 0)) return 0;
        const double residual = problem_.op == Op::none
                                    ? y.residual.sum + iterate.noise() * y.terms.sum
                                    : y.residual.largest + iterate.noise() * y.terms.largest;
        const long double bound = margin() * inverse_norm_ * residual / y.size;
        return bound < no_bound ? double(bound) : no_bound;
    }

    double margin() const { return estimate_margin * prospect_.excess; }

    /// Of writing x in T.
    double rounding(const ColumnErrors& y) const {
        if (y.size == 0) return unit_roundoff<T>;
        const long double unscaled = y.size * range_of(scaling_.after(problem_.op).columns).second;
        return unit_roundoff<T> + double(std::numeric_limits<Real<T>>::denorm_min() / y.x +
                                         std::numeric_limits<double>::denorm_min() / unscaled);
    }

    /// What underflows in the scaled system is missing from its residual too.
    double underflow(const ColumnErrors& y) const {
        if (y.terms.largest == 0) return 0;
        const long double lost = problem_.X.rows() * std::numeric_limits<double>::denorm_min();
        const long double bound = margin() * inverse_norm_ * lost / y.size;
        return bound < no_bound ? double(bound) : no_bound;
    }

    void pass(Index width, Summation summation, Effort effort) {
        findings_.residual = Residual::none<T>(problem_.X.rows());
        roundings_.assign(problem_.X.cols(), unit_roundoff<T>);
        loose_.clear();
        residual_bounds_.assign(problem_.X.rows(), 0);
        for_each_batch(
            engine_, problem_.X.layout(), width, [&](Range columns, const Layout& batch) {
                Iterate<T> iterate(engine_, problem_.A, scaling_, problem_.op, batch, summation);
                if (prospect_.converges) return refine(iterate, columns, effort);
                iterate.load(problem_.B, problem_.X, columns, false);
                note_residuals(iterate.measure(), columns);
            });
        sharpen_bounds();

        findings_.error = prospect_.converges ? unit_roundoff<T> : no_bound;
        for (Index j = 0; j < problem_.X.cols(); ++j) {
            double& forward = findings_.bounds[j].forward;
            forward = prospect_.converges ? forward + roundings_[j] : no_bound;
            findings_.error = std::max(findings_.error, forward);
        }
        findings_.is_finite = all_finite(survey_columns(engine_, problem_.X));
        if (!findings_.is_finite) findings_.error = findings_.residual->backward_error = no_bound;
    }

    void refine(Iterate<T>& iterate, Range columns, Effort effort) {
        iterate.load(problem_.B, problem_.X, columns, true);
        Refinement<T> refinement(engine_, iterate, factors_, problem_.op, effort);
        std::vector<ColumnErrors> errors = refinement.run([&](const ColumnErrors& y) {
            return y.backward <= 2 * unit_roundoff<T> && bound_by_norms(y, iterate) <= goal();
        });
        iterate.store(problem_.X, columns);

        std::vector<double> shares(errors.size());
        bool underflows = false;
        for (Index j = 0; j < columns.size(); ++j) {
            ErrorBounds& bounds = findings_.bounds[columns.begin + j];
            bounds.forward = bound_by_norms(errors[j], iterate);
            bounds.steps += refinement.steps()[j];
            roundings_[columns.begin + j] = rounding(errors[j]) + underflow(errors[j]);
            underflows = underflows || rounding(errors[j]) > 2 * unit_roundoff<T>;
            const bool can_sharpen =
                std::isnormal(errors[j].size) && std::isfinite(errors[j].terms.largest);
            if (bounds.forward <= goal() || !can_sharpen) continue;
            shares[j] = 1 / errors[j].size;
            loose_.push_back(columns.begin + j);
        }
        if (std::ranges::max(shares) > 0) {
            std::ranges::transform(
                residual_bounds_, iterate.residual_bounds(shares), residual_bounds_.begin(),
                [](double so_far, Sizes row) { return std::max(so_far, row.largest); });
        }
        if (is_single || underflows) {  // X has less than the iterate
            iterate.load(problem_.B, problem_.X, columns, false);
            errors = iterate.measure();
        }
        note_residuals(errors, columns);
    }

    void note_residuals(const std::vector<ColumnErrors>& errors, Range columns) {
        for (Index j = 0; j < columns.size(); ++j) {
            findings_.residual.value().include(errors[j], problem_.norm);
            findings_.bounds[columns.begin + j].backward = errors[j].backward;
        }
    }

    /// One estimate serves all the loose columns. The largest entry of |C| |inverse(S)| w is the
    /// 1-norm of diag(w) inverse(S)' C, and conjugation changes no norm.
    void sharpen_bounds() {
        if (loose_.empty()) return;
        const Memory::Recycling recycling(engine_.memory());
        const std::vector<double> scales = scaling_.after(problem_.op).columns;
        const long double norm =
            estimate_inverse_norms(factors_, problem_.X.rows(), {{scales, residual_bounds_}},
                                   problem_.op == Op::none)
                .front();
        const auto bound = double(margin() * norm / range_of(scales).second);
        for (const Index j : loose_) {
            findings_.bounds[j].forward = std::min(findings_.bounds[j].forward, bound);
        }
    }

    Engine& engine_;
    const Problem<T>& problem_;
    Preconditioner<Double<T>> factors_;
    const Scaling& scaling_;
    long double inverse_norm_;
    Prospect prospect_;
    Findings findings_;

    // Of the current pass.
    std::vector<double> roundings_;
    std::vector<Index> loose_;             ///< The columns whose cheap bounds miss the goal.
    std::vector<double> residual_bounds_;  ///< By row: the most of any of those, over its size.
};

}  // namespace

template <class T>
Findings refine_and_bound(Engine& engine, Factorization<T>& factorization,
                          Conditioning<T>& conditioning, const Problem<T>& problem) {
    const auto signature = signature_for<T>("the refinement")
                               .with("X", problem.X.layout())
                               .with("the transposition", static_cast<char>(problem.op));
    const long double inverse_norm = conditioning.inverse_norm();
    const Prospect prospect = conditioning.prospect(problem.A, problem.op, problem.is_foreign);
    return engine.call(signature, [&] {
        return CheckedSolve<T>(engine, factorization, problem, inverse_norm, prospect).run();
    });
}

#define INSTANTIATE(T)                                                               \
    template Findings refine_and_bound(Engine&, Factorization<T>&, Conditioning<T>&, \
                                       const Problem<T>&);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
