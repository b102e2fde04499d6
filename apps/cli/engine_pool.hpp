#pragma once

#include <map>
#include <memory>
#include <vector>

#include "comm/arrangement.hpp"
#include "comm/engine.hpp"

namespace lusolve::cli {

/// A team's engines, one for each back end and grid, so that later jobs need no start-up. A team
/// works with one at a time: the one that `resume` or `open` gave last. The others only hold their
/// matrices.
class EnginePool {
public:
    explicit EnginePool(Team& team) : team_(team) {}

    /// Collective the first time.
    const Placement& placement(bool look_for_gpus);

    /// Null if no such engine is open.
    std::shared_ptr<Engine> resume(const Arrangement& arrangement);

    /// Collective.
    std::shared_ptr<Engine> open(const Arrangement& arrangement);

    /// Closes those that nobody else holds. The team then works with none.
    void close_unused();

private:
    struct Entry {
        BackendKind backend;
        std::shared_ptr<Engine> engine;
        Team::Resources* resources;
    };

    Team& team_;
    std::map<bool, Placement> placements_;
    std::vector<Entry> entries_;
};

}  // namespace lusolve::cli
