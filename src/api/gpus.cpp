#include "lusolve/gpus.hpp"

#include "comm/backend.hpp"

namespace lusolve {

std::vector<UsableGpu> usable_gpus() {
    std::vector<UsableGpu> usable;
    for (const Gpu& gpu : find_gpus().gpus) usable.push_back({gpu.ordinal, gpu.memory});
    return usable;
}

}  // namespace lusolve
