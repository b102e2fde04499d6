#pragma once

#include <string>

#include "comm/placement.hpp"
#include "lusolve/context.hpp"

namespace lusolve {

/// Who computes, and on what. All ranks reach the same one.
struct Arrangement {
    BackendKind backend;
    std::string reason;
    ProcessGrid grid;  ///< Of all ranks.
    ProcessGrid computing;
    int ranks_on_device;  ///< Those that compute in the memory that this rank would.
    int gpu;              ///< This rank's, on the cuda back end.
    PeakFlops peak{};     ///< There, of the slowest GPU.

    Backend make_backend() const {
        return backend == BackendKind::cuda ? cuda_backend(gpu) : cpu_backend();
    }
};

/// Throws if the options cannot be met.
Arrangement arrange(const Placement& placement, const ContextOptions& options, const Roster& roster,
                    int rank);

}  // namespace lusolve
