#pragma once

#include <array>
#include <cstdint>
#include <set>
#include <span>
#include <vector>

#include "comm/process_grid.hpp"
#include "device/device.hpp"
#include "plan/rates.hpp"

namespace lusolve::plan {

/// The point in a lane at which its first `tasks` have run.
struct Mark {
    Lane lane = Lane::lead;
    std::uint32_t tasks = 0;
};

/// One entry of a lane: a wait, local work, or a transfer.
struct Task {
    Cost cost;
    Mark after;  ///< It begins no sooner.

    /// Of a transfer, which begins once these positions in its scope have reached theirs.
    Scope scope = Scope::row;
    std::span<const int> peers;
    const char* purpose = nullptr;
};

/// All that one rank queues, by lane.
class Script {
public:
    void add_work(Lane lane, Cost cost);

    /// Keeps its own copy of the task's peers, which are in order.
    void add_transfer(Lane lane, Task task);

    Mark mark(Lane lane);
    void wait(Lane lane, Mark mark);

    /// Nothing that the host queues later can begin before `mark`.
    void wait_on_host(Mark mark);

    const std::vector<Task>& tasks(Lane lane) const { return tasks_.at(index_of(lane)); }

    static std::size_t index_of(Lane lane) { return static_cast<std::size_t>(lane); }

private:
    template <class Value>
    using ByLane = std::array<Value, lanes.size()>;

    ByLane<std::vector<Task>> tasks_;
    ByLane<bool> is_open_{};                   ///< Whether more work may join the last task.
    ByLane<ByLane<std::uint32_t>> awaited_{};  ///< By the lane that waits, then the other.
    std::set<std::vector<int>> peer_lists_;    ///< Few, and shared by all transfers.
};

}  // namespace lusolve::plan
