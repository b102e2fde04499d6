#pragma once

#include <cuda/ptx>

#include "device/cuda/tile.cuh"

/// What products with Hopper's own instructions share. One thread has the copy engine fill a ring
/// of slices in shared memory, and two warpgroups each multiply half of a tile's rows.
namespace lusolve::gpu {

namespace ptx = cuda::ptx;

constexpr int warpgroup = 4 * warp_size;
constexpr int multipliers = 2 * warpgroup;

template <int places, int rows, int cols>
struct Ring {
    static constexpr int size = places;

    struct Slice {
        Packed::Chunk a[rows * Packed::chunks_a_line];
        Packed::Chunk b[cols * Packed::chunks_a_line];
    };

    /// The block's dynamic shared memory, ready after its next barrier. A place is free again once
    /// each of `readers` warps has said so.
    __device__ static Ring& set_up(unsigned readers) {
        extern __shared__ __align__(128) std::byte memory[];
        auto& ring = *reinterpret_cast<Ring*>(memory);
        if (threadIdx.x < size) {
            ptx::mbarrier_init(&ring.filled[threadIdx.x], 1);
            ptx::mbarrier_init(&ring.emptied[threadIdx.x], readers);
            asm volatile("fence.mbarrier_init.release.cluster; fence.proxy.async.shared::cta;" ::
                             : "memory");
        }
        return ring;
    }

    /// Waits until the place of slice number `turn` is free, and announces that many bytes.
    __device__ Slice& claim(int turn) {
        await(emptied[turn % size], turn / size - 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared,
                                       &filled[turn % size], sizeof(Slice));
        return slices[turn % size];
    }

    /// Waits until that slice is there.
    __device__ const Slice& receive(int turn) {
        await(filled[turn % size], turn / size);
        return slices[turn % size];
    }

    /// Until that barrier's phase number `round` has ended. Round -1 has.
    __device__ static void await(std::uint64_t& barrier, int round) {
        while (!ptx::mbarrier_try_wait_parity(&barrier, round & 1)) {
        }
    }

    Slice slices[size];
    std::uint64_t filled[size];
    std::uint64_t emptied[size];
};

/// How `wgmma` finds the chunks `first` and `first + 1` of the lines that begin at `lines`: their
/// address, the step to the next chunk and the step to the next group, all in 16 bytes.
__device__ inline std::uint64_t descriptor(const Packed::Chunk* lines, int first) {
    constexpr std::uint64_t group = Packed::group_lines;
    const std::uint64_t address = __cvta_generic_to_shared(lines + first * group) % (256 * KiB);
    return address / sizeof(Packed::Chunk) | group << 16U | group * Packed::chunks_a_line << 32U;
}

template <class... Parameters>
void reserve_shared_memory(void (*kernel)(Parameters...), int bytes) {
    check_cuda(cudaFuncSetAttribute(kernel, cudaFuncAttributeMaxDynamicSharedMemorySize, bytes),
               "reserving shared memory");
}

}  // namespace lusolve::gpu
