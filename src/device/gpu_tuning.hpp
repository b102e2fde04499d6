#pragma once

#include "device/device.hpp"

namespace lusolve {

/// For Hopper. It lies outside `cuda/`, since a build without CUDA can plan for GPUs too.
inline Tuning gpu_tuning() {
    return {.tiers = {{20000, 2048}, {12000, 1024}, {0, 512}},
            .min_strip = 2048,
            .update_scratch = GiB,
            .whole_triangle_columns = 4,
            .has_tensor_cores = true,
            .emulations = {{{true, 16384, 8192, 512, 120},
                            {true, 20480, 12288, 2048, 560},
                            {true, 6144, 4096, 512, 130},
                            {true, 8192, 6144, 512, 320}}},
            .pieces = {.rows = 8192, .columns = 4608, .guarded_rows = 1024}};
}

}  // namespace lusolve
