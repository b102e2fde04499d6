#include "cli/memory_budget.hpp"

#include <algorithm>

#include "comm/protocol/gather.hpp"
#include "device/host/host_memory.hpp"

namespace lusolve::cli {
namespace {

/// The part of the limit that an optional allocation leaves to libraries and passing buffers.
constexpr double margin = 0.1;

}  // namespace

MemoryBudget::MemoryBudget(const Hardware& hardware) : engine_(hardware.engine()) {
    const double free = engine_.call(Signature("measuring the free memory"),
                                     [&] { return double(engine_.device().free_memory()); });
    const int ranks = hardware.ranks_on_device();
    limit_ = held() + free / ranks;
    origin_ =
        fmt::format("its {} has {} free", hardware.on_gpus() ? "GPU" : "host", format_bytes(free));
    if (ranks > 1) origin_ += fmt::format(" for {} ranks", ranks);

    if (!hardware.on_gpus()) lower_to(held() + address_space_left(), "ulimit -v leaves");
    if (const auto cap = hardware.options().memory) lower_to(*cap, "--memory is");
}

void MemoryBudget::lower_to(double limit, std::string_view origin) {
    if (limit >= limit_) return;
    limit_ = limit;
    origin_ = fmt::format("{} {}", origin, format_bytes(limit));
}

void MemoryBudget::require(double bytes, std::string_view purpose) const {
    engine_.team().call(Signature("checking the memory"), [&] {
        if (held() + bytes <= limit_) return;
        throw failure(Status::resource,
                      "{} needs {} on this rank, but {}; use more memory, or spread the ranks over "
                      "more of it",
                      purpose, format_bytes(held() + bytes), origin_);
    });
}

bool MemoryBudget::has_room_for(double bytes) const {
    Team& team = engine_.team();
    return team.call(Signature("checking the memory"), [&] {
        const double spare = (1 - margin) * limit_ - held() - bytes;
        return std::ranges::min(all_gather(team, spare)) >= 0;
    });
}

}  // namespace lusolve::cli
