#pragma once

#include <algorithm>
#include <bit>
#include <limits>

#include "driver/mixed.hpp"
#include "solve/gmres.hpp"
#include "solve/scaled_system.hpp"

namespace lusolve {

/// Decides how far GMRES must go on one block of right-hand sides, and when to give up. It solves
/// S Y = R B, with each column of B brought near 1. For bodies; all is collective.
template <class T>
class MixedLu<T>::Iteration {
public:
    /// With `probe`, one more right-hand side rides along, a random one that differs from matrix
    /// to matrix.
    Iteration(MixedLu& lu, const DeviceMatrix<T>& B, Op op, bool probe)
        : lu_(lu),
          engine_(lu.engine_),
          op_(op),
          given_(B.cols()),
          layout_(B.layout().with_columns(given_ + (probe ? 1 : 0))),
          scaling_(lu.factors_.scaling.after(op)),
          system_(engine_, lu.A_, lu.factors_.scaling, op, layout_, Summation::plain),
          precondition_(lu.preconditioner().plan(op, layout_)),
          gmres_(engine_, std::bind_front(&ScaledSystem<T>::negated_product, &system_),
                 precondition_, layout_),
          B_(engine_, layout_, "refinement"),
          Y_(engine_, layout_, "refinement"),
          R_(engine_, layout_, "refinement"),
          unscale_rows_(reciprocals(scaling_.rows)),
          is_stuck_(B_.cols()) {
        generate(engine_, {.seed = std::bit_cast<std::uint64_t>(scaled_norm_)}, B_);
        DeviceMatrix<T> scaled = given_part(B_);
        copy(engine_, B, scaled);
        unscale_columns_ = scale_right_hand_sides(engine_, scaling_.rows, scaled);
        b_ = measure(B_, unscale_rows_);
    }

    /// Each is one solve with the factors and one product with A.
    int iterations() const { return iterations_; }

    Fallback run() {
        precondition_(B_.local(), Y_.local());
        measure_residuals();
        first_size_ = y_.scaled.back().largest;
        std::vector<double> last(B_.cols(), std::numeric_limits<double>::infinity());
        for (;; measure_residuals()) {
            std::vector<double> sizes(B_.cols());
            std::vector<double> wanted(B_.cols());
            for (Index j = 0; j < B_.cols(); ++j) {
                const double error = j < given_ ? error_of(j) : error_of_probe();
                const bool is_falling = 2 * error < std::exchange(last[j], error);
                is_stuck_[j] = is_stuck_[j] || !is_falling || iterations_ >= most_iterations;
                if (is_stuck_[j] && !(error <= tolerable_)) {
                    return fmt::format("refinement stalled after {} iterations", iterations_);
                }
                if (is_stuck_[j] || error <= goal_) continue;
                sizes[j] = r_.scaled[j].largest;
                wanted[j] = 0.8 * goal_ / error;
            }
            if (std::ranges::count(sizes, 0.0) == B_.cols()) return check_solution();
            run_cycles(sizes, wanted);
        }
    }

    /// How many times its first approximation the probe's solution has become.
    double growth_of_probe() const { return y_.scaled.back().largest / first_size_; }

    void write_solution(DeviceMatrix<T>& X) {
        copy(engine_, given_part(Y_), X);
        scale(engine_, {scaling_.columns, unscale_columns_}, X);
    }

private:
    /// A fallback is cheap only if it comes early. So the first iterations are a trial, whose pace
    /// must promise an end in time, and those that pass it get until they have cost a native solve.
    static constexpr int trial_iterations = 6;
    static constexpr double trial_reduction = 1.0 / 16;
    static constexpr int most_iterations = 80;

    /// A singular matrix meets any backward error with a large enough x. So the probe's residual
    /// must also shrink to this fraction of its right-hand side. Times the root of n, that is about
    /// the chance that the probe is so nearly consistent.
    static constexpr double probe_reduction = 1e-6;

    /// How far a single equation's backward error may exceed the whole system's.
    static constexpr double row_allowance = 0x1p12;

    /// The columns of a block of vectors, in the scaled and in the original system.
    struct Measures {
        std::vector<Sizes> scaled;
        std::vector<Sizes> original;
    };

    double norm_of(const Survey& A) const {
        return op_ == Op::none ? A.infinity_norm() : A.one_norm();
    }

    DeviceMatrix<T> given_part(DeviceMatrix<T>& X) const {
        return {layout_.with_columns(given_), X.part({0, X.rows()}, {0, given_})};
    }

    Measures measure(const DeviceMatrix<T>& X, const std::vector<double>& to_original) const {
        const std::vector<Sizes> scaled = survey_columns(engine_, X);
        return {scaled, to_original.empty() ? scaled : survey_columns(engine_, X, to_original)};
    }

    void measure_residuals() {
        system_.negated_product(Y_.local(), R_.local());
        engine_.kernels<T>().add(engine_.queue(Lane::lead), B_.local(), R_.local());
        r_ = measure(R_, unscale_rows_);
        y_ = measure(Y_, scaling_.columns);
    }

    static double backward_error(long double norm, Sizes x, Sizes b, Sizes r) {
        if (std::isinf(x.largest + r.largest)) return std::numeric_limits<double>::infinity();
        return r.largest == 0 ? 0 : double(r.largest / (norm * x.largest + b.largest));
    }

    double scaled_error(Index j) const {
        return backward_error(scaled_norm_, y_.scaled[j], b_.scaled[j], r_.scaled[j]);
    }

    double error_of(Index j) const {
        return std::max(scaled_error(j), backward_error(original_norm_, y_.original[j],
                                                        b_.original[j], r_.original[j]));
    }

    /// At most the goal, once the probe has passed.
    double error_of_probe() const {
        return std::max(scaled_error(given_), r_.scaled[given_].largest / probe_reduction * goal_);
    }

    /// Until each residual that has a size is down by the `wanted` factor. One that crawls ends
    /// them all, since it may well call for a fallback.
    void run_cycles(const std::vector<double>& sizes, const std::vector<double>& wanted) {
        gmres_.start(R_.local(), sizes);
        for (bool goes_on = true; goes_on && gmres_.can_advance();) {
            gmres_.advance();
            ++iterations_;
            for (Index j = 0; j < B_.cols(); ++j) {
                if (!gmres_.is_running(j)) continue;
                const Hessenberg<T>& cycle = gmres_.cycle(j);
                if (cycle.reduction(cycle.steps()) <= wanted[j]) {
                    gmres_.stop(j);
                } else if (crawls(cycle)) {
                    is_stuck_[j] = true;
                    goes_on = false;
                }
            }
        }
        gmres_.correct(Y_.local());
    }

    bool crawls(const Hessenberg<T>& cycle) const {
        const Index step = cycle.steps();
        const double now = cycle.reduction(step);
        const bool is_on_trial = iterations_ <= trial_iterations;
        if (std::isnan(now)) return true;
        if (is_on_trial && step == trial_iterations && now > trial_reduction) return true;
        const Index to_halve = is_on_trial ? 3 : 8;
        return step >= to_halve && !(2 * now < cycle.reduction(step - to_halve));
    }

    Fallback check_solution() {
        for (Index j = 0; j < given_; ++j) {
            const double largest = y_.original[j].largest * unscale_columns_[j];
            if (std::isinf(largest)) return "the refined solution overflows";
        }
        return check_rows(row_allowance * tolerable_);
    }

    /// Norms hide an equation whose terms are all tiny, which a native solve may well get right.
    /// So each residual is held against its own row of |S| |Y| + |B|.
    Fallback check_rows(double most) {
        const auto column = [&](const DeviceMatrix<T>& X, Index j) {
            return replicate(engine_, X, {j, j + 1}).entries;
        };
        const auto& rows = op_ == Op::none ? lu_.scaled_.rows : lu_.scaled_.columns;
        const double least_sum = std::ranges::min(rows, {}, &Sizes::sum).sum;
        std::optional<DeviceMatrix<T>> all_terms;
        for (Index j = 0; j < given_; ++j) {
            if (all_rows_reach(r_.scaled[j].largest / most, least_sum, column(Y_, j))) continue;
            if (!all_terms) {
                system_.negated_terms(Y_.local(),
                                      all_terms.emplace(engine_, layout_, "refinement").local());
            }
            const std::vector<T> terms = column(*all_terms, j);
            const std::vector<T> b = column(B_, j);
            const std::vector<T> r = column(R_, j);
            for (std::size_t i = 0; i < r.size(); ++i) {
                if (std::abs(r[i]) <= most * (std::abs(terms[i]) + std::abs(b[i]))) continue;
                return fmt::format(
                    "refinement leaves equation {} inexact, whose terms are tiny beside the others",
                    i + 1);
            }
        }
        return std::nullopt;
    }

    /// Whether |S| |y| is sure to reach `size` in every row, which spares a dense S that product:
    /// half of any row's sum lies beside entries of y that are not among the few smallest.
    bool all_rows_reach(double size, double least_sum, const std::vector<T>& y) const {
        const double enough = size / (least_sum / 2);
        const auto small = std::ranges::count_if(y, [&](T entry) {
            return std::max(std::abs(std::real(entry)), std::abs(std::imag(entry))) < enough;
        });
        return double(small) * largest_entry_ <= least_sum / 2;
    }

    MixedLu& lu_;
    Engine& engine_;
    Op op_;
    Index given_;  ///< The columns before the probe.
    Layout layout_;
    Scaling scaling_;  ///< Of op(A).
    ScaledSystem<T> system_;
    BlockMap<T> precondition_;
    Gmres<T> gmres_;
    DeviceMatrix<T> B_;
    DeviceMatrix<T> Y_;
    DeviceMatrix<T> R_;  ///< B - S Y.
    std::vector<double> unscale_rows_;
    std::vector<double> unscale_columns_;
    Measures b_;
    Measures y_;
    Measures r_;
    std::vector<bool> is_stuck_;
    double first_size_ = 0;
    int iterations_ = 0;
    double largest_entry_ = largest_entry(lu_.scaled_.columns);
    double scaled_norm_ = norm_of(lu_.scaled_);
    double original_norm_ = norm_of(lu_.original_);

    /// A native solve ends between these errors. Rounding in the residual can hide the first.
    double goal_ = unit_roundoff<T> * std::max(std::sqrt(double(B_.rows())) / 16, 1.0);
    double tolerable_ = unit_roundoff<T> * std::max(std::sqrt(double(B_.rows())) / 4, 2.0);
};

}  // namespace lusolve
