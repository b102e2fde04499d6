#pragma once

#include <cuda_runtime.h>

#include "device/cuda/cuda_check.hpp"
#include "device/cuda/launch.hpp"

namespace lusolve::gpu {

constexpr int warp_size = 32;
constexpr unsigned whole_warp = 0xffffffff;

struct Shape {
    Index blocks;
    int threads;
    Index shared_bytes = 0;
    bool resident = false;  ///< The blocks wait for each other, so all must run at once.
};

template <class... Parameters, class... Arguments>
void launch(cudaStream_t stream, Shape shape, void (*kernel)(Parameters...),
            Arguments... arguments) {
    cudaLaunchAttribute attribute{};
    attribute.id = cudaLaunchAttributeCooperative;
    attribute.val.cooperative = 1;
    const cudaLaunchConfig_t config{dim3(narrow(shape.blocks)),
                                    dim3(shape.threads),
                                    static_cast<std::size_t>(shape.shared_bytes),
                                    stream,
                                    &attribute,
                                    shape.resident ? 1U : 0U};
    check_cuda(cudaLaunchKernelEx(&config, kernel, arguments...), "launching a kernel");
}

}  // namespace lusolve::gpu
