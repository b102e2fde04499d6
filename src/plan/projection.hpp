#pragma once

#include <optional>

#include "comm/protocol/team.hpp"
#include "grid/volume.hpp"
#include "plan/machine.hpp"
#include "plan/simulation.hpp"

/// What a factorization would need, found by rehearsing the real one on stand-ins for the GPUs.
/// The functions are collective, and every rank does all the work.
namespace lusolve::plan {

struct Job {
    Index n = 0;
    ScalarType type = ScalarType::d;
    GridShape grid;
    Index block = 0;
    Pivoting pivoting = Pivoting::partial;
    Products products = Products::automatic;

    int gpus() const { return grid.rows * grid.cols; }
};

/// Bytes of device memory, on the rank that needs most.
struct Footprint {
    double matrix = 0;
    double workspace = 0;

    double total() const { return matrix + workspace; }
};

Footprint footprint(Team& team, const Machine& machine, const Job& job);

struct Projection {
    Course course;
    std::vector<Volume> volumes;  ///< By rank.
};

/// For a matrix whose pivots lie anywhere, as a random one's do. Empty for a job of too many steps
/// to rehearse.
std::optional<Projection> project(Team& team, const Machine& machine, const Job& job,
                                  const std::function<void(double)>& progress = {});

}  // namespace lusolve::plan
