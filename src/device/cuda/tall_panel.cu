// For panels with more rows than the registers of the resident blocks hold. One pass over the slab
// eliminates a column and looks for the pivot of the next.
#include <algorithm>

#include "device/cuda/election.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = warp_size * warp_size;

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

/// Eliminates column j - 1 from the rest of the slab, unless j is its first column. Leaves each
/// block's claim to the pivot of column j, unless the slab ends there.
template <class N>
__global__ void __launch_bounds__(threads)
    pass_kernel(View<N> A, Range slab, Index j, Claim* claims) {
    Claim best;
    for (Index i = j + Index{blockIdx.x} * threads + threadIdx.x; i < A.rows;
         i += Index{gridDim.x} * threads) {
        if (j > slab.begin) {
            const N pivot = A(j - 1, j - 1);
            const N l = pivot_size(pivot) == 0 ? A(i, j - 1) : Divisor<N>(pivot)(A(i, j - 1));
            A(i, j - 1) = l;
            for (Index column = j; column < slab.end; ++column) {
                A(i, column) = minus_product(A(i, column), l, A(j - 1, column));
            }
        }
        if (j < slab.end) best.consider(Claim::of(A(i, j), i, j));
    }
    best = best_in_block(best);
    if (threadIdx.x == 0) claims[blockIdx.x] = best;
}

/// One block picks the pivot of column j, and swaps it onto the diagonal.
template <class N>
__global__ void __launch_bounds__(threads)
    pivot_kernel(View<N> A, Index j, const Claim* claims, unsigned count, Index* pivots) {
    const Claim best = best_in_block(threadIdx.x < count ? claims[threadIdx.x] : Claim{});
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

}  // namespace

template <class T>
void factor_tall_slab(cudaStream_t stream, View<T> panel, Range columns, Index* pivots,
                      std::byte* loose) {
    static_assert(threads * size_of<Claim> <= Scratch::loose_bytes);
    auto* const claims = reinterpret_cast<Claim*>(loose);
    // A claim's position has 32 bits.
    const Index blocks = std::min<Index>(ceil_div(narrow(panel.rows), threads), threads);
    for (Index j = columns.begin; j <= columns.end; ++j) {
        launch(stream, {blocks, threads}, pass_kernel<Number<T>>, numbers(panel), columns, j,
               claims);
        if (j == columns.end) break;
        launch(stream, {1, threads}, pivot_kernel<Number<T>>, numbers(panel), j, claims,
               narrow(blocks), pivots);
    }
}

#define INSTANTIATE(T) \
    template void factor_tall_slab(cudaStream_t, View<T>, Range, Index*, std::byte*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
