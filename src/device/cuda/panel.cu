// The panel kernel: pivot search, swap and elimination for a whole slab in one launch.
//
// Each thread owns R rows, which stay where they are: a swap only exchanges two rows' positions,
// and the rows move once, afterwards. The slab is factored in leaves of W columns, which live in
// registers. After each leaf, every block solves for the same few rows of U and updates its own
// rows of the remaining columns, which stay in L2.
#include <algorithm>

#include "device/cuda/election.cuh"

namespace lusolve::gpu {
namespace {

template <class N>
struct SlabJob {
    View<N> A;     ///< The slab, from its diagonal down.
    Index offset;  ///< Of the slab in its panel.
    Index* pivots;
    Index* info;
    Index* from;  ///< Receives the 2 * A.cols moves that carry out the swaps.
    Index* to;
    Parcel* boards;
    std::uint64_t first_tag;
};

template <class N, int W>
struct SlabShared {
    Election<N, W> election;
    N l11[W][W];                        ///< The leaf's pivot rows.
    alignas(16) N u12[widest_slab][W];  ///< Their part right of the leaf, solved, by column.
    unsigned pivot_rows[widest_slab];
};

/// One thread's part in factoring a slab. All loops over R and W unroll, to stay in registers.
template <class N, int R, int W>
class SlabWorker {
public:
    __device__ SlabWorker(const SlabJob<N>& job, SlabShared<N, W>& shared)
        : job_(job), shared_(shared), width_(static_cast<int>(job.A.cols)) {
#pragma unroll
        for (int r = 0; r < R; ++r) position_[r] = row(r) < job.A.rows ? row(r) : -1;
    }

    __device__ __forceinline__ void run() {
        for (int first = 0; first < width_; first += W) {
            for_each_leaf_entry(first, [](N& held, const N& stored) { held = stored; });
#pragma unroll
            for (int k = 0; k < W; ++k) {
                if (first + k < width_) eliminate(first + k, k, elect(first + k, k));
            }
            for_each_leaf_entry(first, [](const N& held, N& stored) { stored = held; });
            if (first > 0) store_u12(first - W);
            if (first + W < width_) {
                solve_u12(first);
                update_rest(first + W);
            }
        }
        report();
    }

private:
    __device__ static int row(int r) {
        return static_cast<int>((blockIdx.x * R + r) * panel_threads + threadIdx.x);
    }

    __device__ static bool is_scribe() {
        return blockIdx.x == 0 && threadIdx.x == panel_threads - 1;
    }

    /// Visits the entries of the rows that no earlier leaf took as pivots.
    template <class Visit>
    __device__ __forceinline__ void for_each_leaf_entry(int first, Visit visit) {
#pragma unroll
        for (int k = 0; k < W; ++k) {
#pragma unroll
            for (int r = 0; r < R; ++r) {
                if (position_[r] >= first && first + k < width_)
                    visit(leaf_[r][k], job_.A(row(r), first + k));
            }
        }
    }

    /// Finds the pivot of column j of the slab, which is column k of its leaf.
    __device__ __forceinline__ const Nominee<N, W>& elect(int j, int k) {
        Claim mine;
#pragma unroll
        for (int r = 0; r < R; ++r) {
            if (position_[r] >= j) mine.consider(Claim::of(leaf_[r][k], position_[r], j));
        }
        const Claim best = mine.best_in_warp();
        Nominee<N, W>& nominee = shared_.election.of_warp[threadIdx.x / warp_size];
        if (threadIdx.x % warp_size == 0) {
            nominee.key = best.key;
            nominee.position = best.position;
        }
#pragma unroll
        for (int r = 0; r < R; ++r) {
            if (position_[r] < j || static_cast<unsigned>(position_[r]) != best.position) continue;
            nominee.row = row(r);
#pragma unroll
            for (int c = 0; c < W; ++c) nominee.entries[c] = leaf_[r][c];
        }
        // `solve_u12` will read rows that other blocks updated after the last leaf.
        return shared_.election.hold(job_.boards, job_.first_tag + j, k == W - 1);
    }

    __device__ __forceinline__ void eliminate(int j, int k, const Nominee<N, W>& pivot) {
        const auto target = static_cast<int>(pivot.position);
        const bool is_zero = pivot_size(pivot.entries[k]) == 0;
        const Divisor<N> divide(is_zero ? N{1} : pivot.entries[k]);
        N u[W];
#pragma unroll
        for (int c = k + 1; c < W; ++c) u[c] = pivot.entries[c];
#pragma unroll
        for (int r = 0; r < R; ++r) {
            position_[r] = position_[r] == target ? j : (position_[r] == j ? target : position_[r]);
            if (position_[r] <= j) continue;
            leaf_[r][k] = divide(leaf_[r][k]);
#pragma unroll
            for (int c = k + 1; c < W; ++c)
                leaf_[r][c] = minus_product(leaf_[r][c], leaf_[r][k], u[c]);
        }
        const int c = panel_threads - 1 - static_cast<int>(threadIdx.x);
        if (c < W) shared_.l11[k][c] = pivot.entries[c];
        if (c == 0) shared_.pivot_rows[j] = pivot.row;
        if (is_scribe()) job_.pivots[j] = job_.offset + target;
        if (is_zero && first_zero_ == 0) first_zero_ = j + 1;
    }

    /// A thread for each column right of the leaf.
    __device__ __forceinline__ void solve_u12(int first) {
        __syncthreads();
        const auto column = static_cast<int>(threadIdx.x);
        if (column >= first + W && column < width_) {
            N u[W];
#pragma unroll
            for (int k = 0; k < W; ++k) u[k] = job_.A(shared_.pivot_rows[first + k], column);
#pragma unroll
            for (int k = 0; k < W; ++k) {
#pragma unroll
                for (int i = k + 1; i < W; ++i) u[i] = minus_product(u[i], shared_.l11[i][k], u[k]);
                shared_.u12[column][k] = u[k];
            }
        }
        __syncthreads();
    }

    /// Comes a leaf late, when no block reads the unsolved rows any more.
    __device__ __forceinline__ void store_u12(int first) {
        const auto column = static_cast<int>(threadIdx.x);
        if (column < first + W || column >= width_) return;
        for (unsigned k = blockIdx.x; k < W; k += gridDim.x) {
            job_.A(shared_.pivot_rows[first + k], column) = shared_.u12[column][k];
        }
    }

    /// C columns at a time, while the next C are on their way.
    __device__ __forceinline__ void update_rest(int first) {
        constexpr int C = R >= W / 2 ? 1 : W / 2 / R;
        const auto for_each_entry = [&](int column, N(&held)[R][C], auto visit) {
#pragma unroll
            for (int c = 0; c < C; ++c) {
#pragma unroll
                for (int r = 0; r < R; ++r) {
                    if (position_[r] >= first && column + c < width_)
                        visit(held[r][c], job_.A(row(r), column + c));
                }
            }
        };
        const auto load = [](N& held, const N& stored) { held = stored; };
        N next[R][C] = {};
        for_each_entry(first, next, load);
#pragma unroll 1
        for (int column = first; column < width_; column += C) {
            N current[R][C];
            memcpy(current, next, sizeof current);
            for_each_entry(column + C, next, load);
#pragma unroll
            for (int k = 0; k < W; ++k) {
#pragma unroll
                for (int c = 0; c < C; ++c) {
                    const N u = shared_.u12[column + c][k];
#pragma unroll
                    for (int r = 0; r < R; ++r)
                        current[r][c] = minus_product(current[r][c], leaf_[r][k], u);
                }
            }
            for_each_entry(column, current, [](const N& held, N& stored) { stored = held; });
        }
    }

    /// A row that moves either ends in the top square or began there.
    __device__ __forceinline__ void report() {
#pragma unroll
        for (int r = 0; r < R; ++r) {
            const auto list = [&](int slot) {
                job_.from[slot] = job_.offset + row(r);
                job_.to[slot] = job_.offset + position_[r];
            };
            if (position_[r] >= 0 && position_[r] < width_) list(position_[r]);
            if (row(r) < width_) list(width_ + row(r));
        }
        if (is_scribe() && (job_.offset == 0 || *job_.info == 0)) {
            *job_.info = first_zero_ == 0 ? 0 : job_.offset + first_zero_;
        }
    }

    const SlabJob<N>& job_;
    SlabShared<N, W>& shared_;
    int width_;
    int first_zero_ = 0;
    int position_[R];  ///< -1 for a row past the end. Below column j, a row is done.
    N leaf_[R][W] = {};
};

template <class N, int R, int W>
__global__ void __launch_bounds__(panel_threads, 1) factor_slab_kernel(SlabJob<N> job) {
    __shared__ SlabShared<N, W> shared;
    SlabWorker<N, R, W>(job, shared).run();
}

/// Launches the variant with the fewest rows a thread that fits. Returns whether one does.
template <class N, int R = 1>
bool launch_slab(cudaStream_t stream, const Limits& limits, const SlabJob<N>& job) {
    constexpr int W = (sizeof(N) > 8 ? 8 : 16) / (R > 4 ? R / 4 : 1);
    static_assert(2 * Election<N, W>::board_size * size_of<Parcel> +
                      4 * widest_slab * size_of<Index> <=
                  PanelScratch::bytes);
    const Index blocks = ceil_div(job.A.rows, Index{R} * panel_threads);
    const int most = std::min(limits.most_panel_blocks, most_voters);
    if (blocks <= (R < 4 ? std::min(limits.panel_blocks, most) : most)) {
        launch(stream, {blocks, panel_threads, 0, !getenv("NOCOOP")}, factor_slab_kernel<N, R, W>,
               job);
        return true;
    }
    if constexpr (R < 16) {
        return launch_slab<N, 2 * R>(stream, limits, job);
    } else {
        return false;
    }
}

}  // namespace

template <class T>
void factor_slab(cudaStream_t stream, const Limits& limits, PanelScratch& scratch, View<T> panel,
                 Range columns, Index* pivots) {
    auto* const from = reinterpret_cast<Index*>(scratch.memory);
    Index* const to = from + 2 * widest_slab;
    const SlabJob<Number<T>> job{numbers(panel.block({columns.begin, panel.rows}, columns)),
                                 columns.begin,
                                 pivots + columns.begin,
                                 pivots + panel.cols,
                                 from,
                                 to,
                                 reinterpret_cast<Parcel*>(to + 2 * widest_slab),
                                 scratch.elections + 1};
    if (!launch_slab(stream, limits, job)) return factor_tall_slab(stream, panel, columns, pivots);
    scratch.elections += columns.size();
    move_rows<T>(stream, limits, limits.multiprocessors, panel, from, to,
                 {nullptr, 2 * columns.size(), 1});
}

#define INSTANTIATE(T) \
    template void factor_slab(cudaStream_t, const Limits&, PanelScratch&, View<T>, Range, Index*);
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
