#include "cli/hardware.hpp"

#include <algorithm>
#include <cstring>

#include <sched.h>

#include "cli/values.hpp"
#include "comm/defaults.hpp"
#include "comm/protocol/gather.hpp"
#include "device/host/host_device.hpp"

namespace lusolve::cli {
namespace {

void prepare_gpus(Session& session, const Placement& placement) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): between calls no thread reads the environment
    setenv("NCCL_COMM_BLOCKING", "0", 1);
    if (!placement.shares_a_gpu()) return;
    const int rank = session.team().rank();
    let_nccl_share_a_gpu(placement.bindings.at(rank).host, rank);
    session.console().warn("ranks share a GPU, which is slow; start one rank for each GPU");
}

/// How many ranks of this host, itself included, may run on any of this rank's cores.
int ranks_on_my_cores(Team& team) {
    cpu_set_t mine;
    if (sched_getaffinity(0, sizeof mine, &mine) != 0) std::memset(&mine, 0xff, sizeof mine);
    std::vector<cpu_set_t> allowed = all_gather(team, mine);
    const std::vector<std::string>& hosts = team.roster().hosts;
    return narrow(std::ranges::count_if(all_ranks(team), [&](int rank) {
        CPU_AND(&allowed[rank], &allowed[rank], &mine);
        return hosts[rank] == hosts[team.rank()] && CPU_COUNT(&allowed[rank]) > 0;
    }));
}

void prepare_cores(Team& team, const Placement& placement) {
    const int rivals =
        team.call(Signature("sharing out the cores"), [&] { return ranks_on_my_cores(team); });
    limit_blas_threads(placement.bindings.at(team.rank()).cores / rivals);
}

}  // namespace

void HardwareOptions::declare(Options& declared) {
    declared.value("--backend", "NAME", backend, one_of(backend_kinds),
                   "auto (cuda if every rank has a GPU), cuda or cpu");
    declared.value("--grid", "PxQ", grid, read_grid,
                   "The process grid (from ranks, hosts and memory)");
    declared.value("--block", "NB", block, read_positive,
                   "The block size (from n, the grid and memory)");
    declared.value("--memory", "SIZE", memory, read_bytes,
                   "The most that a rank may take, such as 60G (its share of what is free)");
}

Hardware::Hardware(Session& session, const HardwareOptions& options, Report& report)
    : options_(options),
      placement_(session.engines().placement(options.backend != BackendKind::cpu)) {
    Team& team = session.team();
    const Arrangement arrangement = arrange(placement_,
                                            {.backend = options.backend,
                                             .grid = options.grid,
                                             .order = GridOrder::by_host,
                                             .share_gpus = true},
                                            team.roster(), team.rank());
    options_.backend = arrangement.backend;
    options_.grid = arrangement.grid.shape;
    ranks_on_device_ = arrangement.ranks_on_device;
    const char* const name = on_gpus() ? "cuda" : "cpu";
    report.backend = name;
    report.transport = on_gpus() ? "nccl" : "mpi";
    if (team.size() == 1) report.transport = "none";
    report.grid = arrangement.grid.shape.text();

    engine_ = session.engines().resume(arrangement);
    if (engine_) return;
    if (options.backend == BackendKind::automatic) {
        session.console().note(
            fmt::format("using the {} back end, since {}", name, arrangement.reason));
    }
    if (on_gpus()) {
        prepare_gpus(session, placement_);
    } else {
        prepare_cores(team, placement_);
    }
    session.close_unused_engines();
    engine_ = session.engines().open(arrangement);
}

Layout Hardware::layout(Index n) const {
    const Index block = options_.block.value_or(default_block(n, engine().grid().shape, on_gpus()));
    return engine().layout(n, n, block);
}

}  // namespace lusolve::cli
