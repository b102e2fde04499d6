// A slab of a panel without pivoting: one block factors the diagonal tile, and then every row below
// it is solved by a thread of its own.
#include "device/cuda/number.cuh"

namespace lusolve::gpu {
namespace {

constexpr int width = widest_unpivoted_slab;
constexpr int row_threads = 128;

/// A thread for each entry of the tile, whose first column is `first` of the panel.
template <class N>
__global__ void __launch_bounds__(width* width)
    tile_kernel(View<N> A, Index first, Index* pivots, Index* info) {
    __shared__ N tile[width][width];
    const unsigned i = threadIdx.x % width;
    const unsigned j = threadIdx.x / width;
    const bool is_inside = i < A.rows && j < A.cols;
    Index first_zero = first == 0 || threadIdx.x > 0 ? 0 : *info;
    tile[j][i] = is_inside ? A(i, j) : N{};
    for (unsigned k = 0; k < A.cols; ++k) {
        __syncthreads();
        if (first_zero == 0 && pivot_size(tile[k][k]) == 0) first_zero = first + k + 1;
        if (j == k && i > k) tile[k][i] = Divisor<N>(tile[k][k])(tile[k][i]);
        __syncthreads();
        if (j > k && i > k) tile[j][i] = minus_product(tile[j][i], tile[k][i], tile[j][k]);
    }
    if (is_inside) A(i, j) = tile[j][i];
    if (is_inside && j == 0) pivots[first + i] = first + i;
    if (threadIdx.x == 0) *info = first_zero;
}

/// A21 = A21 inverse(U).
template <class N>
__global__ void __launch_bounds__(row_threads) below_kernel(View<N> U, View<N> A21) {
    __shared__ N tile[width][width];
    for (unsigned e = threadIdx.x; e < U.cols * width; e += row_threads) {
        if (e % width < U.rows) tile[e / width][e % width] = U(e % width, e / width);
    }
    __syncthreads();
    const Index i = Index{blockIdx.x} * row_threads + threadIdx.x;
    if (i >= A21.rows) return;
    for (int j = 0; j < A21.cols; ++j) {
        N x = A21(i, j);
#pragma unroll 8
        for (int k = 0; k < j; ++k) x = minus_product(x, A21(i, k), tile[j][k]);
        A21(i, j) = Divisor<N>(tile[j][j])(x);
    }
}

}  // namespace

template <class T>
void factor_unpivoted_slab(cudaStream_t stream, View<T> panel, Range columns, Index* pivots) {
    const auto tile = numbers(panel.block(columns, columns));
    const auto below = numbers(panel.block({columns.end, panel.rows}, columns));
    launch(stream, {1, width * width}, tile_kernel<Number<T>>, tile, columns.begin, pivots,
           pivots + panel.cols);
    if (below.empty()) return;
    launch(stream, {ceil_div(below.rows, row_threads), row_threads}, below_kernel<Number<T>>, tile,
           below);
}

#define INSTANTIATE(T) template void factor_unpivoted_slab(cudaStream_t, View<T>, Range, Index*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
