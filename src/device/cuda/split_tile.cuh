#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/split.hpp"

namespace lusolve::gpu {

/// One block's part of a split product. A block ends with its tile, so that the kernels of a more
/// urgent stream never wait long for a multiprocessor.
///
/// The tensor cores truncate their sums. So only one slice is summed there, the small terms first,
/// and the slices are added up with rounding.
class SplitTile {
public:
    /// A warp's result for 16 x 8 entries, of which each thread holds 2 x 2.
    using Fragment = float[4];
    static constexpr int fragment_rows = 16;
    static constexpr int fragment_cols = 8;

    static Index count(SplitOperand A, SplitOperand B) {
        return Index{A.lines / split_tile_rows} * (B.lines / split_tile_cols);
    }

    /// Blocks go across a band of rows, whose part of A stays in the cache meanwhile.
    __device__ SplitTile(SplitOperand A, SplitOperand B) {
        constexpr int band = 16;
        const auto block = static_cast<int>(blockIdx.x);
        const int blocks_a_band = band * (B.lines / split_tile_cols);
        const int first = block / blocks_a_band * band;
        const int height = min(band, A.lines / split_tile_rows - first);
        top = (first + block % blocks_a_band % height) * split_tile_rows;
        left = block % blocks_a_band / height * split_tile_cols;
    }

    /// Takes a fragment out of C, at that place in the tile. Each entry has one writer: the atomic
    /// only spares it the wait for a load.
    __device__ void subtract(const Fragment& sum, int row, int col, SplitOperand A, SplitOperand B,
                             View<float> C) const {
        const auto lane = static_cast<int>(threadIdx.x % warp_size);
#pragma unroll
        for (int e = 0; e < 4; ++e) {
            const int i = top + row + lane / 4 + e / 2 * 8;
            const int j = left + col + lane % 4 * 2 + e % 2;
            const float product = sum[e] * __ldg(&A.scales[i]) * __ldg(&B.scales[j]);
            if (i < C.rows && j < C.cols) atomicAdd(&C(i, j), -product);
        }
    }

    int top;
    int left;
};

}  // namespace lusolve::gpu
