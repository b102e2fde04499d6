#pragma once

#include <algorithm>
#include <bit>

#include "device/cuda/number.cuh"

namespace lusolve::gpu {

constexpr int entry_threads = 256;
constexpr int columns_at_once = 4;

/// A block takes some rows, and strides across the columns.
template <class Visit>
__global__ void __launch_bounds__(entry_threads) entry_kernel(Index rows, Index cols, Visit visit) {
    const Index i = Index{blockIdx.x} * blockDim.x + threadIdx.x;
    if (i >= rows) return;
    const Index stride = Index{gridDim.y} * blockDim.y;
    for (Index j = Index{blockIdx.y} * blockDim.y + threadIdx.y; j < cols; j += stride) visit(i, j);
}

/// Runs `visit(i, j)` for each entry of a rows x cols array.
template <class Visit>
void for_each_entry(cudaStream_t stream, Index rows, Index cols, Visit visit) {
    if (rows == 0 || cols == 0) return;
    const unsigned height =
        std::bit_ceil(static_cast<unsigned>(std::min<Index>(rows, entry_threads)));
    const dim3 block(height, entry_threads / height);
    const dim3 grid(narrow(ceil_div(rows, height)),
                    narrow(std::min<Index>(ceil_div(cols, block.y * columns_at_once), 65535)));
    const cudaLaunchConfig_t config{grid, block, 0, stream};
    check_cuda(cudaLaunchKernelEx(&config, entry_kernel<Visit>, rows, cols, visit),
               "launching a kernel");
}

}  // namespace lusolve::gpu
