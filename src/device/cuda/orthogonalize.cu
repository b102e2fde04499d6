// The two halves of Gram-Schmidt, for many bases at once. Sums are formed in a fixed order.
#include <cub/block/block_reduce.cuh>

#include "device/cuda/entrywise.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = 1024;

/// A block for each column of V.
template <class N>
__global__ void __launch_bounds__(threads)
    overlap_kernel(View<const N> V, View<const N> W, View<N> products) {
    const Index j = blockIdx.x % W.cols;
    N sum{};
#pragma unroll 4
    for (Index i = threadIdx.x; i < V.rows; i += threads)
        sum = sum + conjugate(V(i, blockIdx.x)) * W(i, j);
    sum = cub::BlockReduce<N, threads>().Reduce(sum, [](N a, N b) { return a + b; });
    if (threadIdx.x == 0) products(blockIdx.x / W.cols, j) = sum;
}

}  // namespace

template <class T>
void overlaps(cudaStream_t stream, View<const T> V, View<const T> W, View<T> products) {
    if (products.empty()) return;
    launch(stream, {V.cols, threads}, overlap_kernel<Number<T>>, numbers(V), numbers(W),
           numbers(products));
}

template <class T>
void subtract_combinations(cudaStream_t stream, View<const T> V, View<const T> weights, View<T> W) {
    const auto blocks = numbers(V);
    const auto by = numbers(weights);
    const auto to = numbers(W);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        auto w = to(i, j);
        for (Index s = 0; s < by.rows; ++s)
            w = minus_product(w, by(s, j), blocks(i, s * to.cols + j));
        to(i, j) = w;
    });
}

#define INSTANTIATE(T)                                                           \
    template void overlaps(cudaStream_t, View<const T>, View<const T>, View<T>); \
    template void subtract_combinations(cudaStream_t, View<const T>, View<const T>, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
