#pragma once

#include <map>
#include <memory>
#include <vector>

#include "comm/placement.hpp"
#include "lusolve/context.hpp"

namespace lusolve::cli {

/// A team's contexts, one for each back end and grid, so that later jobs need no start-up. A team
/// works with one at a time: the one that `resume` or `open` gave last. The others only hold their
/// matrices.
class ContextPool {
public:
    explicit ContextPool(Team& team) : team_(team) {}

    /// Collective the first time.
    const Placement& placement(bool look_for_gpus);

    /// Null if no such context is open.
    std::shared_ptr<Context> resume(BackendKind backend, GridShape grid);

    /// Collective.
    std::shared_ptr<Context> open(const Placement& placement, BackendKind backend, GridShape grid);

    /// Closes those that nobody else holds. The team then works with none.
    void close_unused();

private:
    struct Entry {
        std::shared_ptr<Context> context;
        Team::Resources* resources;
    };

    Team& team_;
    std::map<bool, Placement> placements_;
    std::vector<Entry> entries_;
};

}  // namespace lusolve::cli
