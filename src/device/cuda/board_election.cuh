#pragma once

#include "device/cuda/election.cuh"

namespace lusolve::gpu {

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

/// Global memory for the elections of one launch.
struct Boards {
    Parcel* parcels;
    std::uint64_t first_tag;  ///< No earlier launch has used this tag, or a higher one.
};

/// An election among resident blocks, on any card: they post on a board in global memory, and
/// each reads the whole board.
template <class N, int W>
class BoardElection {
public:
    static constexpr int most_blocks = 128;
    static constexpr int words = sizeof(Nominee<N, W>) / sizeof(std::uint64_t);
    static_assert(words <= warp_size);

    /// Two boards take turns: a block posts only after all have posted in the round before, by
    /// when all have read the one before that.
    static constexpr int board_size = most_blocks * words;

    __device__ void open() {}

    __device__ Nominee<N, W>& nominee_of_warp(int /*round*/) {
        return of_warp_[threadIdx.x / warp_size];
    }

    __device__ const Nominee<N, W>& hold(int round, bool fenced, Boards boards) {
        const std::uint64_t tag = boards.first_tag + round;
        Parcel* const board = boards.parcels + tag % 2 * board_size;
        __syncthreads();
        if (threadIdx.x < warp_size) {
            const auto* best =
                reinterpret_cast<const std::uint64_t*>(&winner(of_warp_, panel_warps));
            if (fenced) fence();
            if (threadIdx.x < words) {
                Parcel{best[threadIdx.x], tag}.store(&board[blockIdx.x * words + threadIdx.x]);
            }
        }
        read(board, tag);
        if (fenced) fence();
        __syncthreads();
        return winner(of_block_, static_cast<int>(gridDim.x));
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
                if (at < total) reinterpret_cast<std::uint64_t*>(of_block_)[at] = parcels[i].word;
            }
        }
    }

    Nominee<N, W> of_warp_[panel_warps];
    Nominee<N, W> of_block_[most_blocks];
};

}  // namespace lusolve::gpu
