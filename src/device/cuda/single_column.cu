// Substitution for a few right-hand sides, where only latency counts. A block takes one column of
// B, with a thread for each row. Warps solve their bands in turn; those still waiting take each
// solved band out of their rows, while their entries of A for the next one are on the way.
#include "device/cuda/triangle.cuh"

namespace lusolve::gpu {
namespace {

template <class N, bool lower, bool unit>
__global__ void __launch_bounds__(thin_triangle<N>) column_kernel(Triangular<N> A, View<N> B) {
    __shared__ N solved[thin_triangle<N>];
    const auto order = static_cast<int>(B.rows);
    const auto row = static_cast<int>(threadIdx.x);
    const int lane = row % warp_size;
    const int own_band = row - lane;
    const auto bands = static_cast<int>(blockDim.x / warp_size);

    N x = row < order ? B(row, blockIdx.x) : N{};
    const Divisor<N> divide(!A.is_unit && row < order ? A.seen(*A.at(row, row)) : N{1});
    for (int turn = 0; turn < bands; ++turn) {
        const int band = (lower ? turn : bands - 1 - turn) * warp_size;
        const bool is_waiting = lower ? own_band > band : own_band < band;
        N a[warp_size];
        const N* entry = A.at(row, band);
        const int count = row < order && (is_waiting || own_band == band) ? order - band : 0;
#pragma unroll
        for (int k = 0; k < warp_size; ++k, entry += A.column_step) a[k] = k < count ? *entry : N{};

        if (own_band == band) {
#pragma unroll
            for (int step = 0; step < warp_size; ++step) {
                const int k = lower ? step : warp_size - 1 - step;
                const N known = shuffle(unit ? x : divide(x), k);
                if (lower ? lane > k : lane < k) x = minus_product(x, A.seen(a[k]), known);
            }
            solved[row] = x = unit ? x : divide(x);
        }
        __syncthreads();
        if (is_waiting) {
            N sum{};
#pragma unroll
            for (int k = 0; k < warp_size; ++k)
                sum = minus_product(sum, A.seen(a[k]), solved[band + k]);
            x = x + sum;
        }
    }
    if (row < order) B(row, blockIdx.x) = x;
}

}  // namespace

template <class T>
void solve_column_by_column(cudaStream_t stream, Triangle triangle, Operand<T> A, View<T> B) {
    if (B.empty()) return;
    using N = Number<T>;
    const Triangular<N> seen(triangle, A);
    auto kernel = column_kernel<N, false, false>;
    if (is_lower(triangle, A.op))
        kernel = seen.is_unit ? column_kernel<N, true, true> : column_kernel<N, true, false>;
    launch(stream, {B.cols, narrow(round_up(B.rows, warp_size))}, kernel, seen, numbers(B));
}

#define INSTANTIATE(T) \
    template void solve_column_by_column(cudaStream_t, Triangle, Operand<T>, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
