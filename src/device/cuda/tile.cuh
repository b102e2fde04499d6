#pragma once

#include "device/cuda/launch.cuh"
#include "device/cuda/packed.hpp"

namespace lusolve::gpu {

/// The tensor cores leave a warp with fragments of 16 x 8 entries, of which each thread has four.
struct Fragment {
    static constexpr int rows = 16;
    static constexpr int cols = 8;

    __device__ static int row_of(int entry) { return lane() / 4 + entry / 2 * 8; }
    __device__ static int col_of(int entry) { return lane() % 4 * 2 + entry % 2; }
    __device__ static int lane() { return static_cast<int>(threadIdx.x % warp_size); }
};

/// The first row and column of a tile of C.
struct Corner {
    int top;
    int left;
};

/// Tiles in the order in which blocks take them: across a band of rows, whose part of A stays in
/// the cache meanwhile.
template <int rows, int cols>
struct Tiling {
    Tiling(Index m, Index n) : down(narrow(ceil_div(m, rows))), across(narrow(ceil_div(n, cols))) {}

    LUSOLVE_PORTABLE int count() const { return down * across; }

    __device__ Corner operator[](int tile) const {
        constexpr int band = 2048 / rows;
        const int first = tile / (band * across) * band;
        const int within = tile % (band * across);
        const int height = min(band, down - first);
        return {(first + within % height) * rows, within / height * cols};
    }

    int down;
    int across;
};

}  // namespace lusolve::gpu
