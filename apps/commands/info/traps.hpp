#pragma once

#include <algorithm>
#include <bitset>
#include <set>
#include <string>
#include <vector>

#include "cli/launcher.hpp"
#include "comm/placement.hpp"

/// Ways to launch a job that make it slow, wasteful or fragile. All here is a pure function.
namespace lusolve::cli {

/// What one rank sees of its host, beyond its binding.
struct Visibility {
    std::bitset<1024> cores;  ///< That it may run on.
    int host_cores = 0;
    int gpus = 0;          ///< That the driver shows it.
    int listed_gpus = 0;   ///< In CUDA_VISIBLE_DEVICES.
    int granted_gpus = 0;  ///< By Slurm, to all ranks of the host.
};

/// Only those facts that come from the environment.
inline Visibility visibility_from(const Environment& environment) {
    const char* value = environment("CUDA_VISIBLE_DEVICES");
    const std::string_view list = value != nullptr ? value : "";
    return {.listed_gpus = list.empty() ? 0 : narrow(std::ranges::count(list, ',') + 1),
            .granted_gpus = number_in(environment, "SLURM_GPUS_ON_NODE").value_or(0)};
}

namespace traps {

using Warning = std::optional<std::string>;

struct Rank {
    int number;
    Binding binding;
    Visibility visibility;
};

struct Host {
    std::string name;
    std::vector<Rank> ranks;

    int gpus_in_use() const {
        std::set<std::string> uuids;
        for (const Rank& rank : ranks) {
            if (rank.binding.gpu) uuids.insert(rank.binding.gpu->uuid);
        }
        return narrow(std::ssize(uuids));
    }
};

/// In the order of their first ranks.
inline std::vector<Host> hosts_of(const Placement& placement,
                                  const std::vector<Visibility>& visibilities) {
    std::vector<Host> hosts;
    for (int rank = 0; rank < std::ssize(visibilities); ++rank) {
        const Binding& binding = placement.bindings.at(rank);
        auto host = std::ranges::find(hosts, binding.host, &Host::name);
        if (host == hosts.end()) host = hosts.insert(host, Host{.name = binding.host});
        host->ranks.push_back({rank, binding, visibilities[rank]});
    }
    return hosts;
}

inline Warning unused_allocation(const Environment& environment, const std::vector<Host>& hosts) {
    const int tasks = number_in(environment, "SLURM_NTASKS").value_or(1);
    const bool alone = hosts.size() == 1 && hosts.front().ranks.size() == 1;
    if (alone && tasks > 1 && !find_launch(environment)) {
        return fmt::format(
            "Slurm granted {} tasks, but without a launcher lusolve is one rank; start it with "
            "srun --mpi={} or mpirun",
            tasks, srun_plugin());
    }
    const int nodes = number_in(environment, "SLURM_JOB_NUM_NODES").value_or(1);
    if (std::ssize(hosts) >= nodes) return std::nullopt;
    return fmt::format("ranks run on only {} of the {} nodes that Slurm granted", hosts.size(),
                       nodes);
}

/// srun tells its tasks nothing of its -K, or of the cluster's KillOnBadExit.
inline Warning survivors(const Environment& environment) {
    const std::optional<Launch> launch = find_launch(environment);
    if (!launch || !launch->is_srun || launch->processes == 1) return std::nullopt;
    if (number_in(environment, "SLURM_KILL_BAD_EXIT").value_or(0) != 0) return std::nullopt;
    return "unless srun has -K1, which cannot be seen from here, ranks can outlive one that dies "
           "until the timeout; export SLURM_KILL_BAD_EXIT=1 to be sure";
}

inline Warning uneven_hosts(const std::vector<Host>& hosts) {
    const auto [fewest, most] =
        std::ranges::minmax_element(hosts, {}, [](const Host& host) { return host.ranks.size(); });
    if (fewest->ranks.size() == most->ranks.size()) return std::nullopt;
    return fmt::format(
        "{} has {} ranks but {} has {}, and the busiest host sets the pace; use Slurm's "
        "--ntasks-per-node or mpirun's --map-by ppr:N:node",
        most->name, most->ranks.size(), fewest->name, fewest->ranks.size());
}

/// One rank without a GPU puts all on the cores.
inline Warning missing_gpu(const std::vector<Host>& hosts) {
    const auto in_use = [](const Host& host) { return host.gpus_in_use() > 0; };
    const bool some_have_one = std::ranges::any_of(hosts, in_use);
    for (const Host& host : hosts) {
        for (const Rank& rank : host.ranks) {
            if (rank.binding.gpu || (!some_have_one && rank.visibility.granted_gpus == 0)) continue;
            return fmt::format("{}, but rank {} ({}) has none, so none would be used: {}",
                               some_have_one ? "some ranks have GPUs" : "Slurm granted GPUs",
                               rank.number, host.name, rank.binding.why_no_gpu);
        }
    }
    return std::nullopt;
}

inline Warning hidden_gpus(const Host& host) {
    const int in_use = host.gpus_in_use();
    for (const auto& [number, binding, visibility] : host.ranks) {
        const bool misses_some = binding.gpu && visibility.gpus < in_use;
        const bool is_given_part =
            visibility.listed_gpus > 0 && visibility.listed_gpus < visibility.granted_gpus;
        if (host.ranks.size() == 1 || (!misses_some && !is_given_part)) continue;
        return fmt::format(
            "rank {} ({}) cannot see its neighbours' GPUs, which can break NCCL's peer access; use "
            "--gpus-per-node, without --gpus-per-task, --gpu-bind or a CUDA_VISIBLE_DEVICES for "
            "each rank",
            number, host.name);
    }
    return std::nullopt;
}

inline Warning shared_gpus(const Host& host) {
    const auto users = std::ranges::count_if(
        host.ranks, [](const Rank& rank) { return rank.binding.gpu.has_value(); });
    if (users <= host.gpus_in_use()) return std::nullopt;
    return fmt::format(
        "{} has {} ranks on {} of its GPUs, and sharing one is slow; start one rank for each GPU, "
        "and ask Slurm for them with --gpus-per-node",
        host.name, users, host.gpus_in_use());
}

inline Warning idle_gpus(const Host& host) {
    int gpus = 0;
    for (const Rank& rank : host.ranks) {
        gpus = std::max({gpus, rank.visibility.gpus, rank.visibility.granted_gpus});
    }
    const int in_use = host.gpus_in_use();
    if (in_use == 0 || in_use >= gpus) return std::nullopt;
    return fmt::format("only {} of the {} GPUs of {} would work; start one rank for each GPU",
                       in_use, gpus, host.name);
}

inline Warning starved_ranks(const Host& host) {
    constexpr std::string_view remedy = "use srun's --cpus-per-task or mpirun's --bind-to none";
    decltype(Visibility::cores) cores;
    for (const Rank& rank : host.ranks) cores |= rank.visibility.cores;
    const bool has_more = std::ssize(host.ranks) < host.ranks.front().visibility.host_cores;
    if (cores.any() && cores.count() < host.ranks.size()) {
        return fmt::format("{} has {} ranks on {} of its cores, and they wait for each other; {}",
                           host.name, host.ranks.size(), cores.count(),
                           has_more ? remedy : "start fewer there");
    }
    for (const Rank& rank : host.ranks) {
        if (!has_more || rank.visibility.cores.count() != 1) continue;
        return fmt::format("rank {} ({}) is bound to one core, which starves its threads; {}",
                           rank.number, host.name, remedy);
    }
    return std::nullopt;
}

}  // namespace traps

/// One warning for each kind of trap, which names the first host that is in it. `environment` is
/// rank 0's, and `visibilities` are by rank.
inline std::vector<std::string> find_traps(const Environment& environment,
                                           const Placement& placement,
                                           const std::vector<Visibility>& visibilities) {
    using namespace traps;
    // The ranks that were meant are not here to be judged.
    if (const Warning split = split_job(environment, narrow(std::ssize(visibilities)))) {
        return {*split};
    }

    const std::vector<Host> hosts = hosts_of(placement, visibilities);
    std::vector<std::string> warnings;
    const auto add = [&](const Warning& warning) {
        if (warning) warnings.push_back(*warning);
        return warning.has_value();
    };
    add(unused_allocation(environment, hosts));
    add(survivors(environment));
    add(uneven_hosts(hosts));
    add(missing_gpu(hosts));
    for (const auto check : {hidden_gpus, shared_gpus, idle_gpus, starved_ranks}) {
        for (const Host& host : hosts) {
            if (add(check(host))) break;
        }
    }
    return warnings;
}

}  // namespace lusolve::cli
