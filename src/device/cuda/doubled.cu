// Sums and products in doubled precision. For a few columns they take no longer than reading A.
#include "device/cuda/entrywise.cuh"
#include "device/doubled.hpp"

namespace lusolve::gpu {
namespace {

constexpr int warps = 8;
constexpr int threads = warps * warp_size;
constexpr int pair = 2;  ///< Columns of X in one launch.

__device__ double weighted(double a, double row, double column) {
    return a * row * column;
}

template <class R>
__device__ Complex<double> weighted(Complex<R> a, double row, double column) {
    return {a.re * row * column, a.im * row * column};
}

/// One entry of the sums.
template <class W>
struct Tally {
    static constexpr int parts = sizeof(W) / sizeof(double);

    __device__ void subtract(double a, double x) {
        part[0].add_product(-a, x);
        size = fma(fabs(a), fabs(x), size);
    }

    __device__ void subtract(Complex<double> a, Complex<double> x) {
        part[0].add_product(-a.re, x.re);
        part[0].add_product(a.im, x.im);
        part[parts - 1].add_product(-a.re, x.im);
        part[parts - 1].add_product(-a.im, x.re);
        size = fma(pivot_size(a), pivot_size(x), size);
    }

    __device__ void add(const Tally& other) {
        for (int p = 0; p < parts; ++p) part[p].add(other.part[p]);
        size += other.size;
    }

    __device__ void add_to(Sums<double> sums, Index i, Index j) {
        for (int p = 0; p < parts; ++p) {
            part[p].add({sums.heads(parts * i + p, j), sums.tails(parts * i + p, j)});
            sums.heads(parts * i + p, j) = part[p].head;
            sums.tails(parts * i + p, j) = part[p].tail;
        }
        sums.sizes(parts * i, j) += size;
    }

    Doubled part[parts];
    double size;
};

/// The lanes of a warp go down a stored column. So a block sums 32 rows, and its warps share out
/// the columns; or if A is `flipped`, each warp sums a column.
template <class N, class W, bool flipped>
__global__ void __launch_bounds__(threads, 2)
    product_kernel(View<const N> A, bool conjugates, Weights weights, View<const W> X,
                   Sums<double> sums) {
    constexpr int outputs = flipped ? warps : warp_size;
    constexpr int shares = threads / outputs;
    constexpr int in_flight = sizeof(N) > 8 ? 8 : 16;
    const int lane = static_cast<int>(threadIdx.x % warp_size);
    const int warp = static_cast<int>(threadIdx.x / warp_size);
    const int own = flipped ? warp : lane;
    const int share = flipped ? lane : warp;
    const Index output = Index{blockIdx.x} * outputs + own;
    const Index terms = output < (flipped ? A.cols : A.rows) ? X.rows : 0;

    Tally<W> tallies[pair] = {};
    for (Index first = share; first < terms; first += in_flight * shares) {
        N entries[in_flight];
#pragma unroll
        for (int step = 0; step < in_flight; ++step) {
            const Index k = first + step * shares;
            const Index i = flipped ? k : output;
            const Index j = flipped ? output : k;
            entries[step] = k < terms && weights.counts(i, j) ? A(i, j) : N{};
        }
#pragma unroll
        for (int step = 0; step < in_flight; ++step) {
            const Index k = min(first + step * shares, terms - 1);
            W a = weighted(entries[step], weights.of_row(flipped ? k : output),
                           weights.of_column(flipped ? output : k));
            if (conjugates) a = conjugate(a);
#pragma unroll
            for (int c = 0; c < pair; ++c) tallies[c].subtract(a, X(k, c < X.cols ? c : 0));
        }
    }

    __shared__ double memory[pair * threads * sizeof(Tally<W>) / sizeof(double)];
    auto& held = *reinterpret_cast<Tally<W>(*)[pair][shares][outputs]>(memory);
    for (int c = 0; c < pair; ++c) held[c][share][own] = tallies[c];
    __syncthreads();
    if (share >= X.cols || terms == 0) return;
    Tally<W> total = held[share][0][own];
    for (int other = 1; other < shares; ++other) total.add(held[share][other][own]);
    total.add_to(sums, output, share);
}

}  // namespace

template <class T>
void subtract_doubled_product(cudaStream_t stream, Operand<T> A, Weights weights,
                              View<const Double<T>> X, Sums<Double<T>> sums) {
    using N = Number<T>;
    using W = Number<Double<T>>;
    if (A.stored.empty()) return;
    const auto kernel = A.is_flipped() ? product_kernel<N, W, true> : product_kernel<N, W, false>;
    const Shape shape{ceil_div(A.rows(), A.is_flipped() ? warps : warp_size), threads};
    for_each_piece({0, X.cols}, pair, [&](Range columns) {
        const auto reals = [&](View<Double<T>> all) {
            return real_view(all.column_range(columns));
        };
        launch(stream, shape, kernel, numbers(A.stored), A.op == Op::adjoint, weights,
               numbers(X.column_range(columns)),
               Sums<double>{reals(sums.heads), reals(sums.tails), reals(sums.sizes)});
    });
}

template <class T>
void add_doubled(cudaStream_t stream, View<const Double<T>> A, View<Double<T>> heads,
                 View<Double<T>> tails) {
    const auto from = real_view(A);
    const auto high = real_view(heads);
    const auto low = real_view(tails);
    for_each_entry(stream, from.rows, from.cols,
                   [=] __device__(Index i, Index j) { add_to(high(i, j), low(i, j), from(i, j)); });
}

#define INSTANTIATE(T)                                                                 \
    template void subtract_doubled_product(cudaStream_t, Operand<T>, Weights,          \
                                           View<const Double<T>>, Sums<Double<T>>);    \
    template void add_doubled<T>(cudaStream_t, View<const Double<T>>, View<Double<T>>, \
                                 View<Double<T>>);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
