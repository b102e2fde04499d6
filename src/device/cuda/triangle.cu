// Substitution with a small triangle. A warp holds C whole columns of B in registers, 32 rows to a
// band, and passes each solved entry round by a shuffle. Nothing is inverted but the diagonal.
#include "device/cuda/triangle.cuh"

namespace lusolve::gpu {
namespace {

constexpr int warps = 8;

/// `unit` is a parameter of its own only to spare the factorization any test for it.
template <class N, int C, bool lower, bool unit>
__global__ void __launch_bounds__(warps* warp_size) triangle_kernel(Triangular<N> A, View<N> B) {
    constexpr int bands = small_triangle<N> / warp_size;
    __shared__ N slab[warp_size][small_triangle<N>];  // the columns of A that one band solves
    const auto order = static_cast<int>(B.rows);
    const auto lane = static_cast<int>(threadIdx.x % warp_size);
    const auto warp = static_cast<int>(threadIdx.x / warp_size);
    const Index first_column = (Index{blockIdx.x} * warps + warp) * C;

    N x[bands][C] = {};
    const auto for_each_entry = [&](auto visit) {
#pragma unroll
        for (int b = 0; b < bands; ++b) {
#pragma unroll
            for (int c = 0; c < C; ++c) {
                const int row = b * warp_size + lane;
                if (row < order && first_column + c < B.cols)
                    visit(x[b][c], B(row, first_column + c));
            }
        }
    };
    for_each_entry([](N& held, const N& stored) { held = stored; });

#pragma unroll
    for (int turn = 0; turn < bands; ++turn) {
        const int band = lower ? turn : bands - 1 - turn;
        const int top = band * warp_size;
        const int count = min(warp_size, order - top);
        if (count <= 0) continue;
        const auto is_affected = [&](int b) { return lower ? b >= band : b <= band; };

        __syncthreads();
#pragma unroll
        for (int i = 0; i < warp_size / warps; ++i) {
#pragma unroll
            for (int b = 0; b < bands; ++b) {
                const int k = i * warps + warp;
                const int row = b * warp_size + lane;
                if (is_affected(b))
                    slab[k][row] = A.seen(k < count && row < order ? *A.at(row, top + k) : N{});
            }
        }
        __syncthreads();
        if (first_column >= B.cols) continue;

        const Divisor<N> divide(!unit && !A.is_unit && lane < count ? slab[lane][top + lane]
                                                                    : N{1});
#pragma unroll 4
        for (int step = 0; step < count; ++step) {
            const int k = lower ? step : count - 1 - step;
            const bool is_unsolved = lower ? lane > k : lane < k;
#pragma unroll
            for (int c = 0; c < C; ++c) {
                if (!unit && lane == k) x[band][c] = divide(x[band][c]);
                const N solved = shuffle(x[band][c], k);
#pragma unroll
                for (int b = 0; b < bands; ++b) {
                    if (b == band ? is_unsolved : is_affected(b)) {
                        x[b][c] = minus_product(x[b][c], slab[k][b * warp_size + lane], solved);
                    }
                }
            }
        }
    }
    for_each_entry([](const N& held, N& stored) { stored = held; });
}

template <class N, int C>
void launch_triangle(cudaStream_t stream, bool lower, Triangular<N> A, View<N> B) {
    auto kernel = triangle_kernel<N, C, false, false>;
    if (lower)
        kernel = A.is_unit ? triangle_kernel<N, C, true, true> : triangle_kernel<N, C, true, false>;
    launch(stream, {ceil_div(B.cols, Index{warps} * C), warps * warp_size}, kernel, A, B);
}

}  // namespace

template <class T>
void solve_small_triangle(cudaStream_t stream, Triangle triangle, Operand<T> A, View<T> B) {
    if (B.empty()) return;
    // One column a warp finishes soonest; four share the reading of A.
    const auto launcher =
        B.cols <= 1024 ? launch_triangle<Number<T>, 1> : launch_triangle<Number<T>, 4>;
    launcher(stream, is_lower(triangle, A.op), {triangle, A}, numbers(B));
}

#define INSTANTIATE(T) \
    template void solve_small_triangle(cudaStream_t, Triangle, Operand<T>, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
