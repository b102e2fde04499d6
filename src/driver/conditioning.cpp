#include "driver/conditioning.hpp"

#include "solve/condition.hpp"
#include "solve/norm_estimate.hpp"
#include "solve/round_trip.hpp"

namespace lusolve {
namespace {

constexpr long double unbounded = std::numeric_limits<long double>::infinity();

/// A singular matrix cannot shrink the residual of a random right-hand side. Times the root of n,
/// this is about the chance that one is so nearly consistent.
constexpr double proof_of_regularity = 1e-7;

/// A round trip samples the rounding errors, of which those of one solve may be larger.
constexpr double sampling_margin = 10;

}  // namespace

template <class T>
auto Conditioning<T>::estimate() -> const InverseNorms& {
    if (norms_) return *norms_;
    if (n_ == 0 || factorization_.pivots().info != 0) return norms_.emplace(unbounded, unbounded);
    std::vector<Scaling> sides(1);
    const Scaling& scaling = factorization_.scaling();
    if (!scaling.empty() && !factorization_.figures.equilibrated) sides.push_back(scaling);
    if (!factorization_.figures.undone.empty()) sides.push_back(factorization_.figures.undone);
    const Preconditioner<Double<T>> factors = factorization_.preconditioner();
    const auto found = engine_.call(signature_for<T>("the condition estimate"), [&] {
        const Memory::Recycling recycling(engine_.memory());
        return estimate_inverse_norms(factors, n_, std::move(sides));
    });
    return norms_.emplace(found.front(), found.back());
}

template <class T>
double Conditioning<T>::reciprocal(long double condition) const {
    if (n_ == 0) return 1;
    return condition > 0 ? double(std::min(1 / condition, 1.0L)) : 0;
}

template <class T>
double Conditioning<T>::scaled_rcond() {
    const long double inverse = inverse_norm();
    const FactorFigures& known = factorization_.figures;
    const double largest = known.largest_of_s.value_or(known.largest_of_u.value_or(0));
    return reciprocal(inverse * known.one_norm_of_s.value_or(largest));
}

// The factors are those of a matrix near S. If even the nearest singular one is much farther, their
// inverse is as good as that of S, and each step of refinement gains a digit or more.
template <class T>
Prospect Conditioning<T>::prospect(const Original<T>& A, Op op, bool foreign) {
    const FactorFigures& known = factorization_.figures;
    if (n_ == 0) return {};
    if (foreign) return probe(A, op);
    if (known.excess) return {true, *known.excess, {2, Effort::Krylov::where_steps_crawl}};

    const double distance = unit_roundoff<T> * std::max(known.growth.value(), 1.0) * std::sqrt(n_);
    const bool is_stable = factorization_.pivots().rule != Pivoting::none &&
                           factorization_.precision() == Precision::native;
    if (is_stable && scaled_rcond() > 10 * distance) return {};
    std::optional<Prospect>& kept = prospects_.at(op == Op::none ? 0 : 1);
    if (!kept) kept = probe(A, op);
    return *kept;
}

/// Tries a random right-hand side. The caller's own may be consistent, and converge even if A is
/// singular.
template <class T>
Prospect Conditioning<T>::probe(const Original<T>& A, Op op) {
    using V = Double<T>;
    // GMRES works in double precision, so it cannot tell a matrix beyond that from a singular one.
    // Steps that gain slowly there do so by luck of rounding: they get only as many as in GERFS.
    const bool is_within_reach = holds_single(type_of<T>) || scaled_rcond() > unit_roundoff<V> / 4;
    const Effort effort = is_within_reach ? Effort{3, Effort::Krylov::where_steps_crawl}
                                          : Effort{3, Effort::Krylov::never, 5};
    const Preconditioner<V> factors = factorization_.preconditioner();
    return engine_.call(signature_for<T>("probing the factors"), [&] {
        const Memory::Recycling recycling(engine_.memory());
        Dense<V> b(n_, 1);
        for (Index i = 0; i < n_; ++i) b(i, 0) = random_sign(i, -1);
        const Dense<V> first = factors.solve(b, op);

        Layout layout = A.layout().with_columns(1);
        layout.cols.block = 1;
        Iterate<T> iterate(engine_, A, factorization_.scaling(), op, layout, Summation::doubled);
        iterate.load_scaled(b, first);
        Refinement<T> refinement(engine_, iterate, factors, op, effort);
        const auto is_solved = [](const ColumnErrors& y) {
            return y.residual.largest <= proof_of_regularity;
        };
        const ColumnErrors end = refinement.run(is_solved).front();

        // A solution can be so large that rounding in its residual hides the proof. But where A is
        // singular, the next correction is as large as the first solution.
        const double first_size = rough_size<V>(first.entries);
        const auto is_settled = [&] {
            const Dense<V> next =
                factors.solve(replicate(engine_, iterate.residuals(), {0, 1}), op);
            return end.worst_ratio <= 100 * iterate.noise() && std::isfinite(first_size) &&
                   rough_size<V>(next.entries) <= 1e-4 * first_size;
        };
        const double size = rough_size<V>(replicate(engine_, iterate.solutions(), {0, 1}).entries);
        return Prospect{is_solved(end) || is_settled(),
                        std::max(size / first_size, 1.0),
                        {effort.patience, refinement.effort().gmres}};
    });
}

template <class T>
double Conditioning<T>::round_trip(Op op, const std::vector<double>& profile) {
    if (n_ == 0) return 0;
    const Preconditioner<Double<T>> solver = factorization_.preconditioner();
    return engine_.call(signature_for<T>("probing the factors"), [&] {
        const Memory::Recycling recycling(engine_.memory());
        return sampling_margin *
               round_trip_error(engine_, *factorization_.factors(), solver, op, profile);
    });
}

template <class T>
double Conditioning<T>::error_of_any_substitution(Op op) {
    std::optional<double>& of_ones = round_trips_.at(op == Op::none ? 0 : 1);
    if (!of_ones) of_ones = round_trip(op, {});
    return *of_ones;
}

// Only if that is not `enough` does it take a round trip for vectors with the sizes of X's entries.
template <class T>
double Conditioning<T>::error_of_substitution(const DeviceMatrix<T>& X, Op op, double enough) {
    const std::vector<Sizes> columns = survey_columns(engine_, X);
    if (!all_finite(columns)) return std::numeric_limits<double>::infinity();
    double error = error_of_any_substitution(op);
    if (error > enough && largest_entry(columns) > 0) {
        std::vector<double> profile;
        for (const Sizes row : survey_rows(engine_, X, normalizers(columns))) {
            profile.push_back(row.largest);
        }
        error = std::min(error, round_trip(op, profile));
    }
    for (const Sizes column : columns) {
        if (column.largest == 0) continue;
        error = std::max(error, std::numeric_limits<Real<T>>::denorm_min() / column.largest);
    }
    return std::clamp(error, unit_roundoff<T>, std::numeric_limits<double>::max());
}

#define INSTANTIATE(T) template class Conditioning<T>;
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
#undef INSTANTIATE

}  // namespace lusolve
