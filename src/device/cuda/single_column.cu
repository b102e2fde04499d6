// Substitution for a few right-hand sides, where only latency counts. A block takes one column of
// B, with a thread for each row. Warps solve their bands in turn; those still waiting take each
// solved band out of their rows, while their entries of A for the next one are on the way.
#include "device/cuda/triangle.cuh"

namespace lusolve::gpu {
namespace {

/// Lane r gets the sum over all lanes of their `terms[r]`.
template <class N>
__device__ N sum_for_each_lane(N (&terms)[warp_size], int lane) {
#pragma unroll
    for (int half = warp_size / 2; half > 0; half /= 2) {
        const bool is_upper = (lane & half) != 0;
#pragma unroll
        for (int k = 0; k < warp_size / 2; ++k) {
            if (k >= half) break;
            const N kept = is_upper ? terms[k + half] : terms[k];
            terms[k] = kept + shuffle(is_upper ? terms[k] : terms[k + half], lane ^ half);
        }
    }
    return terms[0];
}

/// Where A is `flipped`, a row lies along memory. So a waiting thread takes a column of its warp's
/// tile instead, or each of its loads would touch 32 lines.
template <class N, bool lower, bool flipped>
__global__ void __launch_bounds__(thin_triangle<N>) column_kernel(Triangular<N> A, View<N> B) {
    constexpr bool unit = lower != flipped;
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
        const bool takes_column = flipped && is_waiting;
        const N* entry = takes_column ? A.at(own_band, band + lane) : A.at(row, band);
        const Index stride = takes_column ? A.row_step : A.column_step;
        int count = row < order && (is_waiting || own_band == band) ? order - band : 0;
        if (takes_column) count = band + lane < order ? order - own_band : 0;
#pragma unroll
        for (int k = 0; k < warp_size; ++k, entry += stride) a[k] = k < count ? *entry : N{};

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
        if (takes_column) {
#pragma unroll
            for (N& term : a) term = minus_product(N{}, A.seen(term), solved[band + lane]);
            x = x + sum_for_each_lane(a, lane);
        } else if (is_waiting) {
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
    auto kernel = A.is_flipped() ? column_kernel<N, false, true> : column_kernel<N, false, false>;
    if (is_lower(triangle, A.op)) {
        kernel = A.is_flipped() ? column_kernel<N, true, true> : column_kernel<N, true, false>;
    }
    launch(stream, {B.cols, narrow(round_up(B.rows, warp_size))}, kernel, seen, numbers(B));
}

#define INSTANTIATE(T) \
    template void solve_column_by_column(cudaStream_t, Triangle, Operand<T>, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
