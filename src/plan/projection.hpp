#pragma once

#include <optional>

#include "comm/protocol/team.hpp"
#include "grid/volume.hpp"
#include "plan/job.hpp"
#include "plan/machine.hpp"
#include "plan/simulation.hpp"

/// How a factorization would go, found by rehearsing the real one on stand-ins for the GPUs.
namespace lusolve::plan {

struct Projection {
    Course course;
    std::vector<Volume> volumes;  ///< By rank.
};

/// Collective, and every rank does all the work. For a job that fits, and whose pivots lie
/// anywhere, as a random matrix's do. Empty if it has too many steps to rehearse.
std::optional<Projection> project(Team& team, const Machine& machine, const Job& job,
                                  const std::function<void(double)>& progress = {});

}  // namespace lusolve::plan
