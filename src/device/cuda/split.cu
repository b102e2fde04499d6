// Writes single-precision operands as scaled sums of two halves.
#include <cuda_fp16.h>

#include "device/cuda/launch.cuh"
#include "device/cuda/split.hpp"

namespace lusolve::gpu {
namespace {

constexpr int block_lines = 32;
constexpr int slices_at_once = 4;
constexpr int threads = block_lines * SplitOperand::hi_chunks * slices_at_once;

/// The largest entry of a line gets this exponent, which leaves a half room to round up.
constexpr int top_exponent = 14;

__device__ float power_of_two(int exponent) {
    return __int_as_float((127 + exponent) << 23);
}

/// A block reads its lines twice: for their largest entries, and to split them. A warp takes one
/// group of one slice at a time, and a thread one chunk.
template <class Entry>
__global__ void __launch_bounds__(threads) split_kernel(Entry entry, SplitOperand split) {
    constexpr int group = SplitOperand::group_lines;
    constexpr int groups = block_lines / group;
    __shared__ unsigned largest[block_lines];  // bits, which are ordered like the magnitudes
    const auto lane = static_cast<int>(threadIdx.x % warp_size);
    const auto warp = static_cast<int>(threadIdx.x / warp_size);
    const int own = warp % groups * group + lane % group;
    const int line = static_cast<int>(blockIdx.x) * block_lines + own;
    const int chunk = lane / group;
    const auto for_each_chunk = [&](auto visit) {
        for (int slice = warp / groups; slice < split.slices; slice += slices_at_once) {
            const int first = slice * SplitOperand::slice_depth + chunk * SplitOperand::chunk_depth;
            float x[SplitOperand::chunk_depth];
#pragma unroll
            for (int k = 0; k < SplitOperand::chunk_depth; ++k) x[k] = entry(line, first + k);
            visit(slice, x);
        }
    };

    if (threadIdx.x < block_lines) largest[threadIdx.x] = 0;
    __syncthreads();
    unsigned mine = 0;
    for_each_chunk([&](int, const auto& x) {
        for (const float value : x) mine = max(mine, __float_as_uint(fabsf(value)));
    });
    atomicMax(&largest[own], mine);
    __syncthreads();

    const int exponent = max(static_cast<int>(largest[own] >> 23U) - 127 - top_exponent, -126);
    if (warp < groups && chunk == 0) split.scales[line] = power_of_two(exponent);
    for_each_chunk([&](int slice, const auto& x) {
        alignas(SplitOperand::Chunk) __half hi[SplitOperand::chunk_depth];
        alignas(SplitOperand::Chunk) __half lo[SplitOperand::chunk_depth];
#pragma unroll
        for (int k = 0; k < SplitOperand::chunk_depth; ++k) {
            const float scaled = x[k] * power_of_two(-exponent);
            hi[k] = __float2half_rn(scaled);
            lo[k] = __float2half_rn(scaled - __half2float(hi[k]));
        }
        *split.hi(slice, line, chunk) = *reinterpret_cast<const SplitOperand::Chunk*>(hi);
        *split.lo(slice, line, chunk) = *reinterpret_cast<const SplitOperand::Chunk*>(lo);
    });
}

/// `entry(line, k)` is zero outside the operand.
template <class Entry>
SplitOperand split(cudaStream_t stream, Index lines, Index depth, std::byte* memory, Entry entry) {
    const SplitOperand operand{
        reinterpret_cast<SplitOperand::Chunk*>(memory + lines * size_of<float>),
        reinterpret_cast<float*>(memory), narrow(lines),
        narrow(ceil_div(depth, SplitOperand::slice_depth))};
    launch(stream, {lines / block_lines, threads}, split_kernel<Entry>, entry, operand);
    return operand;
}

}  // namespace

template <class T>
SplitOperand split_rows(cudaStream_t stream, View<const T> A, std::byte* memory) {
    constexpr int parts = parts_of<T>;
    const View<const float> from = real_view(A);
    return split(stream, round_up(from.rows, split_tile_rows), parts * from.cols, memory,
                 [=] __device__(int i, int k) {
                     if (i >= from.rows || k / parts >= from.cols) return 0.0F;
                     if (k % parts == 0) return from(i, k / parts);
                     return from(i ^ 1, k / parts) * (i % 2 == 0 ? -1.0F : 1.0F);
                 });
}

SplitOperand split_columns(cudaStream_t stream, View<const float> B, std::byte* memory) {
    return split(
        stream, round_up(B.cols, split_tile_cols), B.rows, memory,
        [=] __device__(int j, int k) { return j < B.cols && k < B.rows ? B(k, j) : 0.0F; });
}

template SplitOperand split_rows(cudaStream_t, View<const float>, std::byte*);
template SplitOperand split_rows(cudaStream_t, View<const std::complex<float>>, std::byte*);

}  // namespace lusolve::gpu
