// Substitution with a large triangle for one or two right-hand sides, in one launch. A block owns a
// stripe of rows. It streams through its part of A as fast as the stripes before it are solved,
// then solves with its diagonal block and tells the others. Blocks take their stripes in the order
// in which they start, so each waits only for blocks that are running already.
#include <cuda/atomic>

#include "device/cuda/triangle.cuh"

namespace lusolve::gpu {
namespace {

constexpr int pair = 2;

template <class N>
struct Stripe {
    static constexpr int rows = small_triangle<N>;
    static constexpr int bands = rows / warp_size;
    static constexpr int threads = rows * bands;  ///< A warp for each tile of 32 x 32.

    /// Where tile (i, j) of the diagonal block lies, for either triangle.
    __device__ static int slot(int i, int j) { return max(i, j) * (max(i, j) + 1) / 2 + min(i, j); }

    N tiles[bands * (bands + 1) / 2][warp_size][warp_size];  ///< By column, then row.
    N sums[pair][bands][rows];
    N solved[pair][rows];
    int ticket;
};

using Counter = cuda::atomic_ref<int, cuda::thread_scope_device>;

/// Past the cache of this multiprocessor, since another one wrote it.
template <class R>
__device__ R fresh(const R* x) {
    return __ldcg(x);
}

template <class R>
__device__ Complex<R> fresh(const Complex<R>* x) {
    return {fresh(&x->re), fresh(&x->im)};
}

/// Lane i gets the sum of all lanes' terms[i], for i < count.
template <int count, class N>
__device__ N sum_across_lanes(const N (&terms)[count], int lane) {
    if constexpr (count == 1) {
        return terms[0];
    } else {
        constexpr int half = count / 2;
        const bool is_high = (lane & half) != 0;
        N halved[half];
#pragma unroll
        for (int i = 0; i < half; ++i) {
            halved[i] = (is_high ? terms[half + i] : terms[i]) +
                        shuffle_across(is_high ? terms[i] : terms[half + i], half);
        }
        return sum_across_lanes(halved, lane);
    }
}

/// A is `flipped` if its rows lie together in memory.
template <class N, bool lower, bool flipped>
class StripeSolver {
public:
    using Shared = Stripe<N>;

    __device__ StripeSolver(Triangular<N> A, View<N> B, Shared& shared)
        : A_(A), B_(B), shared_(shared), top_(top_of(shared.ticket)) {}

    __device__ void run(Counter stripes_solved) {
        hold_diagonal_block();
        const N b = group_ < B_.cols && row() < order() ? B_(row(), group_) : N{};
        subtract_earlier_stripes(stripes_solved);
        __syncthreads();
        solve_diagonal_block(b);
        __syncthreads();
        if (threadIdx.x == 0) stripes_solved.store(shared_.ticket + 1, cuda::memory_order_release);
    }

private:
    __device__ int order() const { return static_cast<int>(B_.rows); }
    __device__ int row() const { return top_ + band_ * warp_size + lane_; }

    __device__ int top_of(int ticket) const {
        return (lower ? ticket : static_cast<int>(gridDim.x) - 1 - ticket) * Shared::rows;
    }

    /// This thread's row of the tile that begins in column `left`.
    __device__ void load(int left, N (&a)[warp_size]) const {
        const N* entry = A_.at(row(), left);
        const int count = row() < order() ? order() - left : 0;
#pragma unroll
        for (int k = 0; k < warp_size; ++k, entry += A_.column_step)
            a[k] = k < count ? *entry : N{};
    }

    /// This thread's column of that tile, so that a warp reads a flipped A along its memory.
    __device__ void load_column(int left, N (&a)[warp_size]) const {
        const int first = row() - lane_;
        const N* entry = A_.at(first, left + lane_);
        const int count = left + lane_ < order() ? order() - first : 0;
#pragma unroll
        for (int i = 0; i < warp_size; ++i, entry += A_.row_step) a[i] = i < count ? *entry : N{};
    }

    /// This thread's row of minus a tile times a vector, whose entries the lanes hold.
    __device__ N negated_product(const N (&a)[warp_size], N x) const {
        if constexpr (flipped) {
            N terms[warp_size];
#pragma unroll
            for (int i = 0; i < warp_size; ++i) terms[i] = minus_product(N{}, A_.seen(a[i]), x);
            return sum_across_lanes(terms, lane_);
        } else {
            N sum{};
#pragma unroll
            for (int k = 0; k < warp_size; ++k) sum = minus_product(sum, a[k], shuffle(x, k));
            return sum;
        }
    }

    __device__ void hold_diagonal_block() {
        if (lower ? group_ > band_ : group_ < band_) return;
        N a[warp_size];
        load(top_ + group_ * warp_size, a);
#pragma unroll
        for (int k = 0; k < warp_size; ++k)
            shared_.tiles[Shared::slot(band_, group_)][k][lane_] = A_.seen(a[k]);
    }

    /// Returns how many are solved, once that stripe is. A block whose own turn is far off asks
    /// seldom, so as not to crowd out the next one.
    __device__ int await(Counter stripes_solved, int ticket) const {
        const int nanoseconds = 128 * min(shared_.ticket - 1 - ticket, 32);
        for (;;) {
            const int ready = stripes_solved.load(cuda::memory_order_acquire);
            if (ready > ticket) return ready;
            if (nanoseconds > 0) __nanosleep(nanoseconds);
        }
    }

    /// Each warp goes at its own pace, and asks for its entries of A before it waits.
    __device__ void subtract_earlier_stripes(Counter stripes_solved) {
        N total[pair] = {};
        for (int ticket = 0, ready = 0; ticket < shared_.ticket; ++ticket) {
            const int left = top_of(ticket) + group_ * warp_size;
            N a[warp_size];
            flipped ? load_column(left, a) : load(left, a);
            if (ready <= ticket) ready = await(stripes_solved, ticket);
            N x[pair];
#pragma unroll
            for (int c = 0; c < pair; ++c)
                x[c] = c < B_.cols && left + lane_ < order() ? fresh(&B_(left + lane_, c)) : N{};
#pragma unroll
            for (int c = 0; c < pair; ++c) {
                if (c < B_.cols) total[c] = total[c] + negated_product(a, x[c]);
            }
        }
#pragma unroll
        for (int c = 0; c < pair; ++c) shared_.sums[c][group_][row() - top_] = total[c];
    }

    /// Solves with a tile on the diagonal. This is the critical path, so `divide` should not
    /// branch.
    template <class Divide>
    __device__ N substitute(const N (&tile)[warp_size][warp_size], N x,
                            const Divide& divide) const {
#pragma unroll
        for (int step = 0; step < warp_size; ++step) {
            const int k = lower ? step : warp_size - 1 - step;
            const N entry = tile[k][lane_];
            const N known = shuffle(divide(x), k);
            if (lower ? lane_ > k : lane_ < k) x = minus_product(x, entry, known);
        }
        return divide(x);
    }

    /// Now a group of warps takes a column of B, and its warps solve their bands in turn.
    __device__ void solve_diagonal_block(N x) {
        const bool is_busy = group_ < B_.cols;
        for (int part = 0; is_busy && part < Shared::bands; ++part)
            x = x + shared_.sums[group_][part][row() - top_];
        const bool divides = !A_.is_unit && row() < order();
        const Divisor<N> divide(divides ? shared_.tiles[Shared::slot(band_, band_)][lane_][lane_]
                                        : N{1});
        const N reciprocal = divide(N{1});
        const bool multiplies = __all_sync(whole_warp, isfinite(pivot_size(reciprocal)));

        for (int turn = 0; turn < Shared::bands; ++turn) {
            const int band = lower ? turn : Shared::bands - 1 - turn;
            const auto& tile = shared_.tiles[Shared::slot(band_, band)];
            if (is_busy && band == band_) {
                if (lower != flipped) {  // the triangle is L
                    x = substitute(tile, x, [](N y) { return y; });
                } else if (multiplies) {
                    x = substitute(tile, x, [=](N y) { return y * reciprocal; });
                } else {
                    x = substitute(tile, x, divide);
                }
                shared_.solved[group_][row() - top_] = x;
                if (row() < order()) B_(row(), group_) = x;
            }
            __syncthreads();
            if (!is_busy || (lower ? band_ <= band : band_ >= band)) continue;
            N sum{};
#pragma unroll
            for (int k = 0; k < warp_size; ++k)
                sum = minus_product(sum, tile[k][lane_],
                                    shared_.solved[group_][band * warp_size + k]);
            x = x + sum;
        }
    }

    Triangular<N> A_;
    View<N> B_;
    Shared& shared_;
    int top_;
    int lane_ = static_cast<int>(threadIdx.x % warp_size);
    int band_ = static_cast<int>(threadIdx.x % Shared::rows / warp_size);  ///< Of the rows.
    int group_ = static_cast<int>(threadIdx.x / Shared::rows);
};

/// counters[0] deals the stripes out, and counters[1] counts those that are solved.
template <class N, bool lower, bool flipped>
__global__ void __launch_bounds__(Stripe<N>::threads)
    wavefront_kernel(Triangular<N> A, View<N> B, int* counters) {
    extern __shared__ Complex<double> memory[];
    auto& shared = *reinterpret_cast<Stripe<N>*>(memory);
    if (threadIdx.x == 0) shared.ticket = atomicAdd(counters, 1);
    __syncthreads();
    StripeSolver<N, lower, flipped>(A, B, shared).run(Counter(counters[1]));
}

template <class N, bool flipped>
auto kernel_for(bool lower) {
    return lower ? wavefront_kernel<N, true, flipped> : wavefront_kernel<N, false, flipped>;
}

}  // namespace

template <class T>
void solve_in_a_wavefront(cudaStream_t stream, Triangle triangle, Operand<T> A, View<T> B,
                          std::byte* loose) {
    using N = Number<T>;
    auto* const counters = reinterpret_cast<int*>(loose);
    const auto kernel = A.is_flipped() ? kernel_for<N, true>(is_lower(triangle, A.op))
                                       : kernel_for<N, false>(is_lower(triangle, A.op));
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    sizeof(Stripe<N>)),
               "reserving shared memory");
    const Shape shape{ceil_div(narrow(B.rows), Stripe<N>::rows), Stripe<N>::threads,
                      size_of<Stripe<N>>};
    for_each_piece({0, B.cols}, pair, [&](Range columns) {
        check_cuda(cudaMemsetAsync(counters, 0, 2 * sizeof(int), stream), "clearing memory");
        launch(stream, shape, kernel, Triangular<N>(triangle, A), numbers(B.column_range(columns)),
               counters);
    });
}

#define INSTANTIATE(T) \
    template void solve_in_a_wavefront(cudaStream_t, Triangle, Operand<T>, View<T>, std::byte*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
