#include "comm/arrangement.hpp"

#include <algorithm>
#include <map>
#include <ranges>
#include <set>

#include "comm/defaults.hpp"
#include "comm/engine.hpp"

namespace lusolve {
namespace {

std::pair<BackendKind, std::string> choose_backend(const Placement& placement, BackendKind wish,
                                                   const Roster& roster) {
    if (wish == BackendKind::cpu) return {wish, "it was asked for"};
    const auto& bindings = placement.bindings;
    const auto without =
        std::ranges::find_if(bindings, [](const Binding& binding) { return !binding.gpu; });
    if (without == bindings.end()) {
        return {BackendKind::cuda,
                wish == BackendKind::cuda ? "it was asked for" : "every rank has a GPU"};
    }
    const std::string reason = fmt::format(
        "{} has no GPU: {}", roster.name(narrow(without - bindings.begin())), without->why_no_gpu);
    if (wish == BackendKind::cuda) {
        throw failure(Status::resource, "{}; give every rank a GPU, or use the cpu back end",
                      reason);
    }
    return {BackendKind::cpu, reason};
}

/// Brings the ranks of each host together, and otherwise keeps their order.
std::vector<int> host_after_host(const Placement& placement, std::vector<int> ranks) {
    std::map<std::string, int> first_on;
    for (const int rank : ranks) first_on.try_emplace(placement.bindings[rank].host, rank);
    std::ranges::sort(ranks, {}, [&](int rank) {
        return std::pair(first_on[placement.bindings[rank].host], rank);
    });
    return ranks;
}

ProcessGrid grid_of_all(const Placement& placement, GridShape shape, GridOrder order, int rank) {
    if (order == GridOrder::by_column) return {shape, rank};
    if (order == GridOrder::by_host) {
        return {shape, rank, host_after_host(placement, ProcessGrid(shape, rank).members())};
    }
    std::vector<int> ranks;
    for (int col = 0; col < shape.cols; ++col) {
        for (int row = 0; row < shape.rows; ++row) ranks.push_back(row * shape.cols + col);
    }
    return {shape, rank, std::move(ranks)};
}

/// In order. Under a `limit`, each host gives its first rank before any gives a second.
std::vector<int> computing_ranks(const Placement& placement, bool one_for_each_gpu, int limit) {
    std::set<std::string> taken_gpus;
    std::map<std::string, int> taken_on_host;
    std::vector<std::pair<int, int>> by_turn;
    for (int rank = 0; rank < std::ssize(placement.bindings); ++rank) {
        const Binding& binding = placement.bindings[rank];
        if (one_for_each_gpu && !taken_gpus.insert(binding.gpu.value().uuid).second) continue;
        by_turn.emplace_back(taken_on_host[binding.host]++, rank);
    }
    std::ranges::sort(by_turn);
    if (limit > 0 && limit < std::ssize(by_turn)) by_turn.resize(limit);

    std::vector<int> ranks(by_turn.size());
    std::ranges::transform(by_turn, ranks.begin(), &std::pair<int, int>::second);
    std::ranges::sort(ranks);
    return ranks;
}

}  // namespace

Arrangement arrange(const Placement& placement, const ContextOptions& options, const Roster& roster,
                    int rank) {
    const GridShape shape = options.grid.value_or(default_grid(placement));
    check_grid(shape, narrow(std::ssize(placement.bindings)));
    if (options.max_computing_ranks < 0) {
        throw failure(Status::invalid_input, "max_computing_ranks is {}; use 0 for no limit",
                      options.max_computing_ranks);
    }
    const auto [backend, reason] = choose_backend(placement, options.backend, roster);
    const ProcessGrid all = grid_of_all(placement, shape, options.order, rank);
    const std::vector<int> ranks =
        computing_ranks(placement, backend == BackendKind::cuda && !options.share_gpus,
                        options.max_computing_ranks);
    const Binding& mine = placement.bindings.at(rank);
    const bool on_gpus = backend == BackendKind::cuda;
    const int sharing = narrow(std::ranges::count_if(ranks, [&](int other) {
        const Binding& theirs = placement.bindings[other];
        return on_gpus ? theirs.gpu.value().uuid == mine.gpu.value().uuid
                       : theirs.host == mine.host;
    }));
    Arrangement arrangement{backend, reason,  all,
                            all,     sharing, on_gpus ? mine.gpu.value().ordinal : 0};
    if (on_gpus) {
        const auto peak_of = [](const Binding& binding) { return binding.gpu.value().peak; };
        arrangement.peak = std::ranges::min(placement.bindings | std::views::transform(peak_of), {},
                                            &PeakFlops::in_double);
    }
    if (ranks.size() == placement.bindings.size()) return arrangement;

    Placement chosen;
    for (const int one : ranks) chosen.bindings.push_back(placement.bindings[one]);
    arrangement.computing = {default_grid(chosen), rank, host_after_host(placement, ranks)};
    return arrangement;
}

}  // namespace lusolve
