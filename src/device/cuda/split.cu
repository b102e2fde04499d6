// Writes single-precision operands as sums of two halves, hi + lo.
#include <cuda_fp16.h>

#include "device/cuda/entrywise.cuh"
#include "device/cuda/split.hpp"

namespace lusolve::gpu {
namespace {

/// The powers of two that bring entries of A below 64, and of B below 2, to the top of the halves'
/// range.
constexpr int left_headroom = 10;
constexpr int headroom = 14;

struct Pair {
    Half hi;
    Half lo;
};

__device__ Pair split(float x) {
    const __half hi = __float2half_rn(x);
    return {__half_as_ushort(hi), __half_as_ushort(__float2half_rn(x - __half2float(hi)))};
}

/// The bits of non-negative floats are ordered like their values.
__global__ void __launch_bounds__(entry_threads)
    largest_kernel(View<const float> B, SplitScalars* scalars) {
    __shared__ unsigned of_warp[entry_threads / warp_size];
    unsigned largest = 0;
    for (Index j = blockIdx.x; j < B.cols; j += gridDim.x) {
#pragma unroll 4
        for (Index i = threadIdx.x; i < B.rows; i += entry_threads)
            largest = max(largest, __float_as_uint(fabsf(B(i, j))));
    }
    largest = __reduce_max_sync(whole_warp, largest);
    if (threadIdx.x % warp_size == 0) of_warp[threadIdx.x / warp_size] = largest;
    __syncthreads();
    if (threadIdx.x > 0) return;
    for (const unsigned other : of_warp) largest = max(largest, other);
    atomicMax(&scalars->largest, largest);
}

}  // namespace

template <class T>
void split_left(cudaStream_t stream, View<const T> A, View<Half> halves) {
    const View<const float> from = real_view(A);
    const Index depth = halves.cols / 3;
    for_each_entry(stream, from.rows, from.cols, [=] __device__(Index i, Index j) {
        const auto put = [&](Index column, float x) {
            const auto [hi, lo] = split(x * (1 << left_headroom));
            halves(i, column) = lo;
            halves(i, depth + column) = halves(i, 2 * depth + column) = hi;
        };
        put(parts_of<T> * j, from(i, j));
        if (is_complex<T>) put(2 * j + 1, i % 2 == 0 ? -from(i + 1, j) : from(i - 1, j));
    });
}

void split_right(cudaStream_t stream, View<const float> B, View<Half> halves,
                 SplitScalars* scalars) {
    check_cuda(cudaMemsetAsync(scalars, 0, sizeof *scalars, stream), "clearing memory");
    launch(stream, {std::min<Index>(B.cols, 1024), entry_threads}, largest_kernel, B, scalars);
    for_each_entry(stream, B.rows, B.cols, [=] __device__(Index i, Index j) {
        const int exponent = max(static_cast<int>(scalars->largest >> 23U) - 127, -90);
        const auto [hi, lo] = split(B(i, j) * __int_as_float((127 + headroom - exponent) << 23));
        halves(i, j) = halves(2 * B.rows + i, j) = hi;
        halves(B.rows + i, j) = lo;
        if (i == 0 && j == 0) {
            scalars->alpha = -ldexpf(1, exponent - headroom - left_headroom);
            scalars->beta = 1;
        }
    });
}

template void split_left(cudaStream_t, View<const float>, View<Half>);
template void split_left(cudaStream_t, View<const std::complex<float>>, View<Half>);

}  // namespace lusolve::gpu
