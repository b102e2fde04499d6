#pragma once

#include <array>
#include <memory>

#include "comm/engine.hpp"
#include "comm/redistribute/crew.hpp"
#include "comm/redistribute/shared_outbox.hpp"
#include "comm/redistribute/spread.hpp"

namespace lusolve {

/// Copies matrices between any two distributions, grids and kinds of memory.
///
/// A copy goes in steps, in each of which every two ranks exchange the same share of the columns
/// that they have in common, so all stay busy whatever the blocks. Steps overlap: while one leaves
/// a GPU, the one before travels through MPI, and the one before that goes to a GPU.
class Redistributor {
public:
    /// Large enough that a step outweighs waking the threads and launching its copies.
    static constexpr Index default_step_bytes = 16 * MiB;

    /// Collective. Takes all the buffers that any copy needs: four of `step_bytes`, and on a GPU
    /// six more that are pinned. They must hold two entries for each process column.
    Redistributor(Engine& engine, int threads, Index step_bytes = default_step_bytes);

    /// Collective, for bodies on all ranks of the team. The two have one shape, and do not overlap.
    void copy(const Spread& from, const Spread& to);

    /// The same while kernels run on a GPU. It reads behind all that is on the store lane, and
    /// writes behind all that is on the load lane.
    void stream(const Spread& from, const Spread& to);

private:
    class Band;

    /// What one end of a copy uses, step by step in turn.
    struct Buffers {
        std::array<std::unique_ptr<std::byte[]>, 2> mail;  // NOLINT(modernize-avoid-c-arrays)
        std::array<Buffer<std::byte>, 3> stages;

        /// By rank. Partners exchange the place of a message in its shared outbox, not its bytes.
        std::array<std::vector<Index>, 2> places;
    };

    Engine& engine_;
    Crew crew_;
    Index step_bytes_;

    // These outlast any call, since a failure unwinds a copy before MPI and the GPU let go.
    Buffers leaving_;
    Buffers arriving_;
    SharedOutbox shared_;
    std::array<std::vector<Index>, 2> receipts_;  ///< By rank. Only their arrival matters.
};

}  // namespace lusolve
