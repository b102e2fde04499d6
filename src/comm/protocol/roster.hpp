#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>
#include <fmt/ranges.h>

namespace lusolve {

/// Names ranks in messages.
struct Roster {
    std::vector<std::string> hosts;  ///< By rank. Empty until the ranks have met.
    std::vector<int> in_world;       ///< By rank. Empty if the ranks are the world's, in its order.

    /// "rank 2 (node7)", or "rank 2 (node7, world rank 10)"
    std::string name(int rank) const {
        std::vector<std::string> details;
        if (!hosts.empty()) details.push_back(hosts.at(rank));
        if (!in_world.empty() && in_world.at(rank) >= 0) {
            details.push_back(fmt::format("world rank {}", in_world[rank]));
        }
        if (details.empty()) return fmt::format("rank {}", rank);
        return fmt::format("rank {} ({})", rank, fmt::join(details, ", "));
    }

    /// The first few of `ranks`, and how many more there are.
    std::string names(const std::vector<int>& ranks) const {
        constexpr std::size_t most = 8;
        std::string text;
        for (std::size_t i = 0; i < ranks.size() && i < most; ++i) {
            text += (i > 0 ? ", " : "") + name(ranks[i]);
        }
        return ranks.size() > most ? fmt::format("{} and {} more", text, ranks.size() - most)
                                   : text;
    }
};

}  // namespace lusolve
