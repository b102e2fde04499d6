#pragma once

#include <algorithm>
#include <limits>

#include "solve/gmres.hpp"
#include "solve/mixed.hpp"

namespace lusolve {

/// Decides how far GMRES must go on one block of right-hand sides, and when to give up. It solves
/// S Y = R B, with each column of B brought near 1. For bodies; all is collective.
template <class T>
class MixedLu<T>::Refinement {
public:
    /// With `probe`, one more right-hand side rides along, a random one.
    Refinement(MixedLu& lu, const DeviceMatrix<T>& B, Op op, bool probe)
        : lu_(lu),
          engine_(lu.engine_),
          op_(op),
          given_(B.cols()),
          layout_(B.layout().with_columns(given_ + (probe ? 1 : 0))),
          system_(engine_, lu.A_, lu.scaling_, lu.factors_, op, layout_),
          gmres_(engine_, system_, layout_),
          B_(engine_, layout_, "refinement"),
          Y_(engine_, layout_, "refinement"),
          R_(engine_, layout_, "refinement"),
          unscale_rows_(system_.row_scales()),
          is_stuck_(B_.cols()) {
        for (double& factor : unscale_rows_) factor = 1 / factor;
        generate(engine_, {.seed = 0x5eed'f00d'0bad'cafe}, B_);
        DeviceMatrix<T> scaled = given_part(B_);
        copy(engine_, B, scaled);
        unscale_columns_ = scale_right_hand_sides(engine_, system_.row_scales(), scaled);
        b_ = measure(B_, unscale_rows_);
    }

    Fallback run() {
        // A native solve ends between these. Rounding in the residual can hide the first.
        const double root = std::sqrt(double(B_.rows()));
        const double goal = unit_roundoff<T> * std::max(root / 16, 1.0);
        const double tolerable = unit_roundoff<T> * std::max(root / 4, 2.0);

        system_.precondition(B_.local(), Y_.local());
        std::vector<double> last(B_.cols(), std::numeric_limits<double>::infinity());
        for (;;) {
            measure_residuals();
            std::vector<double> sizes(B_.cols());
            std::vector<double> wanted(B_.cols());
            for (Index j = 0; j < B_.cols(); ++j) {
                const double error = error_of(j, goal);
                const bool is_falling = 2 * error < std::exchange(last[j], error);
                is_stuck_[j] = is_stuck_[j] || !is_falling || lu_.iterations_ >= most_iterations;
                if (is_stuck_[j] && !(error <= tolerable)) {
                    return fmt::format("refinement stalled after {} iterations", lu_.iterations_);
                }
                if (is_stuck_[j] || error <= goal) continue;
                sizes[j] = r_.scaled[j].largest;
                wanted[j] = 0.8 * goal / error;
            }
            if (std::ranges::count(sizes, 0.0) == B_.cols()) {
                return check_rows(row_allowance * tolerable);
            }
            run_cycles(sizes, wanted);
        }
    }

    void write_solution(DeviceMatrix<T>& X) {
        copy(engine_, given_part(Y_), X);
        scale(engine_, {system_.column_scales(), unscale_columns_}, X);
    }

private:
    static constexpr int most_iterations = 50;

    /// A singular matrix meets any backward error with a large enough x. So the probe's residual
    /// must also shrink to this fraction of its right-hand side.
    static constexpr double probe_reduction = 1e-3;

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
        return {survey_columns(engine_, X), survey_columns(engine_, X, to_original)};
    }

    void measure_residuals() {
        system_.negated_product(Y_.local(), R_.local());
        engine_.kernels<T>().add(engine_.queue(Lane::lead), B_.local(), R_.local());
        r_ = measure(R_, unscale_rows_);
        y_ = measure(Y_, system_.column_scales());
    }

    /// The larger of the backward errors in the two systems.
    double error_of(Index j, double goal) const {
        const auto error = [&](long double norm, std::vector<Sizes> Measures::*system) {
            const double x = (y_.*system)[j].largest;
            const double r = (r_.*system)[j].largest;
            if (std::isinf(x + r)) return x + r;
            return r == 0 ? 0 : double(r / (norm * x + (b_.*system)[j].largest));
        };
        const double in_scaled = error(scaled_norm_, &Measures::scaled);
        if (j < given_) return std::max(in_scaled, error(original_norm_, &Measures::original));
        return std::max(in_scaled, r_.scaled[j].largest / probe_reduction * goal);
    }

    /// Until each residual that has a size is down by the `wanted` factor, or will not get there.
    void run_cycles(const std::vector<double>& sizes, const std::vector<double>& wanted) {
        gmres_.start(R_.local(), sizes);
        for (Index step = 1; gmres_.any_is_running(); ++step) {
            gmres_.advance();
            ++lu_.iterations_;
            for (Index j = 0; j < B_.cols(); ++j) {
                if (!gmres_.is_running(j)) continue;
                const double now = gmres_.cycle(j).reduction(step);
                is_stuck_[j] = step >= 3 && !(2 * now < gmres_.cycle(j).reduction(step - 3));
                if (is_stuck_[j] || !(now > wanted[j]) || step == Gmres<T>::longest_cycle) {
                    gmres_.stop(j);
                }
            }
        }
        gmres_.correct(Y_.local());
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
    ScaledSystem<T> system_;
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
    double largest_entry_ = lu_.scaled_.largest_entry();
    double scaled_norm_ = norm_of(lu_.scaled_);
    double original_norm_ = norm_of(lu_.original_);
};

}  // namespace lusolve
