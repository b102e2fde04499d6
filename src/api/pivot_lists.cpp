#include "api/pivot_lists.hpp"

#include <algorithm>

#include "comm/protocol/gather.hpp"

namespace lusolve::detail {
namespace {

constexpr Index unknown = -1;

void check_list(const std::vector<Index>& pivots, Index m, Index n) {
    if (std::ssize(pivots) != std::min(m, n)) {
        throw failure(Status::invalid_input, "{}x{} factors have {} pivots, not {}", m, n,
                      std::min(m, n), pivots.size());
    }
    const auto wrong =
        std::ranges::find_if(pivots, [&](Index row) { return row < unknown || row >= m; });
    if (wrong != pivots.end()) {
        throw failure(Status::invalid_input, "pivots[{}] is {}, but rows count from 0 to {}",
                      wrong - pivots.begin(), *wrong, m - 1);
    }
}

void merge(std::vector<Index>& mine, const std::vector<Index>& theirs) {
    for (std::size_t i = 0; i < mine.size(); ++i) {
        if (mine[i] != unknown && theirs[i] != unknown && mine[i] != theirs[i]) {
            throw failure(Status::invalid_input, "pivots[{}] is {} on one rank but {} on another",
                          i, mine[i], theirs[i]);
        }
        mine[i] = std::max(mine[i], theirs[i]);
    }
}

}  // namespace

// Each round doubles the number of lists that a rank has seen.
std::vector<Index> merge_pivots(Team& team, std::vector<Index> mine, Index m, Index n) {
    check_list(mine, m, n);
    const int size = team.size();
    for (int stride = 1; stride < size; stride *= 2) {
        const auto received = exchange_arrays(team, mine, {(team.rank() + stride) % size},
                                              {(team.rank() - stride + size) % size},
                                              [&](int) { return std::ssize(mine); });
        merge(mine, received.front());
    }
    if (const auto missing = std::ranges::find(mine, unknown); missing != mine.end()) {
        throw failure(Status::invalid_input, "no rank gives pivots[{}]", missing - mine.begin());
    }
    return mine;
}

}  // namespace lusolve::detail
