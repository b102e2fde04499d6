// The sizes of rows and columns. Sums are formed in a fixed order.
#include <cub/block/block_reduce.cuh>

#include "device/cuda/number.cuh"

namespace lusolve::gpu {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;

__device__ Sizes joined(Sizes a, Sizes b) {
    return {a.sum + b.sum, fmax(a.largest, b.largest)};
}

template <class N>
__device__ Sizes sizes_of(View<const N> A, Weights weights, Index i, Index j) {
    const double size = magnitude(A(i, j)) * weights.of_row(i) * weights.of_column(j);
    return {size, size};
}

/// A block takes 32 rows, and its warps share out the columns.
template <class N>
__global__ void __launch_bounds__(threads)
    row_kernel(View<const N> A, Weights weights, Sizes* rows) {
    __shared__ double sums[warps][warp_size];
    __shared__ double maxima[warps][warp_size];
    const unsigned lane = threadIdx.x % warp_size;
    const unsigned warp = threadIdx.x / warp_size;
    const Index i = Index{blockIdx.x} * warp_size + lane;
    Sizes sizes;
    if (i < A.rows) {
#pragma unroll 8
        for (Index j = warp; j < A.cols; j += warps)
            sizes = joined(sizes, sizes_of(A, weights, i, j));
    }
    sums[warp][lane] = sizes.sum;
    maxima[warp][lane] = sizes.largest;
    __syncthreads();
    if (warp > 0 || i >= A.rows) return;
    for (int other = 1; other < warps; ++other)
        sizes = joined(sizes, {sums[other][lane], maxima[other][lane]});
    rows[i] = sizes;
}

/// A block for each column.
template <class N>
__global__ void __launch_bounds__(threads)
    column_kernel(View<const N> A, Weights weights, Sizes* columns) {
    const Index j = blockIdx.x;
    const Range rows = weights.rows_of(j, A.rows);
    Sizes sizes;
#pragma unroll 8
    for (Index i = rows.begin + threadIdx.x; i < rows.end; i += threads)
        sizes = joined(sizes, sizes_of(A, weights, i, j));
    sizes = cub::BlockReduce<Sizes, threads>().Reduce(
        sizes, [](Sizes a, Sizes b) { return joined(a, b); });
    if (threadIdx.x == 0) columns[j] = sizes;
}

}  // namespace

template <class T>
void survey_rows(cudaStream_t stream, View<const T> A, Weights weights, Sizes* rows) {
    if (A.rows == 0) return;
    launch(stream, {ceil_div(A.rows, warp_size), threads}, row_kernel<Number<T>>, numbers(A),
           weights, rows);
}

template <class T>
void survey_columns(cudaStream_t stream, View<const T> A, Weights weights, Sizes* columns) {
    if (A.cols == 0) return;
    launch(stream, {A.cols, threads}, column_kernel<Number<T>>, numbers(A), weights, columns);
}

#define INSTANTIATE(T)                                                       \
    template void survey_rows(cudaStream_t, View<const T>, Weights, Sizes*); \
    template void survey_columns(cudaStream_t, View<const T>, Weights, Sizes*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
