// The kernels that touch each entry once.
#include <algorithm>

#include "device/cuda/number.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = 256;

template <class Visit>
__global__ void __launch_bounds__(threads) entry_kernel(Index rows, Index count, Visit visit) {
    const Index stride = Index{gridDim.x} * threads;
    for (Index e = Index{blockIdx.x} * threads + threadIdx.x; e < count; e += stride)
        visit(e % rows, e / rows);
}

/// Runs `visit(i, j)` for each entry of a rows x cols array.
template <class Visit>
void for_each_entry(cudaStream_t stream, Index rows, Index cols, Visit visit) {
    if (rows == 0 || cols == 0) return;
    const Index blocks = std::min(ceil_div(rows * cols, threads), Index{1} << 16);
    launch(stream, {blocks, threads}, entry_kernel<Visit>, rows, rows * cols, visit);
}

template <class R>
__device__ double magnitude(R x) {
    return isfinite(x) ? fabs(double(x)) : INFINITY;
}

template <class R>
__device__ double magnitude(Complex<R> x) {
    if (!isfinite(x.re) || !isfinite(x.im)) return INFINITY;
    return fmin(double(hypot(x.re, x.im)), sizeof(R) == 4 ? FLT_MAX : DBL_MAX);
}

/// A warp for each column.
template <class N>
__global__ void __launch_bounds__(threads) column_maxima_kernel(View<const N> A, double* maxima) {
    const Index j = (Index{blockIdx.x} * threads + threadIdx.x) / warp_size;
    if (j >= A.cols) return;
    double largest = 0;
#pragma unroll 4
    for (Index i = threadIdx.x % warp_size; i < A.rows; i += warp_size)
        largest = fmax(largest, magnitude(A(i, j)));
    for (int distance = 1; distance < warp_size; distance *= 2) {
        largest = fmax(largest, __shfl_xor_sync(whole_warp, largest, distance));
    }
    if (threadIdx.x % warp_size == 0) maxima[j] = largest;
}

/// A block turns a square tile over in shared memory, so that it reads and writes along columns.
template <class N>
__global__ void __launch_bounds__(threads) transpose_kernel(View<const N> A, View<N> B) {
    __shared__ N tile[warp_size][warp_size + 1];
    const Index tiles_down = ceil_div(A.rows, warp_size);
    const Index top = blockIdx.x % tiles_down * warp_size;
    const Index left = blockIdx.x / tiles_down * warp_size;
    const unsigned lane = threadIdx.x % warp_size;
#pragma unroll
    for (int first = 0; first < warp_size; first += threads / warp_size) {
        const unsigned k = first + threadIdx.x / warp_size;
        if (top + lane < A.rows && left + k < A.cols) tile[k][lane] = A(top + lane, left + k);
    }
    __syncthreads();
#pragma unroll
    for (int first = 0; first < warp_size; first += threads / warp_size) {
        const unsigned k = first + threadIdx.x / warp_size;
        if (top + k < A.rows && left + lane < A.cols) B(left + lane, top + k) = tile[lane][k];
    }
}

__global__ void publish_kernel(Index* word, Index value) {
    *word = value;
}

}  // namespace

template <class T>
void gather_rows(cudaStream_t stream, View<const T> A, const Index* rows, View<T> packed) {
    const auto from = numbers(A);
    const auto to = numbers(packed);
    for_each_entry(stream, to.rows, to.cols,
                   [=] __device__(Index i, Index j) { to(i, j) = from(rows[i], j); });
}

template <class T>
void scatter_rows(cudaStream_t stream, View<const T> packed, const Index* rows, View<T> A) {
    const auto from = numbers(packed);
    const auto to = numbers(A);
    for_each_entry(stream, from.rows, from.cols,
                   [=] __device__(Index i, Index j) { to(rows[i], j) = from(i, j); });
}

template <class T>
void add(cudaStream_t stream, View<const T> A, View<T> B) {
    const auto from = numbers(A);
    const auto to = numbers(B);
    for_each_entry(stream, to.rows, to.cols,
                   [=] __device__(Index i, Index j) { to(i, j) = to(i, j) + from(i, j); });
}

template <class T>
void transpose(cudaStream_t stream, View<const T> A, View<T> B) {
    if (A.empty()) return;
    launch(stream, {ceil_div(A.rows, warp_size) * ceil_div(A.cols, warp_size), threads},
           transpose_kernel<Number<T>>, numbers(A), numbers(B));
}

template <class T>
void interleave_with_i_times(cudaStream_t stream, View<const T> A, View<T> B) {
    const auto from = numbers(A);
    const auto to = numbers(B);
    for_each_entry(stream, A.rows, A.cols, [=] __device__(Index i, Index j) {
        const auto a = from(i, j);
        to(i, 2 * j) = a;
        to(i, 2 * j + 1) = {-a.im, a.re};
    });
}

template <class T>
void survey(cudaStream_t stream, View<const T> A, double* row_sums, double* column_maxima) {
    const auto entries = numbers(A);
    for_each_entry(stream, A.rows, 1, [=] __device__(Index i, Index) {
        double sum = 0;
#pragma unroll 8
        for (Index j = 0; j < entries.cols; ++j) sum += magnitude(entries(i, j));
        row_sums[i] = sum;
    });
    if (A.cols == 0) return;
    launch(stream, {ceil_div(A.cols * warp_size, threads), threads},
           column_maxima_kernel<Number<T>>, entries, column_maxima);
}

template <class T>
void generate(cudaStream_t stream, const Generator& generator, const Layout& layout, View<T> A) {
    constexpr int parts = parts_of<T>;
    const View<Real<T>> to = real_view(A);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        to(i, j) = generator.entry(layout.rows.global(i / parts), layout.cols.global(j),
                                   layout.rows.size, static_cast<int>(i % parts));
    });
}

void publish(cudaStream_t stream, Index* word, Index value) {
    launch(stream, {1, 1}, publish_kernel, word, value);
}

#define INSTANTIATE(T)                                                              \
    template void gather_rows(cudaStream_t, View<const T>, const Index*, View<T>);  \
    template void scatter_rows(cudaStream_t, View<const T>, const Index*, View<T>); \
    template void add(cudaStream_t, View<const T>, View<T>);                        \
    template void transpose(cudaStream_t, View<const T>, View<T>);                  \
    template void survey(cudaStream_t, View<const T>, double*, double*);            \
    template void generate(cudaStream_t, const Generator&, const Layout&, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
template void interleave_with_i_times(cudaStream_t, View<const std::complex<float>>,
                                      View<std::complex<float>>);
template void interleave_with_i_times(cudaStream_t, View<const std::complex<double>>,
                                      View<std::complex<double>>);

}  // namespace lusolve::gpu
