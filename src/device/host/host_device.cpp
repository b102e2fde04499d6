#include "device/host/host_device.hpp"

#include <algorithm>

#include <cblas.h>

#include "device/host/host_memory.hpp"

namespace lusolve {

Tuning host_tuning() {
    return {.tiers = {{2048, 256}, {512, 128}, {0, 64}}, .min_strip = 1024};
}

void* HostDevice::allocate(Index bytes, Space /*space*/) {
    return allocate_pages(bytes);
}

void HostDevice::deallocate(void* memory, Space space) noexcept {
    if (space != Space::locked) free_pages(memory);
}

Index HostDevice::free_memory() {
    return free_host_memory();
}

bool HostDevice::advance(const Event& /*awaited*/) {
    return std::ranges::any_of(queues_, &HostQueue::step);
}

bool HostDevice::idle() noexcept {
    return std::ranges::all_of(queues_, &HostQueue::idle);
}

void HostDevice::discard() noexcept {
    std::ranges::for_each(queues_, &HostQueue::discard);
}

std::string blas_version() {
    return openblas_get_config();
}

void limit_blas_threads(int threads) {
    openblas_set_num_threads(std::clamp(threads, 1, openblas_get_num_threads()));
}

}  // namespace lusolve
