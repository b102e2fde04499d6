#include "comm/placement.hpp"

#include <algorithm>
#include <array>
#include <cstdlib>
#include <set>

#include <sched.h>

#include "comm/protocol/gather.hpp"
#include "comm/protocol/mpi_quirks.hpp"

namespace lusolve {
namespace {

/// A binding in a form that can travel.
struct PlainBinding {
    using Text = std::array<char, 256>;

    int cores;
    int ordinal;  ///< Of the GPU, or -1.
    Index memory;
    PeakFlops peak;
    Text name;
    Text uuid;
    Text why_none;
};

PlainBinding::Text plain(const std::string& text) {
    PlainBinding::Text fixed{};
    text.copy(fixed.data(), fixed.size() - 1);
    return fixed;
}

PlainBinding find_binding(const std::vector<int>& neighbours, int own, bool look_for_gpus,
                          std::optional<int> ordinal) {
    cpu_set_t allowed;
    const int cores = sched_getaffinity(0, sizeof allowed, &allowed) == 0
                          ? CPU_COUNT(&allowed)
                          : narrow(std::thread::hardware_concurrency());
    GpuSearch search = look_for_gpus ? find_gpus() : GpuSearch{};
    if (ordinal && !search.gpus.empty()) {
        std::erase_if(search.gpus, [&](const Gpu& gpu) { return gpu.ordinal != *ordinal; });
        search.why_none = fmt::format("it sees no usable device number {}", *ordinal);
    }
    if (search.gpus.empty()) {
        return {.cores = cores, .ordinal = -1, .why_none = plain(search.why_none)};
    }
    const Gpu& gpu = search.gpus[deal_gpu(neighbours, own, narrow(std::ssize(search.gpus)))];
    return {cores, gpu.ordinal, gpu.memory, gpu.peak, plain(gpu.name), plain(gpu.uuid)};
}

}  // namespace

int Placement::on_host_of(int rank) const {
    return narrow(std::ranges::count(bindings, bindings.at(rank).host, &Binding::host));
}

int Placement::on_gpu_of(int rank) const {
    const Binding& mine = bindings.at(rank);
    return narrow(std::ranges::count_if(bindings, [&](const Binding& other) {
        return mine.gpu && other.gpu && mine.gpu->uuid == other.gpu->uuid;
    }));
}

bool Placement::shares_a_gpu() const {
    for (int rank = 0; rank < std::ssize(bindings); ++rank) {
        if (on_gpu_of(rank) > 1) return true;
    }
    return false;
}

int deal_gpu(const std::vector<int>& neighbours, int own, int gpus) {
    std::set<int> taken;
    for (const int number : neighbours) taken.insert(number % gpus);
    const bool misses_some = std::ssize(neighbours) >= gpus && std::ssize(taken) < gpus;
    return (misses_some ? own : neighbours.at(own)) % gpus;
}

Placement find_placement(Team& team, bool look_for_gpus, std::optional<int> ordinal) {
    return team.call(Signature("looking for devices").with("the use of GPUs", look_for_gpus), [&] {
        const std::vector<std::string>& hosts = team.roster().hosts;
        const std::string& host = hosts[team.rank()];
        const int own = narrow(std::count(hosts.begin(), hosts.begin() + team.rank(), host));
        std::vector<int> neighbours;
        if (look_for_gpus) {
            const auto numbers =
                all_gather(team, std::max(launched_rank_on_host(own_environment).value_or(own), 0));
            for (int rank = 0; rank < team.size(); ++rank) {
                if (hosts[rank] == host) neighbours.push_back(numbers[rank]);
            }
        }
        Placement placement;
        for (const PlainBinding& one :
             all_gather(team, find_binding(neighbours, own, look_for_gpus, ordinal))) {
            Binding binding{hosts[placement.bindings.size()], one.cores, std::nullopt,
                            one.why_none.data()};
            if (one.ordinal >= 0) {
                binding.gpu = {one.ordinal, one.name.data(), one.uuid.data(), one.memory, one.peak};
            }
            placement.bindings.push_back(std::move(binding));
        }
        return placement;
    });
}

void let_nccl_share_a_gpu(const std::string& host, int world_rank) {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): between calls no thread reads the environment
    setenv("NCCL_HOSTID", fmt::format("{}-rank-{}", host, world_rank).c_str(), 1);
}

}  // namespace lusolve
