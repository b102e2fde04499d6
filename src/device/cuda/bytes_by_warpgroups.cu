// Products of bytes with Hopper's own instructions. Two blocks with the same columns form a
// cluster, and each fetches half of B for both.
#include <algorithm>

#include "device/cuda/byte_product.cuh"
#include "device/cuda/warpgroup.cuh"

namespace lusolve::gpu {
namespace {

using ByteRing = Ring<4, byte_tile_rows, byte_tile_cols>;

constexpr int threads = multipliers + warp_size;
constexpr int fragments = byte_tile_cols / Fragment::cols;

/// About how many a block multiplies before it makes way.
constexpr int slices_a_block = 64;

using Strip = std::uint32_t[fragments][4];

/// The tiles of all planes, and who takes which. A cluster takes a few, so that it fetches one
/// under the end of another; but only a few, so that more urgent kernels never wait long. The
/// clusters that run together work on neighbours.
template <int blocks>
struct Tasks {
    Tiling<blocks * byte_tile_rows, byte_tile_cols> tiles;
    int count;
    int together;
    int each;

    /// Calls `visit(plane, corner)` for this block's part of each.
    template <class Visit>
    __device__ void for_each(const Visit& visit) const {
        const auto cluster = static_cast<int>(blockIdx.x / blocks);
        const int first = cluster / together * together * each + cluster % together;
        for (int task = first; task < min(first + together * each, count); task += together) {
            Corner corner = tiles[task % tiles.count()];
            corner.top += static_cast<int>(blockIdx.x % blocks) * byte_tile_rows;
            visit(task / tiles.count(), corner);
        }
    }
};

#define FRAGMENT(n) "+r"(d[n][0]), "+r"(d[n][1]), "+r"(d[n][2]), "+r"(d[n][3])
#define FRAGMENTS(n) FRAGMENT(n), FRAGMENT((n) + 1), FRAGMENT((n) + 2), FRAGMENT((n) + 3)
#define STRIP                                                                              \
    FRAGMENTS(0), FRAGMENTS(4), FRAGMENTS(8), FRAGMENTS(12), FRAGMENTS(16), FRAGMENTS(20), \
        FRAGMENTS(24), FRAGMENTS(28)

/// Begins d = A B or d += A B, 32 deep.
__device__ void begin_product(Strip& d, std::uint64_t a, std::uint64_t b, bool adds) {
    asm volatile(
        "{.reg .pred adds; setp.ne.b32 adds, %130, 0;"
        "wgmma.mma_async.sync.aligned.m64n256k32.s32.u8.u8 {"
        "%0, %1, %2, %3, %4, %5, %6, %7, %8, %9, %10, %11, %12, %13, %14, %15,"
        "%16, %17, %18, %19, %20, %21, %22, %23, %24, %25, %26, %27, %28, %29, %30, %31,"
        "%32, %33, %34, %35, %36, %37, %38, %39, %40, %41, %42, %43, %44, %45, %46, %47,"
        "%48, %49, %50, %51, %52, %53, %54, %55, %56, %57, %58, %59, %60, %61, %62, %63,"
        "%64, %65, %66, %67, %68, %69, %70, %71, %72, %73, %74, %75, %76, %77, %78, %79,"
        "%80, %81, %82, %83, %84, %85, %86, %87, %88, %89, %90, %91, %92, %93, %94, %95,"
        "%96, %97, %98, %99, %100, %101, %102, %103, %104, %105, %106, %107, %108, %109, %110, "
        "%111,"
        "%112, %113, %114, %115, %116, %117, %118, %119, %120, %121, %122, %123, %124, %125, %126, "
        "%127},"
        "%128, %129, adds;}"
        : STRIP
        : "l"(a), "l"(b), "r"(int{adds}));
}

__device__ void finish_products(Strip& d) {
    asm volatile("wgmma.wait_group.sync.aligned 0;" : STRIP::"memory");
}

#undef STRIP
#undef FRAGMENTS
#undef FRAGMENT

template <int blocks>
__device__ void fill(ByteRing& ring, Tasks<blocks> tasks, Packed A, Packed B) {
    constexpr int share = byte_tile_cols / blocks;
    const int first = static_cast<int>(blockIdx.x % blocks) * share;
    int turn = 0;
    tasks.for_each([&](int plane, Corner tile) {
        for (int slice = plane * A.slices; slice < (plane + 1) * A.slices; ++slice, ++turn) {
            auto& [a, b] = ring.claim(turn);
            std::uint64_t* const filled = &ring.filled[turn % ByteRing::size];
            ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, a, A.at(slice, tile.top),
                               sizeof a, filled);
            if constexpr (blocks == 1) {
                ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global, b, B.at(slice, tile.left),
                                   sizeof b, filled);
            } else {
                ptx::cp_async_bulk(ptx::space_cluster, ptx::space_global,
                                   &b[first * Packed::chunks_a_line],
                                   B.at(slice, tile.left + first), sizeof b / blocks, filled,
                                   std::uint16_t{(1U << blocks) - 1});
            }
        }
    });
}

/// Tells each block of the cluster that this warp has read that slice.
template <int blocks>
__device__ void release(ByteRing& ring, int turn) {
    if (Fragment::lane() >= blocks) return;
    const auto own = unsigned(__cvta_generic_to_shared(&ring.emptied[turn % ByteRing::size]));
    asm volatile(
        "{.reg .b32 theirs; mapa.shared::cluster.u32 theirs, %0, %1;"
        "mbarrier.arrive.shared::cluster.b64 _, [theirs];}" ::"r"(own),
        "r"(Fragment::lane())
        : "memory");
}

template <int blocks, class Sink>
__device__ void drain(ByteRing& ring, Tasks<blocks> tasks, int slices, const Sink& sink) {
    const int warp = __shfl_sync(whole_warp, static_cast<int>(threadIdx.x / warp_size), 0);
    const int first_line = warp / 4 * (byte_tile_rows / 2);
    Strip sums = {};
    int turn = 0;
    tasks.for_each([&](int plane, Corner tile) {
        for (int slice = 0; slice < slices; ++slice, ++turn) {
            const auto& [a, b] = ring.receive(turn);
            asm volatile("wgmma.fence.sync.aligned;" ::: "memory");
#pragma unroll
            for (int chunk = 0; chunk < Packed::chunks_a_line; chunk += 2) {
                begin_product(sums, descriptor(&a[first_line * Packed::chunks_a_line], chunk),
                              descriptor(b, chunk), slice + chunk > 0);
            }
            asm volatile("wgmma.commit_group.sync.aligned; wgmma.wait_group.sync.aligned 1;" ::
                             : "memory");
            if (slice > 0) release<blocks>(ring, turn - 1);
        }
        finish_products(sums);
        release<blocks>(ring, turn - 1);
#pragma unroll
        for (int n = 0; n < fragments; ++n) {
            sink.take(sums[n], plane, tile.top + warp * Fragment::rows,
                      tile.left + n * Fragment::cols);
        }
    });
}

__device__ void meet_cluster() {
    asm volatile("barrier.cluster.arrive; barrier.cluster.wait;" ::: "memory");
}

template <int blocks, class Sink>
__global__ void __cluster_dims__(blocks, 1, 1) __launch_bounds__(threads, 1)
    warpgroup_kernel(Packed A, Packed B, Tasks<blocks> tasks, const __grid_constant__ Sink sink) {
    if constexpr (Sink::is_sparing) {
        bool is_wanted = false;
        tasks.for_each([&](int, Corner tile) { is_wanted = sink.wants(tile); });
        if (__syncthreads_and(is_wanted) == 0) return;
    }
    ByteRing& ring = ByteRing::set_up(blocks * multipliers / warp_size);
    meet_cluster();
    if (threadIdx.x < multipliers) {
        drain(ring, tasks, A.slices, sink);
    } else if (threadIdx.x == multipliers) {
        fill(ring, tasks, A, B);
    }
    meet_cluster();  // the other block may still write to this one's barriers
}

template <int blocks, class Sink>
void multiply(cudaStream_t stream, const Limits& limits, Packed A, Packed B, Index m, Index n,
              const Sink& sink, int each) {
    Tasks<blocks> tasks{{m, n}, 0, limits.multiprocessors / blocks, each};
    tasks.count = tasks.tiles.count() * sink.planes;
    const Index clusters = ceil_div(tasks.count, tasks.together * each) * tasks.together;
    reserve_shared_memory(warpgroup_kernel<blocks, Sink>, sizeof(ByteRing));
    launch(stream, {clusters * blocks, threads, size_of<ByteRing>}, warpgroup_kernel<blocks, Sink>,
           A, B, tasks, sink);
}

}  // namespace

template <class Sink>
void multiply_bytes_by_warpgroups(cudaStream_t stream, const Limits& limits, Packed A, Packed B,
                                  Index m, Index n, const Sink& sink) {
    if constexpr (Sink::is_sparing) {
        multiply<1>(stream, limits, A, B, m, n, sink, 1);
    } else {
        multiply<2>(stream, limits, A, B, m, n, sink, std::max(slices_a_block / A.slices, 1));
    }
}

#define INSTANTIATE_FOR(Sink)                                                                      \
    template void multiply_bytes_by_warpgroups(cudaStream_t, const Limits&, Packed, Packed, Index, \
                                               Index, const Sink&);
#define INSTANTIATE(T) INSTANTIATE_FOR(Judge<T>)
INSTANTIATE_FOR(Reducer)
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
