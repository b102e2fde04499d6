#pragma once

#include "device/device.hpp"

namespace lusolve {

/// For Hopper. It lies outside `cuda/`, since a build without CUDA can plan for GPUs too.
inline Tuning gpu_tuning() {
    return {.tiers = {{20000, 2048}, {12000, 1024}, {0, 512}},
            .min_strip = 2048,
            .update_scratch = GiB,
            .whole_triangle_columns = 4};
}

}  // namespace lusolve
