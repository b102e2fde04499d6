#pragma once

#include "device/cuda/launch.hpp"

namespace lusolve::gpu {

/// An encoded operand as the tensor cores read it. It is a stack of slices: for residues, those of
/// one plane after those of another. A slice has 128 bytes of each line, in chunks of 16. It holds
/// group after group of lines, and a group holds its first chunks, then its second ones, and so on.
/// The order of the entries along the depth is free, as long as both operands agree.
struct Packed {
    using Chunk = uint4;

    static constexpr int group_lines = 8;
    static constexpr int chunks_a_line = 8;

    /// Of halves, the first chunks are the hi parts, and the others the lo parts.
    static constexpr int hi_chunks = chunks_a_line / 2;

    explicit Packed(Encoded operand)
        : chunks(reinterpret_cast<Chunk*>(operand.data) + operand.first * chunks_a_line),
          lines(operand.lines + operand.first),
          stride(narrow(round_up(operand.count, Encoded::tile))),
          slices(narrow(ceil_div(operand.depth, Encoded::slice)) *
                 (operand.code == Code::halves ? 4 : 1)) {}

    LUSOLVE_PORTABLE Chunk* at(int slice, int line, int chunk = 0) const {
        const int within = line % group_lines;
        return chunks + (Index{slice} * stride + line - within) * chunks_a_line +
               (chunk * group_lines + within);
    }

    Chunk* chunks;
    const Line* lines;
    int stride;  ///< The lines of a slice.
    int slices;  ///< Of one plane.
};

/// C -= A B for halves, from Ampere on.
void subtract_split_by_warps(cudaStream_t, Packed A, Packed B, View<float> C);

/// The same and faster, on Hopper only.
void subtract_split_by_warpgroups(cudaStream_t, Packed A, Packed B, View<float> C);

}  // namespace lusolve::gpu
