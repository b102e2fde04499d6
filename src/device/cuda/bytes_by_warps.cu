// Products of bytes with Ampere's instructions, which later cards have too. Each warp reads its
// operands through the cache, straight into registers.
#include "device/cuda/byte_product.cuh"

namespace lusolve::gpu {
namespace {

using Chunk = Packed::Chunk;
using ByteTiling = Tiling<byte_tile_rows, byte_tile_cols>;

constexpr int warps_down = 2;
constexpr int warps_across = 4;
constexpr int threads = warps_down * warps_across * warp_size;
constexpr int fragments_down = byte_tile_rows / warps_down / Fragment::rows;
constexpr int fragments_across = byte_tile_cols / warps_across / Fragment::cols;

/// sum += A B for half a slice. A thread takes whole chunks: of two rows of A, and one column of B.
__device__ void multiply_add(std::uint32_t (&sum)[4], const Chunk (&a)[2], Chunk b) {
    const auto step = [&](unsigned Chunk::*first, unsigned Chunk::*second) {
        asm("mma.sync.aligned.m16n8k32.row.col.s32.u8.u8.s32"
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+r"(sum[0]), "+r"(sum[1]), "+r"(sum[2]), "+r"(sum[3])
            : "r"(a[0].*first), "r"(a[1].*first), "r"(a[0].*second), "r"(a[1].*second),
              "r"(b.*first), "r"(b.*second));
    };
    step(&Chunk::x, &Chunk::y);
    step(&Chunk::z, &Chunk::w);
}

template <class Sink>
__global__ void __launch_bounds__(threads, 1)
    warp_kernel(Packed A, Packed B, ByteTiling tiles, const __grid_constant__ Sink sink) {
    const int plane = static_cast<int>(blockIdx.x) / tiles.count();
    const Corner tile = tiles[static_cast<int>(blockIdx.x) % tiles.count()];
    if (!__all_sync(whole_warp, sink.wants(tile))) return;
    const auto warp = static_cast<int>(threadIdx.x / warp_size);
    const int top = tile.top + warp % warps_down * fragments_down * Fragment::rows;
    const int left = tile.left + warp / warps_down * fragments_across * Fragment::cols;
    const int line = Fragment::lane() / 4;

    std::uint32_t sums[fragments_down][fragments_across][4] = {};
    for (int half = 2 * plane * A.slices; half < 2 * (plane + 1) * A.slices; ++half) {
        const auto load = [&](Packed operand, int first) {
            return __ldg(operand.at(half / 2, first + line, half % 2 * 4 + Fragment::lane() % 4));
        };
        Chunk a[fragments_down][2];
#pragma unroll
        for (int m = 0; m < 2 * fragments_down; ++m) a[m / 2][m % 2] = load(A, top + 8 * m);
#pragma unroll
        for (int n = 0; n < fragments_across; ++n) {
            const Chunk b = load(B, left + n * Fragment::cols);
#pragma unroll
            for (int m = 0; m < fragments_down; ++m) multiply_add(sums[m][n], a[m], b);
        }
    }
#pragma unroll
    for (int m = 0; m < fragments_down; ++m) {
#pragma unroll
        for (int n = 0; n < fragments_across; ++n)
            sink.take(sums[m][n], plane, top + m * Fragment::rows, left + n * Fragment::cols);
    }
}

}  // namespace

template <class Sink>
void multiply_bytes_by_warps(cudaStream_t stream, Packed A, Packed B, Index m, Index n,
                             const Sink& sink) {
    const ByteTiling tiles(m, n);
    launch(stream, {Index{tiles.count()} * sink.planes, threads}, warp_kernel<Sink>, A, B, tiles,
           sink);
}

#define INSTANTIATE_FOR(Sink) \
    template void multiply_bytes_by_warps(cudaStream_t, Packed, Packed, Index, Index, const Sink&);
#define INSTANTIATE(T) INSTANTIATE_FOR(Judge<T>)
INSTANTIATE_FOR(Reducer)
LUSOLVE_FOR_EACH_SCALAR(INSTANTIATE)

}  // namespace lusolve::gpu
