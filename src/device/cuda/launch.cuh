#pragma once

#include <cuda_runtime.h>

#include "device/cuda/cuda_check.hpp"
#include "device/cuda/launch.hpp"

namespace lusolve::gpu {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

/// Blocks that wait for each other must all run at once.
enum class Blocks { independent, resident, clustered };

struct Shape {
    Index blocks;
    int threads;
    Index shared_bytes = 0;
    Blocks kind = Blocks::independent;
};

template <class... Parameters, class... Arguments>
void launch(cudaStream_t stream, Shape shape, void (*kernel)(Parameters...),
            Arguments... arguments) {
    cudaLaunchAttribute attribute{};
    if (shape.kind == Blocks::clustered) {
        attribute.id = cudaLaunchAttributeClusterDimension;
        attribute.val.clusterDim = {static_cast<unsigned>(shape.blocks), 1, 1};
    } else {
        attribute.id = cudaLaunchAttributeCooperative;
        attribute.val.cooperative = 1;
    }
    const cudaLaunchConfig_t config{dim3(narrow(shape.blocks)),
                                    dim3(shape.threads),
                                    static_cast<std::size_t>(shape.shared_bytes),
                                    stream,
                                    &attribute,
                                    shape.kind == Blocks::independent ? 0U : 1U};
    check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace lusolve::gpu
