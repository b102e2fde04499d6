#pragma once

#include <limits>
#include <optional>
#include <string>
#include <string_view>

#include "comm/engine.hpp"

namespace lusolve {

/// The device memory that this rank may take. Asking first gives a clear refusal, or another
/// method, where a host would grant the memory and later kill the process.
class MemoryBudget {
public:
    /// Without a limit.
    explicit MemoryBudget(Engine& engine) : engine_(engine) {}

    /// Collective. The share of what is free that falls to one of the `ranks` on this device, but
    /// no more than the program's `cap`. Comes before the large allocations.
    MemoryBudget(Engine& engine, int ranks, std::optional<double> cap = {});

    /// Collective. Throws `resource` unless every rank can take its `bytes` beyond what it holds.
    void require(double bytes, std::string_view purpose) const;

    /// Collective. The least that any rank would have left after its `bytes` and a margin.
    double room_beside(double bytes) const;

private:
    double held() const { return double(engine_.memory().in_use()); }
    void lower_to(double limit, std::string_view origin);

    Engine& engine_;
    double limit_ = std::numeric_limits<double>::infinity();
    std::string origin_;  ///< Of the limit, for messages.
};

}  // namespace lusolve
