#pragma once

#include <cstdint>
#include <optional>
#include <string>
#include <vector>

#include "comm/backend.hpp"
#include "comm/protocol/team.hpp"

namespace lusolve {

/// Where one rank runs.
struct Binding {
    std::string host;
    int cores = 0;           ///< That it may run on.
    std::optional<Gpu> gpu;  ///< Its own choice, or as `deal_gpu` has it.
    std::string why_no_gpu;
};

/// Where all ranks run.
struct Placement {
    std::vector<Binding> bindings;  ///< By rank.

    /// How many ranks, itself included, share a rank's host, or its GPU.
    int on_host_of(int rank) const;
    int on_gpu_of(int rank) const;

    bool shares_a_gpu() const;
};

/// Which of the `gpus` that it sees a rank takes. `neighbours` are the launcher's numbers, on their
/// host, of the team's ranks there; this one is neighbours[own].
///
/// GPUs go by those numbers, so that teams which share a host spread over it. Only a team with a
/// rank for each GPU deals them out anew if it would miss some, as one of every 16th rank would.
int deal_gpu(const std::vector<int>& neighbours, int own, int gpus);

/// Collective. Looks for GPUs only if asked to, since that starts their driver. A rank
/// may name the `ordinal` of its GPU.
Placement find_placement(Team& team, bool look_for_gpus, std::optional<int> ordinal = {});

/// NCCL refuses two ranks on one GPU unless each seems to be on a host of its own. This sets the
/// process's environment to that end, so it is for programs, never the library, and it must come
/// before the first use of NCCL.
void let_nccl_share_a_gpu(const std::string& host, int world_rank);

}  // namespace lusolve
