#include "driver/memory_budget.hpp"

#include <algorithm>

#include "comm/replicate.hpp"
#include "device/host/host_memory.hpp"

namespace lusolve {

MemoryBudget MemoryBudget::unlimited(Engine& engine, int ranks) {
    MemoryBudget budget(engine);
    budget.ranks_ = ranks;
    return budget;
}

MemoryBudget::MemoryBudget(Engine& engine, int ranks, std::optional<double> cap,
                           std::string_view name_of_cap)
    : engine_(engine), ranks_(ranks) {
    const double free = engine.call(Signature("measuring the free memory"), [&] {
        const auto mine = double(engine.device().free_memory());
        from_members(engine, mine);  // so that none counts what another goes on to take
        return mine;
    });
    const bool on_host = engine.device().memory_is_hosts();
    limit_ = held() + free / ranks;
    origin_ = fmt::format("its {} has {} free", on_host ? "host" : "GPU", format_bytes(free));
    if (ranks > 1) origin_ += fmt::format(" for {} ranks", ranks);

    if (on_host) lower_to(held() + address_space_left(), "ulimit -v leaves");
    if (cap) lower_to(*cap, fmt::format("{} is", name_of_cap));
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

double MemoryBudget::left() const {
    return engine_.call(Signature("checking the memory"),
                        [&] { return std::ranges::min(from_members(engine_, limit_ - held())); });
}

double MemoryBudget::room_beside(double bytes) const {
    return engine_.call(Signature("checking the memory"), [&] {
        return std::ranges::min(from_members(engine_, (1 - margin) * limit_ - held() - bytes));
    });
}

double MemoryBudget::room_on_host() const {
    return engine_.call(Signature("checking the host's memory"), [&] {
        from_members(engine_, 0);  // so that none misses what another is still taking
        const double share =
            (1 - host_margin) * double(free_host_memory()) / double(engine_.members_on_host());
        const double for_device = engine_.device().memory_is_hosts() ? limit_ - held() : 0;
        return std::ranges::min(
            from_members(engine_, std::min(share, address_space_left()) - for_device));
    });
}

void MemoryBudget::require_on_host(double bytes, std::string_view purpose) const {
    const double room = room_on_host();
    engine_.team().call(Signature("checking the host's memory"), [&] {
        if (bytes <= room) return;
        throw failure(Status::resource,
                      "{} needs {} on this rank, but {}, and host memory has room for {}; use more "
                      "memory, or spread the ranks over more of it",
                      purpose, format_bytes(bytes), origin_, format_bytes(std::max(room, 0.0)));
    });
}

double MemoryBudget::spare_beside(double bytes) const {
    return engine_.call(Signature("checking the memory"), [&] {
        const double share = double(engine_.device().free_memory()) / ranks_;
        const double room = (1 - margin) * std::min(limit_, held() + share) - held() - bytes;
        return std::ranges::min(from_members(engine_, room));
    });
}

}  // namespace lusolve
