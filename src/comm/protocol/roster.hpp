#pragma once

#include <string>
#include <vector>

#include <fmt/format.h>

namespace lusolve {

/// Names ranks in messages.
struct Roster {
    std::vector<std::string> hosts;  ///< By rank. Empty until the ranks have met.

    /// "rank 2 (node7)"
    std::string name(int rank) const {
        if (hosts.empty()) return fmt::format("rank {}", rank);
        return fmt::format("rank {} ({})", rank, hosts.at(rank));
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
