// Products of halves with Hopper's own instructions. The two warpgroups take turns on the tensor
// cores: while one multiplies, the other adds up.
#include "device/cuda/split_tile.cuh"
#include "device/cuda/warpgroup.cuh"

namespace lusolve::gpu {
namespace {

using Chunk = Packed::Chunk;
using SplitRing = Ring<5, split_tile_rows, split_tile_cols>;

constexpr int threads = multipliers + warpgroup;
constexpr int fragments = split_tile_cols / Fragment::cols;

using Strip = float[fragments][4];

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
    constexpr int lo = Packed::hi_chunks;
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

__device__ void fill(SplitRing& ring, Corner tile, Packed A, Packed B) {
    for (int slice = 0; slice < A.slices; ++slice) {
        auto& [a, b] = ring.claim(slice);
        std::uint64_t* const filled = &ring.filled[slice % SplitRing::size];
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, a, A.at(slice, tile.top),
                           sizeof a, filled);
        ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, b, B.at(slice, tile.left),
                           sizeof b, filled);
    }
}

/// Brings the tile of C into the cache, for the subtraction.
__device__ void prefetch(Corner tile, View<float> C) {
    const Index j = tile.left + threadIdx.x;
    if (threadIdx.x >= split_tile_cols || j >= C.cols) return;
    for (Index i = tile.top; i < min(Index{tile.top} + split_tile_rows, C.rows); i += 32)
        asm volatile("prefetch.global.L2 [%0];" ::"l"(&C(i, j)));
}

__device__ void drain(SplitRing& ring, Corner tile, Packed A, Packed B, View<float> C) {
    const unsigned first_line = threadIdx.x / warpgroup * (split_tile_rows / 2);
    Strip sums = {};
    Strip part = {};
    for (int slice = 0; slice < A.slices; ++slice) {
        if (slice == max(A.slices - 8, 0)) prefetch(tile, C);
        const auto& [a, b] = ring.receive(slice);
        multiply(part, &a[first_line * Packed::chunks_a_line], b);
        if (Fragment::lane() == 0) ptx::mbarrier_arrive(&ring.emptied[slice % SplitRing::size]);
#pragma unroll
        for (int n = 0; n < fragments; ++n) {
#pragma unroll
            for (int e = 0; e < 4; ++e) sums[n][e] += part[n][e];
        }
    }
    const auto row = static_cast<int>(threadIdx.x / warp_size * Fragment::rows);
#pragma unroll
    for (int n = 0; n < fragments; ++n)
        subtract_fragment(sums[n], tile.top + row, tile.left + n * Fragment::cols, A, B, C);
}

__global__ void __launch_bounds__(threads, 1)
    warpgroup_kernel(Packed A, Packed B, SplitTiling tiles, View<float> C) {
    SplitRing& ring = SplitRing::set_up(multipliers / warp_size);
    __syncthreads();

    // The third warpgroup hands its registers to the others.
    const Corner tile = tiles[static_cast<int>(blockIdx.x)];
    if (threadIdx.x < multipliers) {
        asm volatile("setmaxnreg.inc.sync.aligned.u32 240;");
        drain(ring, tile, A, B, C);
    } else {
        asm volatile("setmaxnreg.dec.sync.aligned.u32 24;");
        if (threadIdx.x == multipliers) fill(ring, tile, A, B);
    }
}

}  // namespace

void subtract_split_by_warpgroups(cudaStream_t stream, Packed A, Packed B, View<float> C) {
    const SplitTiling tiles(C.rows, C.cols);
    reserve_shared_memory(warpgroup_kernel, sizeof(SplitRing));
    launch(stream, {tiles.count(), threads, size_of<SplitRing>}, warpgroup_kernel, A, B, tiles, C);
}

}  // namespace lusolve::gpu
