#pragma once

#include <cstdint>

#include "device/cuda/number.cuh"

/// How the threads of a grid agree on a pivot. Each warp nominates a row, each block sends the best
/// of those to all blocks, and every warp picks the winner for itself.
///
/// An election type lives in shared memory, and all threads of the grid call its members:
///  - `open()`, once.
///  - `nominee_of_warp(round)`, to be filled in before each round.
///  - `hold(round, fenced, ...)`, whose result lasts until the next round's. With `fenced`, all
///    that any block wrote before becomes visible.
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

constexpr int panel_threads = 256;
constexpr int panel_warps = panel_threads / warp_size;

/// Cheaper than __threadfence, which also orders itself among all other fences.
__device__ inline void fence() {
    asm volatile("fence.acq_rel.gpu;" ::: "memory");
}

/// For a whole warp. A nominee's index rides in the low byte of its position.
template <class N, int W>
__device__ const Nominee<N, W>& winner(const Nominee<N, W>* nominees, int count) {
    const auto claim_of = [&](int i) {
        return i < count ? Claim{nominees[i].key, nominees[i].position << 8U | i} : Claim{};
    };
    const auto lane = static_cast<int>(threadIdx.x % warp_size);
    Claim best = claim_of(lane);
#pragma unroll 1
    for (int first = warp_size; first < count; first += warp_size) {
        best.consider(claim_of(first + lane));
    }
    return nominees[best.best_in_warp().position & 0xffU];
}

}  // namespace lusolve::gpu
