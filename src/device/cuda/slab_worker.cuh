#pragma once

#include "device/cuda/board_election.cuh"

namespace lusolve::gpu {

template <class N>
struct SlabJob {
    View<N> A;     ///< The slab, from its diagonal down.
    Index offset;  ///< Of the slab in its panel.
    Index* pivots;
    Index* info;
    Index* from;  ///< Receives the 2 * A.cols moves that carry out the swaps.
    Index* to;
    Boards boards;
};

template <class N, int W, class Election>
struct SlabShared {
    Election election;
    N l11[W][W];  ///< The leaf's pivot rows.

    /// Their part right of the leaf, solved, by column. The padding spreads it over the banks.
    alignas(16) N u12[widest_slab][W + 16 / sizeof(N)];

    unsigned pivot_rows[widest_slab];
};

/// One thread's part in factoring a slab: pivot search, swap and elimination.
///
/// Each thread owns R rows, which stay where they are: a swap only exchanges two rows' positions,
/// and the rows move once, afterwards. The slab is factored in leaves of W columns, which live in
/// registers. After each leaf, every block solves for the same few rows of U and updates its own
/// rows of the remaining columns, which stay in L2.
///
/// Registers cannot be indexed at run time, and unrolled elections overflow the instruction cache.
/// So each elimination rotates the leaf by a column, and the pivot column is always the first.
template <class N, int R, int W, class Election>
class SlabWorker {
public:
    __device__ SlabWorker(const SlabJob<N>& job, SlabShared<N, W, Election>& shared)
        : job_(job), shared_(shared), width_(static_cast<int>(job.A.cols)) {
#pragma unroll
        for (int r = 0; r < R; ++r) position_[r] = row(r) < job.A.rows ? row(r) : -1;
    }

    __device__ __forceinline__ void run() {
        shared_.election.open();
#pragma unroll 1
        for (int first = 0; first < width_; first += W) {
            const int count = min(W, width_ - first);
            for_each_entry(leaf_, first, first, load);
#pragma unroll 1
            for (int k = 0; k < count; ++k) eliminate(first + k, k, elect(first + k, k));
#pragma unroll 1
            for (int k = count; k < W; ++k) rotate();
            for_each_entry(leaf_, first, first, store);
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

    __device__ static void load(N& held, N* stored) {
        held = *stored;
    }
    __device__ static void store(N& held, N* stored) {
        *stored = held;
    }

    /// Loads or stores C columns from `column` on, in the rows from position `first` on.
    template <int C, class Visit>
    __device__ __forceinline__ void for_each_entry(N (&held)[R][C], int first, int column,
                                                   Visit visit) {
        N* stored = &job_.A(row(0), column);
#pragma unroll
        for (int c = 0; c < C; ++c, stored += job_.A.ld) {
#pragma unroll
            for (int r = 0; r < R; ++r) {
                if (position_[r] >= first && c < width_ - column)
                    visit(held[r][c], stored + r * panel_threads);
            }
        }
    }

    __device__ __forceinline__ void rotate() {
#pragma unroll
        for (int r = 0; r < R; ++r) {
            const N entry = leaf_[r][0];
#pragma unroll
            for (int c = 1; c < W; ++c) leaf_[r][c - 1] = leaf_[r][c];
            leaf_[r][W - 1] = entry;
        }
    }

    /// Finds the pivot of column j of the slab, which is column k of its leaf.
    __device__ __forceinline__ const Nominee<N, W>& elect(int j, int k) {
        Claim mine;
#pragma unroll
        for (int r = 0; r < R; ++r) {
            if (position_[r] >= j) mine.consider(Claim::of(leaf_[r][0], position_[r], j));
        }
        const Claim best = mine.best_in_warp();
        Nominee<N, W>& nominee = shared_.election.nominee_of_warp(j);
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
        return shared_.election.hold(j, k == W - 1 && j >= W && j + 1 < width_, job_.boards);
    }

    /// Rows and columns that are done only rotate: they meet a zero in L or in U.
    __device__ __forceinline__ void eliminate(int j, int k, const Nominee<N, W>& pivot) {
        const auto target = static_cast<int>(pivot.position);
        const bool is_zero = pivot_size(pivot.entries[0]) == 0;
        const Divisor<N> divide(is_zero ? N{1} : pivot.entries[0]);
        N u[W];
#pragma unroll
        for (int c = 1; c < W; ++c) u[c] = c < W - k ? pivot.entries[c] : N{};
#pragma unroll
        for (int r = 0; r < R; ++r) {
            position_[r] = position_[r] == target ? j : (position_[r] == j ? target : position_[r]);
            const N entry = leaf_[r][0];
            const N l = divide(position_[r] > j ? entry : N{});
#pragma unroll
            for (int c = 1; c < W; ++c) leaf_[r][c - 1] = minus_product(leaf_[r][c], l, u[c]);
            leaf_[r][W - 1] = position_[r] > j ? l : entry;
        }
        const unsigned c = panel_threads - 1 - threadIdx.x;
        if (c < W) shared_.l11[k][(c + k) % W] = pivot.entries[c];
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
        N next[R][C] = {};
        for_each_entry(next, first, first, load);
#pragma unroll 1
        for (int column = first; column < width_; column += C) {
            N current[R][C];
            memcpy(current, next, sizeof current);
            for_each_entry(next, first, column + C, load);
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
            for_each_entry(current, first, column, store);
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
    SlabShared<N, W, Election>& shared_;
    int width_;
    int first_zero_ = 0;
    int position_[R];  ///< -1 for a row past the end. Below column j, a row is done.
    N leaf_[R][W] = {};
};

}  // namespace lusolve::gpu
