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
    /// The part of the limit that an optional allocation leaves to libraries and passing buffers.
    static constexpr double margin = 0.1;

    /// The part of a host's free memory that streamed matrices leave to the kernel and to lists.
    static constexpr double host_margin = 0.05;

    /// Refuses nothing, for one of the `ranks` on this device.
    static MemoryBudget unlimited(Engine& engine, int ranks);

    /// Collective. The share of what is free that falls to one of the `ranks` on this device, but
    /// no more than the caller's `cap`. Comes before the large allocations.
    MemoryBudget(Engine& engine, int ranks, std::optional<double> cap = {},
                 std::string_view name_of_cap = "--memory");

    /// Collective. Throws `resource` unless every rank can take its `bytes` beyond what it holds.
    void require(double bytes, std::string_view purpose) const;

    /// Collective. The least that any rank can take beyond what it holds.
    double left() const;

    /// Collective. The least that any rank would have left after its `bytes` and a margin.
    double room_beside(double bytes) const;

    /// Collective. The same, but within its share of what is free now, for memory that only speeds
    /// things up.
    double spare_beside(double bytes) const;

    /// Collective. The least host memory that any rank may take for matrices now, beside what its
    /// device may still take from there.
    double room_on_host() const;

    /// Collective. Throws `resource` unless that is enough for `bytes`, which the device lacks too.
    void require_on_host(double bytes, std::string_view purpose) const;

private:
    explicit MemoryBudget(Engine& engine) : engine_(engine) {}

    double held() const { return double(engine_.memory().in_use()); }
    void lower_to(double limit, std::string_view origin);

    Engine& engine_;
    int ranks_ = 1;
    double limit_ = std::numeric_limits<double>::infinity();
    std::string origin_;  ///< Of the limit, for messages.
};

}  // namespace lusolve
