// For panels with more rows than the registers of the resident blocks hold. Each pass over the slab
// eliminates a column and looks for the pivot of the next. One launch makes all the passes: beside
// an update, every launch waits for multiprocessors to come free.
#include <algorithm>

#include <cooperative_groups.h>

#include "device/cuda/election.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = warp_size * warp_size;

__device__ void meet_all_blocks() {
    if (gridDim.x == 1) return __syncthreads();
    cooperative_groups::this_grid().sync();
}

/// The best claim of all threads, in each of them.
__device__ Claim best_in_block(Claim best) {
    __shared__ std::uint64_t keys[warp_size];
    __shared__ unsigned positions[warp_size];
    best = best.best_in_warp();
    if (threadIdx.x % warp_size == 0) {
        keys[threadIdx.x / warp_size] = best.key;
        positions[threadIdx.x / warp_size] = best.position;
    }
    __syncthreads();
    return Claim{keys[threadIdx.x % warp_size], positions[threadIdx.x % warp_size]}.best_in_warp();
}

/// Calls `visit(i)` on this thread's rows from `first` on.
template <class Visit>
__device__ void for_each_row(Index first, Index rows, Visit visit) {
    const Index stride = Index{gridDim.x} * threads;
    for (Index i = first + Index{blockIdx.x} * threads + threadIdx.x; i < rows; i += stride)
        visit(i);
}

/// Eliminates column j from the `count` columns after it. Returns this thread's claim in the first.
template <class N>
__device__ Claim eliminate(View<N> A, Index j, int count) {
    __shared__ N u[tall_slab];
    if (static_cast<int>(threadIdx.x) <= count) u[threadIdx.x] = A(j, j + threadIdx.x);
    __syncthreads();
    const Divisor<N> divide(pivot_size(u[0]) == 0 ? N{1} : u[0]);
    Claim best;
    for_each_row(j + 1, A.rows, [&](Index i) {
        N row[tall_slab];
#pragma unroll
        for (int c = 0; c < tall_slab; ++c) row[c] = c <= count ? A(i, j + c) : N{};
        A(i, j) = row[0] = divide(row[0]);
#pragma unroll
        for (int c = 1; c < tall_slab; ++c) {
            if (c <= count) A(i, j + c) = row[c] = minus_product(row[c], row[0], u[c]);
        }
        best.consider(Claim::of(row[1], i, j + 1));
    });
    return best;
}

/// For one block: swaps the pivot of column j onto the diagonal.
template <class N>
__device__ void raise_pivot(View<N> A, Index j, Claim best, Index* pivots) {
    for (Index column = threadIdx.x; column < A.cols; column += threads) {
        const N displaced = A(j, column);
        A(j, column) = A(best.position, column);
        A(best.position, column) = displaced;
    }
    if (threadIdx.x == 0) {
        pivots[j] = best.position;
        if (j == 0 || pivots[A.cols] == 0) pivots[A.cols] = best.key == 0 ? j + 1 : 0;
    }
}

template <class N>
__global__ void __launch_bounds__(threads)
    tall_kernel(View<N> A, Range slab, Claim* claims, Index* pivots) {
    Claim mine;
    for_each_row(slab.begin, A.rows,
                 [&](Index i) { mine.consider(Claim::of(A(i, slab.begin), i, slab.begin)); });
    for (Index j = slab.begin; j < slab.end; ++j) {
        mine = best_in_block(mine);
        if (threadIdx.x == 0) claims[blockIdx.x] = mine;
        meet_all_blocks();
        if (blockIdx.x == 0) {
            raise_pivot(A, j,
                        best_in_block(threadIdx.x < gridDim.x ? claims[threadIdx.x] : Claim{}),
                        pivots);
        }
        meet_all_blocks();
        mine = eliminate(A, j, static_cast<int>(slab.end - j - 1));
    }
}

}  // namespace

template <class T>
void factor_tall_slab(cudaStream_t stream, const Limits& limits, Scratch& scratch, View<T> panel,
                      Range columns, Index* pivots) {
    static_assert(threads * size_of<Claim> <= Scratch::loose_bytes);
    const int blocks = std::clamp(limits.most_panel_blocks, 1, threads);
    panel.rows = narrow(panel.rows);  // a claim's position has 32 bits
    launch(stream, {blocks, threads, 0, blocks > 1 ? Blocks::resident : Blocks::independent},
           tall_kernel<Number<T>>, numbers(panel), columns, reinterpret_cast<Claim*>(scratch.loose),
           pivots);
}

#define INSTANTIATE(T) \
    template void factor_tall_slab(cudaStream_t, const Limits&, Scratch&, View<T>, Range, Index*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
