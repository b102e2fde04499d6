#pragma once

#include <optional>
#include <string>
#include <vector>

#include "plan/footprint.hpp"

namespace lusolve::plan {

/// The devices that a job must fit.
struct Room {
    Tuning tuning;
    bool on_gpus = true;
    double bytes = 0;  ///< That each rank may take.
};

/// What the user has left open. A job has the defaults for those.
struct Leeway {
    bool grid = false;
    bool block = false;
    bool pivoting = false;
};

/// Finds the grid, block and pivoting with which a job fits, for `plan` and `solve` alike. All is
/// collective, and depends on nothing but the arguments.
class Fitter {
public:
    Fitter(Team& team, Room room, Leeway leeway)
        : team_(team), room_(std::move(room)), leeway_(leeway) {}

    /// The job itself if it fits. Otherwise it gets the largest block that does, then another grid,
    /// and only then tournament pivoting, which alone changes the pivots.
    std::optional<Job> fit(const Job& job) const;

    /// With the choices that take the least memory, whether or not it then fits.
    Job leanest(const Job& job) const;

    /// The job with another n, and with the default block for that unless it is fixed.
    Job resized(Job job, Index n) const;

    /// The largest n that fits with the job's own grid and pivoting, and that block.
    Index largest_order(const Job& job) const;

    /// The largest job that `fit` accepts, as it leaves it. An order that it accepts is `known`.
    Job largest_fitted(const Job& job, Index known) const;

    /// On any grid. Nothing if it is beyond `most`.
    std::optional<int> least_gpus(const Job& job, int most) const;

private:
    bool fits(const Job& job) const;
    bool allows(const Job& job, Pivoting rule, int process_rows) const;
    Job with_least_block(Job job, GridShape grid, Pivoting pivoting) const;

    /// The job on each grid and with each rule that it may have, the most welcome first.
    std::vector<Job> lean_variants(const Job& job) const;

    Index order_beyond_room(const Job& job) const;

    Team& team_;
    Room room_;
    Leeway leeway_;
};

/// How a fitted job differs from the one with the defaults.
struct Concessions {
    Concessions() = default;
    Concessions(const Job& usual, const Job& fitted);

    std::vector<std::string> options;  ///< "grid", "block" or "pivot".
    std::string text;                  ///< "--block 512 in place of 1024"
};

}  // namespace lusolve::plan
