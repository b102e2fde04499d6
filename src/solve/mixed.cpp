#include "solve/mixed.hpp"

#include <algorithm>

#include "comm/replicate.hpp"
#include "solve/condition.hpp"
#include "solve/equilibrate.hpp"
#include "solve/gmres.hpp"
#include "solve/multiply.hpp"
#include "solve/solve.hpp"

namespace lusolve {
namespace {

constexpr int most_iterations = 50;
constexpr Index longest_cycle = 25;

/// A singular matrix meets any backward error with a large enough x. So the probe's residual must
/// also shrink to this fraction of its right-hand side.
constexpr double probe_reduction = 1e-3;

/// How far a single equation's backward error may exceed the whole system's.
constexpr double row_allowance = 0x1p12;

/// Below this, the residuals of a scaled right-hand side would be subnormal.
constexpr double smallest_column = 0x1p-960;

/// Within a factor of sqrt(2) of |x|, and infinite for a NaN.
template <class T>
double rough_size(T x) {
    const double size = std::max(std::abs(std::real(x)), std::abs(std::imag(x)));
    return is_finite(x) ? size : std::numeric_limits<double>::infinity();
}

double as_is(std::size_t /*row*/) {
    return 1;
}

/// The largest |x[i] weight(i)|.
template <class T, class Weight>
double largest(std::span<const T> x, const Weight& weight) {
    double found = 0;
    for (std::size_t i = 0; i < x.size(); ++i) {
        found = std::max(found, rough_size(x[i]) * weight(i));
    }
    return found;
}

template <class T>
Dense<T> scaled(const std::vector<double>& rows, Dense<T> X, double sign = 1) {
    for (Index j = 0; j < X.cols; ++j) {
        for (Index i = 0; i < X.rows; ++i) X(i, j) *= sign * rows[i];
    }
    return X;
}

}  // namespace

// The saving grows with n^3, and a column's cost on the host with n.
Fallback check_columns(Index n, Index nrhs) {
    const auto most = static_cast<Index>(std::clamp(double(n) * double(n) * 0x1p-27, 8.0, 64.0));
    if (nrhs <= most) return std::nullopt;
    return fmt::format("native precision is faster for more than {} right-hand sides", most);
}

/// Solves (R op(A) C) Y = B, in which no row or column drowns the others. X is C Y.
template <class T>
class MixedLu<T>::Refinement {
public:
    /// B is scaled already. With `probe`, its last column is random.
    Refinement(MixedLu& lu, Op op, Dense<T> B, bool probe)
        : lu_(lu),
          op_(op),
          rows_(op == Op::none ? lu.scaling_.rows : lu.scaling_.columns),
          columns_(op == Op::none ? lu.scaling_.columns : lu.scaling_.rows),
          probe_(probe ? B.cols - 1 : -1),
          B_(std::move(B)),
          Y_(preconditioned(B_)) {}

    Dense<T> solution() const { return scaled(columns_, Y_); }

    Fallback run() {
        // A native solve ends between these. Rounding in the residual can hide the first.
        const double root = std::sqrt(double(B_.rows));
        const double goal = unit_roundoff<T> * std::max(root / 16, 1.0);
        const double tolerable = unit_roundoff<T> * std::max(root / 4, 2.0);

        std::vector<double> last(B_.cols, std::numeric_limits<double>::infinity());
        std::vector<bool> is_stuck(B_.cols);
        for (;;) {
            Dense<T> residual = times_a(Y_);
            std::ranges::transform(B_.entries, residual.entries, residual.entries.begin(),
                                   std::minus{});
            std::vector<Cycle> cycles;
            for (Index j = 0; j < B_.cols; ++j) {
                const double error = error_of(residual, j, goal);
                const bool is_falling = 2 * error < std::exchange(last[j], error);
                is_stuck[j] = is_stuck[j] || !is_falling || lu_.iterations_ >= most_iterations;
                if (is_stuck[j] && !(error <= tolerable)) {
                    return fmt::format("refinement stalled after {} iterations", lu_.iterations_);
                }
                if (is_stuck[j] || error <= goal) continue;
                cycles.push_back({j, Gmres<T>(residual.column(j)), 0.8 * goal / error});
            }
            if (cycles.empty()) return check_rows(residual, row_allowance * tolerable);
            advance(cycles, is_stuck);
        }
    }

private:
    struct Cycle {
        Index column;
        Gmres<T> gmres;
        double wanted;  ///< The reduction that would reach the goal.
    };

    /// Runs the cycles side by side to their ends, and adds their corrections to Y.
    void advance(std::vector<Cycle>& cycles, std::vector<bool>& is_stuck) {
        while (!cycles.empty()) {
            Dense<T> V(B_.rows, std::ssize(cycles));
            for (Index c = 0; c < V.cols; ++c) {
                std::ranges::copy(cycles[c].gmres.direction(), V.column(c).begin());
            }
            const Dense<T> Z = preconditioned(std::move(V));
            const Dense<T> W = times_a(Z);
            ++lu_.iterations_;
            for (Index c = 0; c < Z.cols; ++c) cycles[c].gmres.extend(Z.column(c), W.column(c));

            std::erase_if(cycles, [&](const Cycle& cycle) {
                const Index step = cycle.gmres.steps();
                const double now = cycle.gmres.reduction(step);
                const bool crawls = step >= 3 && !(2 * now < cycle.gmres.reduction(step - 3));
                if (now > cycle.wanted && !crawls && step < longest_cycle) return false;
                is_stuck[cycle.column] = crawls;
                cycle.gmres.add_solution_to(Y_.column(cycle.column));
                return true;
            });
        }
    }

    /// The larger of the backward errors in the scaled and in the original system.
    double error_of(const Dense<T>& residual, Index j, double goal) const {
        const auto by_row = [&](std::size_t i) { return 1 / rows_[i]; };
        const auto by_column = [&](std::size_t i) { return columns_[i]; };
        const auto error = [&](const Survey& A, const auto& left, const auto& right) {
            const long double norm = op_ == Op::none ? A.infinity_norm() : A.one_norm();
            const double x = largest(Y_.column(j), right);
            const double r = largest(residual.column(j), left);
            if (std::isinf(x + r)) return x + r;
            return r == 0 ? 0 : double(r / (norm * x + largest(B_.column(j), left)));
        };
        const double in_scaled = error(lu_.scaled_, as_is, as_is);
        if (j != probe_) return std::max(in_scaled, error(lu_.original_, by_row, by_column));
        return std::max(in_scaled, largest(residual.column(j), as_is) / probe_reduction * goal);
    }

    /// Norms hide an equation whose terms are all tiny, which a native solve may well get right.
    /// So each residual is held against its own row of |A| |Y| + |B|.
    Fallback check_rows(const Dense<T>& residual, double most) const {
        std::optional<Dense<T>> terms;
        for (Index j = 0; j < (probe_ < 0 ? B_.cols : probe_); ++j) {
            if (largest(residual.column(j), as_is) <= most * least_terms(j)) continue;
            if (!terms) {
                Dense<T> sizes = Y_;
                for (T& y : sizes.entries) y = std::abs(y);
                terms = times_a(sizes, true);
            }
            for (Index i = 0; i < B_.rows; ++i) {
                if (std::abs(residual(i, j)) >
                    most * (std::abs((*terms)(i, j)) + std::abs(B_(i, j)))) {
                    return fmt::format(
                        "refinement leaves equation {} inexact, whose terms are tiny beside the "
                        "others",
                        i + 1);
                }
            }
        }
        return std::nullopt;
    }

    /// A lower bound on a column of |A| |Y|, which spares a dense A that product: half of any row's
    /// sum lies beside entries of Y that are not among the few smallest.
    double least_terms(Index j) const {
        const auto& rows = op_ == Op::none ? lu_.scaled_.rows : lu_.scaled_.columns;
        const double half = std::ranges::min(rows, {}, &Sizes::sum).sum / 2;
        std::vector<double> sizes(B_.rows);
        std::ranges::transform(Y_.column(j), sizes.begin(), rough_size<T>);
        const auto few = sizes.begin() + Index(half / lu_.scaled_.largest_entry());
        std::ranges::nth_element(sizes, few);
        return half * *few;
    }

    /// R op(A) C Y.
    Dense<T> times_a(const Dense<T>& Y, bool magnitudes = false) const {
        return scaled(rows_, negated_product(lu_.engine_, lu_.A_, scaled(columns_, Y, -1),
                                             {op_, magnitudes}));
    }

    /// Each column is brought into the range of single precision, and back.
    Dense<T> preconditioned(Dense<T> V) const {
        Dense<Single<T>> rounded(V.rows, V.cols);
        std::vector<double> sizes(V.cols);
        for (Index j = 0; j < V.cols; ++j) {
            sizes[j] = largest<T>(V.column(j), as_is);
            for (Index i = 0; i < V.rows && sizes[j] > 0; ++i) {
                rounded(i, j) = Single<T>(V(i, j) / sizes[j]);
            }
        }
        rounded = lu_solved(lu_.engine_, lu_.LU_, lu_.pivots(), std::move(rounded), op_);
        for (Index j = 0; j < V.cols; ++j) {
            for (Index i = 0; i < V.rows; ++i) V(i, j) = T(rounded(i, j)) * sizes[j];
        }
        return V;
    }

    MixedLu& lu_;
    Op op_;
    const std::vector<double>& rows_;
    const std::vector<double>& columns_;
    Index probe_;
    Dense<T> B_;
    Dense<T> Y_;
};

template <class T>
MixedLu<T>::MixedLu(Engine& engine, const DeviceMatrix<T>& A, Pivoting pivoting)
    : engine_(engine),
      A_(A),
      LU_(engine, A.layout(), "a single-precision copy of A"),
      plan_(engine, A.layout(), {Precision::mixed, pivoting}) {}

template <class T>
Fallback MixedLu<T>::factor(Survey of_a, const std::function<void(double)>& progress) {
    const auto signature = signature_for<T>("the mixed factorization").with("A", A_.layout());
    return engine_.call(signature, [&]() -> Fallback {
        check_system(A_.layout(), A_.layout());
        original_ = std::move(of_a);
        if (original_.not_finite) return "A is not finite";
        Equilibration found = find_scaling(engine_, A_, original_);
        scaling_ = std::move(found.scaling);
        {
            const auto rows = upload_share(engine_, A_.layout().rows, scaling_.rows);
            const auto columns = upload_share(engine_, A_.layout().cols, scaling_.columns);
            engine_.kernels<T>().demote(engine_.queue(Lane::lead), {rows.get(), columns.get()},
                                        A_.local(), LU_.local());
        }
        scaled_ = {survey_rows(engine_, LU_), std::move(found.columns)};
        if (!all_finite(scaled_.rows)) return "the single-precision copy overflows";
        factors_.pivots = plan_.factor(LU_, {.stop_at_zero_pivot = true, .progress = progress});
        is_proven_ = false;
        if (factors_.pivots.info == 0) return std::nullopt;
        return fmt::format("the single-precision copy has a zero pivot in column {}",
                           factors_.pivots.info);
    });
}

template <class T>
Fallback MixedLu<T>::solve(DeviceMatrix<T>& B, Op op) {
    const auto signature = signature_for<T>("the mixed solve")
                               .with("B", B.layout())
                               .with("the transposition", static_cast<char>(op));
    return engine_.call(signature, [&]() -> Fallback {
        check_system(A_.layout(), B.layout());
        iterations_ = 0;
        if (B.rows() == 0) return std::nullopt;
        if (Fallback reason = check_columns(B.rows(), B.cols())) return reason;

        const Memory::Recycling recycling(engine_.memory());
        const Dense<T> given = replicate(engine_, B, {0, B.cols()});
        Dense<T> wanted = scaled(op == Op::none ? scaling_.rows : scaling_.columns, given);
        for (Index j = 0; j < B.cols(); ++j) {
            if (largest<T>(wanted.column(j), as_is) < smallest_column &&
                largest(given.column(j), as_is) > 0) {
                return "a right-hand side underflows once it is scaled";
            }
        }

        // A consistent right-hand side converges even where A is singular, and a random one does
        // not. It rides along with the first solve, which costs less than estimating rcond first.
        if (!is_proven_) {
            ++wanted.cols;
            for (Index i = 0; i < B.rows(); ++i) {
                wanted.entries.push_back(Generator{.seed = 0x5eed}.entry(i, -1, B.rows(), 0));
            }
        }
        Refinement refinement(*this, op, std::move(wanted), !is_proven_);
        if (Fallback reason = refinement.run()) return reason;
        is_proven_ = true;
        Dense<T> X = refinement.solution();
        X.cols = B.cols();
        assign(engine_, X, B);
        return std::nullopt;
    });
}

template <class T>
double MixedLu<T>::reciprocal_condition(bool equilibrated) const {
    if (!equilibrated) {
        return lusolve::reciprocal_condition(engine_, factors_, original_.one_norm(), scaling_);
    }
    return lusolve::reciprocal_condition(engine_, factors_, scaled_.one_norm());
}

template class MixedLu<double>;
template class MixedLu<std::complex<double>>;

}  // namespace lusolve
