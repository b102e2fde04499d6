// The kernels that touch each entry once.
#include "device/cuda/entrywise.cuh"

namespace lusolve::gpu {
namespace {

constexpr int threads = 256;

template <class To, class R>
__device__ To scaled(R x, double first, double second) {
    return To(x * first * second);
}

template <class To, class R>
__device__ To scaled(Complex<R> x, double first, double second) {
    using Part = decltype(To::re);
    return {scaled<Part>(x.re, first, second), scaled<Part>(x.im, first, second)};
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
void magnitudes(cudaStream_t stream, View<const T> A, View<T> B) {
    const auto from = numbers(A);
    const auto to = numbers(B);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        to(i, j) = Number<T>{decltype(pivot_size(from(i, j)))(magnitude(from(i, j)))};
    });
}

template <class T>
void ratios(cudaStream_t stream, View<const T> A, View<T> B) {
    const auto from = numbers(A);
    const auto to = numbers(B);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        const auto size = pivot_size(from(i, j));
        to(i, j) = Number<T>{size == 0 ? size : size / pivot_size(to(i, j))};
    });
}

template <class T, class U>
void scale(cudaStream_t stream, Weights weights, View<const T> A, View<U> B) {
    const auto from = numbers(A);
    const auto to = numbers(B);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        if (!weights.counts(i, j)) return;
        to(i, j) = scaled<Number<U>>(from(i, j), weights.of_row(i), weights.of_column(j));
    });
}

template <class T>
void generate(cudaStream_t stream, const Generator& generator, const Layout& layout, Index first,
              View<T> A) {
    constexpr int parts = parts_of<T>;
    const View<Real<T>> to = real_view(A);
    for_each_entry(stream, to.rows, to.cols, [=] __device__(Index i, Index j) {
        to(i, j) = generator.entry(layout.rows.global(i / parts), layout.cols.global(first + j),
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
    template void magnitudes(cudaStream_t, View<const T>, View<T>);                 \
    template void scale(cudaStream_t, Weights, View<const T>, View<T>);             \
    template void ratios(cudaStream_t, View<const T>, View<T>);                     \
    template void generate(cudaStream_t, const Generator&, const Layout&, Index, View<T>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)
template void scale(cudaStream_t, Weights, View<const double>, View<float>);
template void scale(cudaStream_t, Weights, View<const std::complex<double>>,
                    View<std::complex<float>>);
template void scale(cudaStream_t, Weights, View<const float>, View<double>);
template void scale(cudaStream_t, Weights, View<const std::complex<float>>,
                    View<std::complex<double>>);
template void interleave_with_i_times(cudaStream_t, View<const std::complex<float>>,
                                      View<std::complex<float>>);
template void interleave_with_i_times(cudaStream_t, View<const std::complex<double>>,
                                      View<std::complex<double>>);

}  // namespace lusolve::gpu
