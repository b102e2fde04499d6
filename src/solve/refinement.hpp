#pragma once

#include <functional>
#include <optional>

#include "solve/gmres.hpp"
#include "solve/iterate.hpp"

namespace lusolve {

/// How hard refinement tries.
struct Effort {
    enum class Krylov : std::uint8_t { never, where_steps_crawl, always };

    int patience = 1;  ///< A column is given up after so many steps in a row that gain nothing.
    Krylov gmres = Krylov::never;
    int most_steps = 30;
};

/// Iterative refinement of one batch (GERFS, GERFSX). A step solves for the residual with the
/// factors, or with a cycle of GMRES that they precondition. For bodies; all is collective.
template <class T>
class Refinement {
public:
    using V = Double<T>;

    Refinement(Engine& engine, Iterate<T>& iterate, const Preconditioner<V>& factors, Op op,
               Effort effort)
        : engine_(engine),
          iterate_(iterate),
          precondition_(factors.plan(op, iterate.layout())),
          effort_(effort),
          D_(engine, iterate.layout(), "refinement"),
          steps_(D_.cols()),
          stalls_(D_.cols()) {}

    /// Improves each column until it `is_good`, or gains no more. Returns its last measure.
    std::vector<ColumnErrors> run(const std::function<bool(const ColumnErrors&)>& is_good) {
        std::vector<ColumnErrors> now = iterate_.measure();
        for (int round = 0; round < effort_.most_steps && cycles_ < most_cycles; ++round) {
            std::vector<double> sizes(now.size());
            bool is_far = false;
            for (std::size_t j = 0; j < now.size(); ++j) {
                if (is_good(now[j]) || !can_gain(now[j]) || stalls_[j] >= effort_.patience) {
                    continue;
                }
                sizes[j] = now[j].residual.largest;
                is_far = is_far || is_far_from_noise(now[j]);
                ++steps_[j];
            }
            if (std::ranges::count(sizes, 0.0) == std::ssize(sizes)) break;
            if (is_far && effort_.gmres == Effort::Krylov::always) {
                run_cycle(sizes);
            } else {
                take_step(sizes);
            }
            iterate_.add(D_.local());
            const std::vector<ColumnErrors> before = std::exchange(now, iterate_.measure());
            note_progress(sizes, before, now);
        }
        return now;
    }

    const std::vector<int>& steps() const { return steps_; }

    /// With GMRES throughout, if it has turned to that.
    Effort effort() const { return effort_; }

private:
    static constexpr int most_cycles = 8;
    static constexpr double cycle_reduction = 1e-5;

    bool can_gain(const ColumnErrors& column) const {
        const bool is_at_floor =
            column.worst_ratio <= iterate_.noise() && column.backward <= 2 * unit_roundoff<T>;
        return std::isnormal(column.residual.largest) && !is_at_floor;
    }

    /// Otherwise only equations with small terms are left to mend, which GMRES does not see.
    bool is_far_from_noise(const ColumnErrors& column) const {
        return column.residual.largest > 16 * iterate_.noise() * column.terms.largest;
    }

    void note_progress(const std::vector<double>& sizes, const std::vector<ColumnErrors>& before,
                       const std::vector<ColumnErrors>& now) {
        bool crawls = false;
        for (std::size_t j = 0; j < now.size(); ++j) {
            if (sizes[j] == 0) continue;
            const double reduction = now[j].residual.largest / sizes[j];
            const bool gains = reduction <= 0.5 || now[j].worst_ratio <= before[j].worst_ratio / 2;
            stalls_[j] = gains ? 0 : stalls_[j] + 1;
            crawls = crawls || (reduction > 0.25 && is_far_from_noise(now[j]));
        }
        if (!crawls || effort_.gmres != Effort::Krylov::where_steps_crawl) return;
        effort_.gmres = Effort::Krylov::always;
        std::ranges::fill(stalls_, 0);
    }

    /// These two leave in D the correction of each column whose residual has a size.
    void take_step(const std::vector<double>& sizes) {
        std::vector<double> units(sizes.size(), 1);
        engine_.queue(Lane::lead).copy(iterate_.residuals().local(), D_.local());
        for (Index j = 0; j < D_.cols(); ++j) {
            if (sizes[j] > 0) {
                units[j] = std::ldexp(1.0, std::ilogb(sizes[j]));
            } else {
                engine_.queue(Lane::lead).zero(D_.part({0, D_.rows()}, {j, j + 1}));
            }
        }
        scale(engine_, {.columns = reciprocals(units)}, D_);
        precondition_(D_.local(), D_.local());
        scale(engine_, {.columns = std::move(units)}, D_);
    }

    void run_cycle(const std::vector<double>& sizes) {
        ++cycles_;
        if (!gmres_) {
            gmres_.emplace(engine_,
                           std::bind_front(&ScaledSystem<T>::negated_product, &iterate_.system()),
                           precondition_, D_.layout());
        }
        gmres_->start(iterate_.residuals().local(), sizes);
        while (gmres_->can_advance()) {
            gmres_->advance();
            for (Index j = 0; j < D_.cols(); ++j) {
                const Hessenberg<V>& cycle = gmres_->cycle(j);
                if (!(cycle.reduction(cycle.steps()) > cycle_reduction)) gmres_->stop(j);
            }
        }
        engine_.queue(Lane::lead).zero(D_.local());
        gmres_->correct(D_.local());
    }

    Engine& engine_;
    Iterate<T>& iterate_;
    BlockMap<V> precondition_;
    Effort effort_;
    DeviceMatrix<V> D_;
    std::optional<Gmres<V>> gmres_;
    std::vector<int> steps_;
    std::vector<int> stalls_;
    int cycles_ = 0;
};

}  // namespace lusolve
