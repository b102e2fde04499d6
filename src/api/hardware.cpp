#include "lusolve/hardware.hpp"

#include "comm/backend.hpp"
#include "device/host/host_memory.hpp"

namespace lusolve {

std::vector<UsableGpu> usable_gpus() {
    std::vector<UsableGpu> usable;
    for (const Gpu& gpu : find_gpus().gpus) usable.push_back({gpu.ordinal, gpu.memory});
    return usable;
}

Index usable_host_memory() {
    return free_host_memory();
}

}  // namespace lusolve
