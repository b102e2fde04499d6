#pragma once

#include <cstdint>

#include "device/cuda/number.cuh"

/// How the threads of a grid agree on a pivot, with two block barriers and one trip through L2.
namespace lusolve::gpu {

/// A row's claim to be the pivot. The larger key wins, then the lower position.
struct Claim {
    static constexpr unsigned nowhere = 0xffffffff;

    std::uint64_t key = 0;
    unsigned position = nowhere;

    /// As in I?AMAX, a NaN wins only on the diagonal.
    template <class N>
    __device__ static Claim of(N entry, unsigned position, unsigned diagonal) {
        const double size = pivot_size(entry);
        if (isnan(size)) return {position == diagonal ? ~std::uint64_t{0} : 0, position};
        return {static_cast<std::uint64_t>(__double_as_longlong(size)), position};
    }

    __device__ void consider(Claim other) {
        if (other.key > key || (other.key == key && other.position < position)) *this = other;
    }

    /// The best of a warp's claims, in all its lanes.
    __device__ Claim best_in_warp() const {
        const auto high = static_cast<unsigned>(key >> 32U);
        const unsigned best_high = __reduce_max_sync(whole_warp, high);
        const unsigned best_low =
            __reduce_max_sync(whole_warp, high == best_high ? static_cast<unsigned>(key) : 0);
        const std::uint64_t best = std::uint64_t{best_high} << 32U | best_low;
        return {best, __reduce_min_sync(whole_warp, key == best ? position : nowhere)};
    }
};

/// A candidate row, with its entries in the W columns that are being factored.
template <class N, int W>
struct alignas(16) Nominee {
    std::uint64_t key;
    unsigned position;  ///< Where the swaps so far would have put it.
    unsigned row;       ///< Where it is.
    N entries[W];
};

/// A word of a nominee on its way between blocks. Word and tag travel as one atom, so a reader who
/// sees the tag has the word, without any fence.
struct alignas(16) Parcel {
    std::uint64_t word;
    std::uint64_t tag;

    __device__ void store(Parcel* to) const {
        asm volatile(
            "{ .reg .b128 p; mov.b128 p, {%1, %2}; st.relaxed.gpu.global.b128 [%0], p; }" ::"l"(to),
            "l"(word), "l"(tag)
            : "memory");
    }

    __device__ void load(const Parcel* from) {
        asm volatile("{ .reg .b128 p; ld.relaxed.gpu.global.b128 p, [%2]; mov.b128 {%0, %1}, p; }"
                     : "=l"(word), "=l"(tag)
                     : "l"(from)
                     : "memory");
    }
};

constexpr int panel_threads = 256;
constexpr int most_voters = 128;

/// Lives in shared memory. Each warp nominates a row, each block posts the best of those on a
/// board in global memory, and every block reads the whole board.
template <class N, int W>
struct Election {
    static constexpr int warps = panel_threads / warp_size;
    static constexpr int words = sizeof(Nominee<N, W>) / sizeof(std::uint64_t);
    static_assert(words <= warp_size);

    /// Two boards take turns: a block posts only after all have posted in the election before,
    /// by when all have read the one before that.
    static constexpr int board_size = most_voters * words;

    Nominee<N, W> of_warp[warps];
    Nominee<N, W> of_block[most_voters];

    /// For all threads of the grid, after `of_warp` is filled. The result lasts until the next
    /// election's first barrier. With `fenced`, all that any block wrote before becomes visible.
    __device__ const Nominee<N, W>& hold(Parcel* boards, std::uint64_t tag, bool fenced) {
        Parcel* const board = boards + tag % 2 * board_size;
        __syncthreads();
        if (threadIdx.x < warp_size) {
            const auto* best = reinterpret_cast<const std::uint64_t*>(&winner(of_warp, warps));
            if (fenced) __threadfence();
            if (threadIdx.x < words)
                Parcel{best[threadIdx.x], tag}.store(&board[blockIdx.x * words + threadIdx.x]);
        }
        read(board, tag);
        if (fenced) __threadfence();
        __syncthreads();
        return winner(of_block, static_cast<int>(gridDim.x));
    }

private:
    __device__ void read(const Parcel* board, std::uint64_t tag) {
        constexpr int batch = 3;  // loads in flight for each thread
        const unsigned total = gridDim.x * words;
#pragma unroll 1
        for (unsigned first = threadIdx.x; first < total; first += batch * panel_threads) {
            Parcel parcels[batch] = {};
            for (bool complete = false; !complete;) {
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    const unsigned at = first + i * panel_threads;
                    if (at < total && parcels[i].tag != tag) parcels[i].load(&board[at]);
                }
                complete = true;
#pragma unroll
                for (int i = 0; i < batch; ++i) {
                    complete &= first + i * panel_threads >= total || parcels[i].tag == tag;
                }
            }
#pragma unroll
            for (int i = 0; i < batch; ++i) {
                const unsigned at = first + i * panel_threads;
                if (at < total) reinterpret_cast<std::uint64_t*>(of_block)[at] = parcels[i].word;
            }
        }
    }

    /// For a whole warp. A nominee's index rides in the low byte of its position.
    __device__ static const Nominee<N, W>& winner(const Nominee<N, W>* nominees, int count) {
        Claim best;
#pragma unroll 1
        for (int i = static_cast<int>(threadIdx.x % warp_size); i < count; i += warp_size) {
            best.consider({nominees[i].key, nominees[i].position << 8U | i});
        }
        return nominees[best.best_in_warp().position & 0xffU];
    }
};

}  // namespace lusolve::gpu
