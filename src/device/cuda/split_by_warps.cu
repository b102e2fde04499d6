// Products of halves with Ampere's instructions, which later cards have too. Each warp reads its
// operands through the cache, straight into registers.
#include "device/cuda/split_tile.cuh"

namespace lusolve::gpu {
namespace {

using Chunk = Packed::Chunk;

constexpr int warps_down = 2;
constexpr int warps_across = 4;
constexpr int threads = warps_down * warps_across * warp_size;
constexpr int fragments_down = split_tile_rows / warps_down / Fragment::rows;
constexpr int fragments_across = split_tile_cols / warps_across / Fragment::cols;

/// sum += A B for one slice. The order along the depth is free, so a thread takes whole chunks: of
/// two rows of A, and of one column of B.
__device__ void multiply_add(float (&sum)[4], const Chunk (&a)[2], Chunk b) {
    const auto step = [&](unsigned Chunk::*first, unsigned Chunk::*second) {
        asm("mma.sync.aligned.m16n8k16.row.col.f32.f16.f16.f32"
            "{%0, %1, %2, %3}, {%4, %5, %6, %7}, {%8, %9}, {%0, %1, %2, %3};"
            : "+f"(sum[0]), "+f"(sum[1]), "+f"(sum[2]), "+f"(sum[3])
            : "r"(a[0].*first), "r"(a[1].*first), "r"(a[0].*second), "r"(a[1].*second),
              "r"(b.*first), "r"(b.*second));
    };
    step(&Chunk::x, &Chunk::y);
    step(&Chunk::z, &Chunk::w);
}

__global__ void __launch_bounds__(threads, 1)
    warp_kernel(Packed A, Packed B, SplitTiling tiles, View<float> C) {
    const Corner tile = tiles[static_cast<int>(blockIdx.x)];
    const auto warp = static_cast<int>(threadIdx.x / warp_size);
    const auto line = static_cast<int>(threadIdx.x % warp_size / Packed::hi_chunks);
    const auto chunk = static_cast<int>(threadIdx.x % Packed::hi_chunks);
    const int lo = Packed::hi_chunks + chunk;
    const auto row_of = [&](int m) {
        return (warp % warps_down * fragments_down + m) * Fragment::rows;
    };
    const auto col_of = [&](int n) {
        return (warp / warps_down * fragments_across + n) * Fragment::cols;
    };

    float sums[fragments_down][fragments_across][4] = {};
    for (int slice = 0; slice < A.slices; ++slice) {
#pragma unroll
        for (int m = 0; m < fragments_down; ++m) {
            const int i = tile.top + row_of(m) + line;
            const Chunk a_hi[]{*A.at(slice, i, chunk), *A.at(slice, i + 8, chunk)};
            const Chunk a_lo[]{*A.at(slice, i, lo), *A.at(slice, i + 8, lo)};
#pragma unroll
            for (int n = 0; n < fragments_across; ++n) {
                const int j = tile.left + col_of(n) + line;
                float part[4] = {};
                multiply_add(part, a_lo, *B.at(slice, j, chunk));
                multiply_add(part, a_hi, *B.at(slice, j, lo));
                multiply_add(part, a_hi, *B.at(slice, j, chunk));
#pragma unroll
                for (int e = 0; e < 4; ++e) sums[m][n][e] += part[e];
            }
        }
    }
#pragma unroll
    for (int m = 0; m < fragments_down; ++m) {
#pragma unroll
        for (int n = 0; n < fragments_across; ++n)
            subtract_fragment(sums[m][n], tile.top + row_of(m), tile.left + col_of(n), A, B, C);
    }
}

}  // namespace

void subtract_split_by_warps(cudaStream_t stream, Packed A, Packed B, View<float> C) {
    const SplitTiling tiles(C.rows, C.cols);
    launch(stream, {tiles.count(), threads}, warp_kernel, A, B, tiles, C);
}

}  // namespace lusolve::gpu
