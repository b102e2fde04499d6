#pragma once

#include <string>
#include <string_view>

#include "cli/hardware.hpp"

namespace lusolve::cli {

/// The device memory that this rank may take: its share of what is free, or --memory. Asking
/// first gives a clear refusal, where a host would grant the memory and later kill the process.
class MemoryBudget {
public:
    /// Collective. Comes before the large allocations.
    explicit MemoryBudget(const Hardware& hardware);

    /// Collective. Throws `resource` unless every rank can take its `bytes` beyond what it holds.
    void require(double bytes, std::string_view purpose) const;

    /// Collective. Whether every rank could take its `bytes` too, and have a margin left.
    bool has_room_for(double bytes) const;

private:
    double held() const { return double(engine_.memory().in_use()); }
    void lower_to(double limit, std::string_view origin);

    Engine& engine_;
    double limit_ = 0;
    std::string origin_;  ///< Of the limit, for messages.
};

}  // namespace lusolve::cli
