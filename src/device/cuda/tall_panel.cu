// For panels with more rows than the registers of the resident blocks hold.
#include "device/cuda/election.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = warp_size * warp_size;

/// One block finds the pivot of column j and swaps it onto the diagonal.
template <class N>
__global__ void __launch_bounds__(threads) pivot_kernel(View<N> A, Index j, Index* pivots) {
    __shared__ std::uint64_t keys[warp_size];
    __shared__ unsigned positions[warp_size];
    Claim best;
    for (Index i = j + threadIdx.x; i < A.rows; i += threads)
        best.consider(Claim::of(A(i, j), i, j));
    best = best.best_in_warp();
    if (threadIdx.x % warp_size == 0) {
        keys[threadIdx.x / warp_size] = best.key;
        positions[threadIdx.x / warp_size] = best.position;
    }
    __syncthreads();
    best = Claim{keys[threadIdx.x % warp_size], positions[threadIdx.x % warp_size]}.best_in_warp();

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

/// A thread for each row below the diagonal.
template <class N>
__global__ void __launch_bounds__(threads) eliminate_kernel(View<N> A, Index j, Index end) {
    const Index i = j + 1 + Index{blockIdx.x} * threads + threadIdx.x;
    if (i >= A.rows) return;
    const N l = pivot_size(A(j, j)) == 0 ? A(i, j) : Divisor<N>(A(j, j))(A(i, j));
    A(i, j) = l;
    for (Index column = j + 1; column < end; ++column) {
        A(i, column) = minus_product(A(i, column), l, A(j, column));
    }
}

}  // namespace

template <class T>
void factor_tall_slab(cudaStream_t stream, View<T> panel, Range columns, Index* pivots) {
    const Index blocks = ceil_div(narrow(panel.rows), threads);  // a claim's position has 32 bits
    for (Index j = columns.begin; j < columns.end; ++j) {
        launch(stream, {1, threads}, pivot_kernel<Number<T>>, numbers(panel), j, pivots);
        launch(stream, {blocks, threads}, eliminate_kernel<Number<T>>, numbers(panel), j,
               columns.end);
    }
}

#define INSTANTIATE(T) template void factor_tall_slab(cudaStream_t, View<T>, Range, Index*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
