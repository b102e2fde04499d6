// The split product with Hopper's own instructions. One thread has the copy engine fill a ring of
// slices in shared memory. Two warpgroups, each with half of the tile's rows, take turns on the
// tensor cores: while one multiplies, the other adds up.
#include <cuda/ptx>

#include "device/cuda/split_tile.cuh"

namespace lusolve::gpu {
namespace {

namespace ptx = cuda::ptx;
using Chunk = SplitOperand::Chunk;

constexpr int warpgroup = 4 * warp_size;
constexpr int multipliers = 2 * warpgroup;
constexpr int threads = multipliers + warpgroup;
constexpr int fragments = split_tile_cols / SplitTile::fragment_cols;

using Strip = SplitTile::Fragment[fragments];

struct Ring {
    static constexpr int size = 5;

    struct Slice {
        Chunk a[split_tile_rows * SplitOperand::chunks_a_line];
        Chunk b[split_tile_cols * SplitOperand::chunks_a_line];
    };

    Slice slices[size];
    std::uint64_t filled[size];
    std::uint64_t emptied[size];
};

/// Until that barrier's phase number `round` has ended. Round -1 has.
__device__ void await(std::uint64_t& barrier, int round) {
    while (!ptx::mbarrier_try_wait_parity(&barrier, round & 1)) {
    }
}

/// How `wgmma` finds the chunks `first` and `first + 1` of the lines that begin at `lines`: their
/// address, the step to the next chunk and the step to the next group, all in 16 bytes.
__device__ std::uint64_t descriptor(const Chunk* lines, int first) {
    constexpr std::uint64_t group = SplitOperand::group_lines;
    const std::uint64_t address = __cvta_generic_to_shared(lines + first * group) % (256 * KiB);
    return address / sizeof(Chunk) | group << 16U | group * SplitOperand::chunks_a_line << 32U;
}

#define FRAGMENT(n) "+f"(d[n][0]), "+f"(d[n][1]), "+f"(d[n][2]), "+f"(d[n][3])
#define FRAGMENTS(n) FRAGMENT(n), FRAGMENT((n) + 1), FRAGMENT((n) + 2), FRAGMENT((n) + 3)

/// Begins d = A B or d += A B, 16 deep.
template <bool adds>
__device__ void begin_product(Strip& d, std::uint64_t a, std::uint64_t b) {
    asm volatile(
        "wgmma.mma_async.sync.aligned.m64n192k16.f32.f16.f16 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63,"
        "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79,"
        "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95},"
        "%96, %97, %98, 1, 1, 0, 0;"
        : FRAGMENTS(0), FRAGMENTS(4), FRAGMENTS(8), FRAGMENTS(12), FRAGMENTS(16), FRAGMENTS(20)
        : "l"(a), "l"(b), "n"(int{adds}));
}

/// d = A B, for one slice.
__device__ void multiply(Strip& d, const Chunk* a, const Chunk* b) {
    constexpr int lo = SplitOperand::hi_chunks;
    asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
    begin_product<false>(d, descriptor(a, lo), descriptor(b, 0));
    begin_product<true>(d, descriptor(a, lo + 2), descriptor(b, 2));
    begin_product<true>(d, descriptor(a, 0), descriptor(b, lo));
    begin_product<true>(d, descriptor(a, 2), descriptor(b, lo + 2));
    begin_product<true>(d, descriptor(a, 0), descriptor(b, 0));
    begin_product<true>(d, descriptor(a, 2), descriptor(b, 2));
    asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 0;"
                 : FRAGMENTS(0), FRAGMENTS(4), FRAGMENTS(8), FRAGMENTS(12), FRAGMENTS(16),
                   FRAGMENTS(20)::"memory");
}

#undef FRAGMENTS
#undef FRAGMENT

__device__ void fill(Ring& ring, SplitTile tile, SplitOperand A, SplitOperand B) {
    for (int slice = 0; slice < A.slices; ++slice) {
        const int place = slice % Ring::size;
        auto& [a, b] = ring.slices[place];
        std::uint64_t* const filled = &ring.filled[place];
        await(ring.emptied[place], slice / Ring::size - 1);
        ptx::mbarrier_arrive_expect_tx(ptx::sem_release, ptx::scope_cta, ptx::space_shared, filled,
                                       sizeof(Ring::Slice));
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, a, A.hi(slice, tile.top),
                           sizeof a, filled);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, b, B.hi(slice, tile.left),
                           sizeof b, filled);
    }
}

/// Brings the tile of C into the cache, for the subtraction.
__device__ void prefetch(SplitTile tile, View<float> C) {
    const Index j = tile.left + threadIdx.x;
    if (threadIdx.x >= split_tile_cols || j >= C.cols) return;
    for (Index i = tile.top; i < min(Index{tile.top} + split_tile_rows, C.rows); i += 32)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&C(i, j)));
}

__device__ void drain(Ring& ring, SplitTile tile, SplitOperand A, SplitOperand B, View<float> C) {
    const unsigned first_line = threadIdx.x / warpgroup * (split_tile_rows / 2);
    Strip sums = {};
    Strip part = {};
    for (int slice = 0; slice < A.slices; ++slice) {
        const int place = slice % Ring::size;
        const auto& [a, b] = ring.slices[place];
        if (slice == max(A.slices - 8, 0)) prefetch(tile, C);
        await(ring.filled[place], slice / Ring::size);
        multiply(part, &a[first_line * SplitOperand::chunks_a_line], b);
        if (threadIdx.x % warp_size == 0) ptx::mbarrier_arrive(&ring.emptied[place]);
#pragma unroll
        for (int n = 0; n < fragments; ++n) {
#pragma unroll
            for (int e = 0; e < 4; ++e) sums[n][e] += part[n][e];
        }
    }
    const auto row = static_cast<int>(threadIdx.x / warp_size * SplitTile::fragment_rows);
#pragma unroll
    for (int n = 0; n < fragments; ++n)
        tile.subtract(sums[n], row, n * SplitTile::fragment_cols, A, B, C);
}

__global__ void __launch_bounds__(threads, 1)
    warpgroup_kernel(SplitOperand A, SplitOperand B, View<float> C) {
    extern __shared__ __align__(128) std::byte memory[];
    auto& ring = *reinterpret_cast<Ring*>(memory);
    if (threadIdx.x < Ring::size) {
        ptx::mbarrier_init(&ring.filled[threadIdx.x], 1);
        ptx::mbarrier_init(&ring.emptied[threadIdx.x], multipliers / warp_size);
        asm volatile("fence.proxy.async.shared::cta;" ::: "memory");
    }
    __syncthreads();

    // The third warpgroup hands its registers to the others.
    const SplitTile tile(A, B);
    if (threadIdx.x < multipliers) {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
        drain(ring, tile, A, B, C);
    } else {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (threadIdx.x == multipliers) fill(ring, tile, A, B);
    }
}

}  // namespace

void subtract_by_warpgroups(cudaStream_t stream, SplitOperand A, SplitOperand B, View<float> C) {
    check_cuda(cudaFuncSetAttribute(warpgroup_kernel, cudaFuncAttributeMaxDynamicSharedMemorySize,
                                    sizeof(Ring)),
               "reserving shared memory");
    launch(stream, {SplitTile::count(A, B), threads, size_of<Ring>}, warpgroup_kernel, A, B, C);
}

}  // namespace lusolve::gpu
