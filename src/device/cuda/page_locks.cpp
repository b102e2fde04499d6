#include "device/cuda/page_locks.hpp"

#include <algorithm>
#include <mutex>
#include <vector>

#include <cuda_runtime_api.h>

namespace lusolve::gpu {
namespace {

struct Lock {
    std::byte* begin;
    std::byte* end;
    int users;
};

struct Locks {
    std::mutex mutex;
    std::vector<Lock> held;

    auto overlapping(const std::byte* begin, const std::byte* end) {
        return std::ranges::find_if(
            held, [&](const Lock& lock) { return lock.begin < end && begin < lock.end; });
    }
};

/// Never destroyed, since a caller's static factors may outlive it.
Locks& locks_of_process() {
    static auto* const locks = new Locks;
    return *locks;
}

bool is_pinned(const void* memory) {
    cudaPointerAttributes found{};
    const bool is_known = cudaPointerGetAttributes(&found, memory) == cudaSuccess;
    return is_known && found.type == cudaMemoryTypeHost;
}

}  // namespace

bool lock_pages(std::span<std::byte> memory) {
    std::byte* const begin = memory.data();
    std::byte* const end = begin + memory.size();
    Locks& locks = locks_of_process();
    const std::scoped_lock turn(locks.mutex);
    if (const auto found = locks.overlapping(begin, end); found != locks.held.end()) {
        if (begin < found->begin || end > found->end) return false;
        ++found->users;
        return true;
    }
    if (is_pinned(begin) && is_pinned(end - 1)) return true;
    locks.held.push_back({begin, end, 1});
    if (cudaHostRegister(begin, memory.size(), cudaHostRegisterPortable) == cudaSuccess) {
        return true;
    }
    cudaGetLastError();
    locks.held.pop_back();
    return false;
}

void unlock_pages(std::byte* memory) noexcept {
    Locks& locks = locks_of_process();
    const std::scoped_lock turn(locks.mutex);
    const auto found = locks.overlapping(memory, memory + 1);
    if (found == locks.held.end() || --found->users > 0) return;
    cudaHostUnregister(found->begin);
    locks.held.erase(found);
}

}  // namespace lusolve::gpu
