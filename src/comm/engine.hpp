#pragma once

#include <array>
#include <memory>
#include <span>

#include "comm/backend.hpp"
#include "comm/protocol/team.hpp"
#include "device/memory.hpp"
#include "device/timeline.hpp"
#include "grid/volume.hpp"

namespace lusolve {

/// A team on a process grid, with each rank's device and the channel between them: all that an
/// algorithm needs. A team has one engine at a time, which stays usable after any failure but
/// `rank_lost`. Matrices must not outlive it.
class Engine final : private Team::Resources {
public:
    /// Collective. All ranks compute.
    Engine(Team& team, GridShape shape, const Backend& backend);

    /// Collective. Ranks that are not on `grid` leave `backend` alone, and get an idle host device.
    /// They make the same calls, but must skip the algorithms in their bodies.
    Engine(Team& team, ProcessGrid grid, const Backend& backend);
    Engine(const Engine&) = delete;
    Engine& operator=(const Engine&) = delete;
    ~Engine() { team_.attach(nullptr); }

    Team& team() { return team_; }
    const ProcessGrid& grid() const { return grid_; }
    bool computes() const { return grid_.has_me(); }
    Device& device() { return *device_; }
    Memory& memory() { return memory_; }
    Timeline& timeline() { return timeline_; }
    Queue& queue(Lane lane) { return device_->queue(lane); }

    /// The ranks that compute on this rank's host.
    Index members_on_host() const;

    /// Since the engine was made.
    Volume& volume() { return volume_; }

    template <class T>
    Kernels<T>& kernels() {
        return *std::get<Kernels<T>*>(device_->kernel_set());
    }

    /// An m x n matrix on this grid, whose first block is on process (source_row, source_col).
    Layout layout(Index m, Index n, Index block, int source_row = 0, int source_col = 0) const {
        return {{m, block, grid_.shape.rows, source_row, grid_.row()},
                {n, block, grid_.shape.cols, source_col, grid_.col()}};
    }

    /// Collective. `Team::call` for a body that uses the device, which is idle before and after.
    template <class Body>
    auto call(const Signature& signature, Body&& body) {
        return team_.call(signature, [&] {
            prepare();
            if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
                body();
                synchronize();
            } else {
                auto result = body();
                synchronize();
                return result;
            }
        });
    }

    // The rest is for bodies.

    void wait(const Fence& fence);

    /// Waits for all queues.
    void synchronize();

    /// Transfers run one at a time, in the order of these calls, whatever their lanes. All ranks
    /// follow one program, so that order cannot deadlock, and NCCL demands it.
    void exchange(Lane lane, Scope scope, const Transfer& transfer);
    void broadcast(Lane lane, Scope scope, int root, std::span<std::byte> bytes);

    /// A piece of staging memory, one of a few that take turns.
    struct Stage {
        static constexpr Index bytes = 4 * MiB;

        Buffer<std::byte> memory;
        Fence last_use;  ///< Whoever queues a copy of `memory` sets this.
    };

    /// The next stage, once its last use has passed.
    Stage& next_stage();

private:
    void prepare();
    void check_channel();

    template <class Enqueue>
    void in_turn(Lane lane, const Enqueue& enqueue);

    Traffic traffic() const override { return channel_->traffic(); }
    void sever() override { channel_->abort(); }
    void clear() override;

    Team& team_;
    ProcessGrid grid_;
    std::unique_ptr<Device> device_;
    std::unique_ptr<Channel> channel_;
    Memory memory_;
    Timeline timeline_;
    std::array<Stage, 4> stages_;
    std::size_t stage_ = 0;
    Fence last_transfer_;
    Volume volume_;
};

/// Throws `invalid_input` unless `shape` has a place for each of `ranks` ranks, and no more.
void check_grid(GridShape shape, int ranks);

}  // namespace lusolve
