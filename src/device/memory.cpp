#include "device/memory.hpp"

#include <algorithm>
#include <cmath>
#include <utility>

#include "device/host/host_memory.hpp"
#include "grid/error.hpp"

namespace lusolve {
namespace {

std::string what_is_left(Device& device, Space space) {
    const auto free = double(space == Space::device ? device.free_memory() : free_host_memory());
    const bool is_mapped = space != Space::device || device.memory_is_hosts();
    if (is_mapped && address_space_left() < free) {
        return "ulimit -v leaves " + format_bytes(address_space_left());
    }
    return format_bytes(free) + " is free";
}

}  // namespace

void Allocation::operator()(void* address) const noexcept {
    if (memory == nullptr) return;
    memory->dropped_.emplace_back(address, *this);
    memory->reclaim();
}

void* Memory::acquire(double bytes, std::string_view purpose, Space space) {
    if (bytes == 0) return nullptr;
    if (void* address = recycle(bytes, space)) return address;
    dropped_.reserve(live_ + 1);  // so that dropping a buffer cannot fail
    void* address = bytes < 0x1p62 ? device_.allocate(static_cast<Index>(bytes), space) : nullptr;
    if (address == nullptr) {
        throw failure(Status::resource,
                      "cannot allocate {} for {}: {}; use more ranks or more memory",
                      format_bytes(bytes), purpose, what_is_left(device_, space));
    }
    ++live_;
    if (space == Space::device) in_use_ += static_cast<Index>(bytes);
    peak_ = std::max(peak_, in_use_);
    return address;
}

Buffer<std::byte> Memory::lock(std::span<std::byte> pages) {
    dropped_.reserve(live_ + 1);
    if (pages.empty() || !device_.lock(pages.data(), std::ssize(pages))) return nullptr;
    ++live_;
    return {pages.data(), {this, std::ssize(pages), Space::locked}};
}

void* Memory::from_reserve(double bytes, Space space) {
    constexpr double alignment = 256;
    const double taken = std::ceil(bytes / alignment) * alignment;
    if (bytes == 0 || space != Space::device || taken > double(reserve_.size())) return nullptr;
    return std::exchange(reserve_, reserve_.subspan(std::size_t(taken))).data();
}

void* Memory::recycle(double bytes, Space space) {
    const auto found = std::ranges::find_if(dropped_, [&](const auto& buffer) {
        return double(buffer.second.bytes) == bytes && buffer.second.space == space;
    });
    if (recyclers_ == 0 || found == dropped_.end() || !device_.idle()) return nullptr;
    void* const address = found->first;
    dropped_.erase(found);
    return address;
}

void Memory::reclaim() noexcept {
    if (recyclers_ > 0 || dropped_.empty() || !device_.idle()) return;
    for (const auto& [address, allocation] : dropped_) {
        device_.deallocate(address, allocation.space);
        if (allocation.space == Space::device) in_use_ -= allocation.bytes;
    }
    live_ -= dropped_.size();
    dropped_.clear();
}

}  // namespace lusolve
