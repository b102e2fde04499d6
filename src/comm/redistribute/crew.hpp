#pragma once

#include <functional>
#include <vector>

#include "comm/protocol/team.hpp"

namespace lusolve {

/// Threads that help a body with plain host work, since one thread cannot fill the memory bus.
class Crew {
public:
    /// `threads` counts the body's own. The others start when they are first needed.
    Crew(Team& team, int threads) : team_(team), helpers_(std::max(threads, 1) - 1) {}

    /// For bodies. Runs `task(i)`, which must not throw, for each i below `count`. No task is
    /// running once this has returned, or has been unwound by a failure.
    void run(Index count, const std::function<void(Index)>& task);

private:
    Team& team_;
    std::vector<Worker> helpers_;
};

}  // namespace lusolve
