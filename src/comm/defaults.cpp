#include "comm/defaults.hpp"

#include <algorithm>
#include <numeric>

namespace lusolve {

GridShape default_grid(const Placement& placement) {
    const int ranks = narrow(std::ssize(placement.bindings));
    int per_host = 0;
    for (int rank = 0; rank < ranks; ++rank) {
        per_host = std::gcd(per_host, placement.on_host_of(rank));
    }
    if (per_host == ranks && ranks <= 8) return {1, ranks};

    int rows = 1;
    for (int candidate = 2; candidate * candidate <= ranks; ++candidate) {
        if (per_host % candidate == 0) rows = candidate;
    }
    return {rows, ranks / rows};
}

Index default_block(Index n, GridShape grid, bool on_gpus) {
    if (on_gpus && grid == GridShape{1, 1}) return 2048;
    const Index fewest_blocks = std::max(8 * Index{grid.cols}, 16 * Index{grid.rows});
    const Index smallest = on_gpus ? 128 : 32;
    Index block = on_gpus ? 1024 : 256;
    while (block > smallest && n / block < fewest_blocks) block /= 2;
    return block;
}

}  // namespace lusolve
