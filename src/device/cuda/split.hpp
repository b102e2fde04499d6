#pragma once

#include "device/cuda/launch.hpp"

/// A B = [lo hi hi] [hi; lo; hi] to 22 bits, as one half-precision product of three times the
/// depth.
namespace lusolve::gpu {

using Half = std::uint16_t;

/// In device memory.
struct SplitScalars {
    float alpha;  ///< Undoes both operands' scales, and subtracts.
    float beta;
    unsigned largest;  ///< The bits of B's largest magnitude.
};

/// [lo hi hi] of A, whose entries are below 64. A complex A becomes [a, i a] first.
template <class T>
void split_left(cudaStream_t, View<const T> A, View<Half> halves);

/// [hi; lo; hi] of B, scaled to the top of the halves' range.
void split_right(cudaStream_t, View<const float> B, View<Half> halves, SplitScalars* scalars);

}  // namespace lusolve::gpu
