#pragma once

#include <optional>

#include "comm/engine.hpp"

namespace lusolve::plan {

/// Of the data channel, each the worst between neighbours on the grid. Empty without such a link.
struct MeasuredLinks {
    std::optional<double> within_host;  ///< Bytes a second for one rank, in each direction.
    std::optional<double> between_hosts;
    std::optional<double> latency;  ///< Seconds.
};

/// Collective. All pairs of neighbours exchange up to `bytes` at once, as in a factorization.
MeasuredLinks measure_links(Engine& engine, Index bytes);

}  // namespace lusolve::plan
