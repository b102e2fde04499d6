#pragma once

#include <string>

#include "comm/placement.hpp"
#include "lusolve/context.hpp"

namespace lusolve::detail {

/// Who computes, and on what. All ranks reach the same one.
struct Arrangement {
    BackendKind backend;
    std::string reason;
    ProcessGrid grid;  ///< Of all ranks.
    ProcessGrid computing;
};

/// Throws if the options cannot be met.
Arrangement arrange(const Placement& placement, const ContextOptions& options, const Roster& roster,
                    int rank);

}  // namespace lusolve::detail
