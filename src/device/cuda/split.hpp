#pragma once

#include "device/cuda/launch.hpp"

/// Single-precision products on the tensor cores. Each row of A and each column of B is scaled by a
/// power of two, and its entries are written as sums of two halves. Then a b = hi hi + hi lo +
/// lo hi, to 22 bits.
namespace lusolve::gpu {

/// The rows of A or the columns of B, called lines, laid out as the tensor cores read them.
struct SplitOperand {
    /// Eight halves that follow each other in one line.
    using Chunk = uint4;

    static constexpr int chunk_depth = 8;

    /// A slice is this deep. It holds all lines, group after group.
    static constexpr int slice_depth = 32;

    /// A group holds the first chunk of these lines, then the second, and so on: hi, and then lo.
    static constexpr int group_lines = 8;
    static constexpr int hi_chunks = slice_depth / chunk_depth;
    static constexpr int chunks_a_line = 2 * hi_chunks;

    /// What an operand takes for each line, the padding included.
    static Index line_bytes(Index depth) {
        return ceil_div(depth, slice_depth) * chunks_a_line * size_of<Chunk> + size_of<float>;
    }

    LUSOLVE_PORTABLE Chunk* hi(int slice, int line, int chunk = 0) const {
        const int within = line % group_lines;
        return chunks + (Index{slice} * lines + line - within) * chunks_a_line +
               (chunk * group_lines + within);
    }
    LUSOLVE_PORTABLE Chunk* lo(int slice, int line, int chunk) const {
        return hi(slice, line, hi_chunks + chunk);
    }

    Chunk* chunks;
    float* scales;  ///< What the halves of each line must be multiplied by.
    int lines;      ///< With zeros up to a whole tile.
    int slices;
};

/// The part of C that one block computes.
constexpr int split_tile_rows = 128;
constexpr int split_tile_cols = 192;

/// A complex A becomes a real one of twice the size, with the columns a and i a for each a.
/// `memory` lies on a boundary of 16 bytes.
template <class T>
SplitOperand split_rows(cudaStream_t, View<const T> A, std::byte* memory);

SplitOperand split_columns(cudaStream_t, View<const float> B, std::byte* memory);

/// C -= A B, from Ampere on.
void subtract_by_warps(cudaStream_t, SplitOperand A, SplitOperand B, View<float> C);

/// The same and faster, on Hopper only.
void subtract_by_warpgroups(cudaStream_t, SplitOperand A, SplitOperand B, View<float> C);

}  // namespace lusolve::gpu
