#pragma once

#include <cooperative_groups.h>
#include <cuda/ptx>

#include "device/cuda/board_election.cuh"

namespace lusolve::gpu {

/// An election within one thread-block cluster, from Hopper on: blocks write into each other's
/// shared memory, which is much quicker than a trip through L2. All is double-buffered by round.
template <class N, int W>
class ClusterElection {
public:
    static constexpr int most_blocks = 16;

#if __CUDA_ARCH__ >= 900
    __device__ void open() {
        if (threadIdx.x < 2) cuda::ptx::mbarrier_init(&arrivals_[threadIdx.x], 1);
        cooperative_groups::this_cluster().sync();
    }

    /// No block is written to after its last round, so each may leave when it likes.
    __device__ const Nominee<N, W>& hold(int round, bool fenced, Boards /*unused*/) {
        namespace ptx = cuda::ptx;
        const int turn = round % 2;
        std::uint64_t* const arrivals = &arrivals_[turn];
        if (threadIdx.x == panel_threads - 1) {
            ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                           arrivals, gridDim.x * sizeof(Nominee<N, W>));
        }
        __syncthreads();
        if (fenced) fence();
        send(winner(of_warp_[turn], panel_warps), of_block_[turn][blockIdx.x], arrivals);
        while (!ptx::mbarrier_try_wait_parity(ptx::sem_acquire, ptx::scope_cluster, arrivals,
                                              round / 2 % 2)) {
        }
        return winner(of_block_[turn], static_cast<int>(gridDim.x));
    }
#else
    __device__ void open() {
        __trap();
    }
    __device__ const Nominee<N, W>& hold(int, bool, Boards) {
        return of_block_[0][0];
    }
#endif

    __device__ Nominee<N, W>& nominee_of_warp(int round) {
        return of_warp_[round % 2][threadIdx.x / warp_size];
    }

private:
#if __CUDA_ARCH__ >= 900
    /// Copies `nominee` to `slot` of every block. Sixteen threads serve each block.
    __device__ static void send(const Nominee<N, W>& nominee, Nominee<N, W>& slot,
                                std::uint64_t* arrivals) {
        using Piece = std::uint64_t[2];
        constexpr int senders = panel_threads / most_blocks;
        static_assert(sizeof nominee <= senders * sizeof(Piece));
        const unsigned block = threadIdx.x / senders;
        const unsigned piece = threadIdx.x % senders;
        if (block >= gridDim.x || piece >= sizeof nominee / sizeof(Piece)) return;
        const auto there = [&](std::uint64_t* here) {
            return cooperative_groups::this_cluster().map_shared_rank(here, block);
        };
        cuda::ptx::st_async(there(reinterpret_cast<Piece*>(&slot)[piece]),
                            reinterpret_cast<const Piece*>(&nominee)[piece], there(arrivals));
    }
#endif

    Nominee<N, W> of_warp_[2][panel_warps];
    Nominee<N, W> of_block_[2][most_blocks];
    std::uint64_t arrivals_[2];  ///< Barriers that count the bytes of `of_block_`.
};

}  // namespace lusolve::gpu
