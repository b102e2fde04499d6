#pragma once

#include "device/cuda/tile.cuh"

/// One block's part of a product of halves. A block ends with its tile, so that the kernels of a
/// more urgent stream never wait long for a multiprocessor.
///
/// The tensor cores truncate their sums. So only one slice is summed there, the small terms first,
/// and the slices are added up with rounding.
namespace lusolve::gpu {

constexpr int split_tile_rows = 128;
constexpr int split_tile_cols = 192;

using SplitTiling = Tiling<split_tile_rows, split_tile_cols>;

/// Takes a fragment out of C. Each entry has one writer: the atomic only spares it the wait for a
/// load. It would flush a subnormal entry, which a line of zeros must leave alone.
__device__ inline void subtract_fragment(const float (&sum)[4], int row, int col, Packed A,
                                         Packed B, View<float> C) {
#pragma unroll
    for (int e = 0; e < 4; ++e) {
        const int i = row + Fragment::row_of(e);
        const int j = col + Fragment::col_of(e);
        const float product = sum[e] * float(__ldg(&A.lines[min(i, int(C.rows) - 1)].unit)) *
                              float(__ldg(&B.lines[min(j, int(C.cols) - 1)].unit));
        if (i < C.rows && j < C.cols && product != 0) atomicAdd(&C(i, j), -product);
    }
}

}  // namespace lusolve::gpu
