#pragma once

#include "device/cuda/number.cuh"

namespace lusolve::gpu {

/// A triangle as substitution sees it, after any transposition.
template <class N>
struct Triangular {
    template <class T>
    Triangular(Triangle triangle, Operand<T> A)
        : data(numbers(A.stored).data),
          row_step(A.is_flipped() ? A.stored.ld : 1),
          column_step(A.is_flipped() ? 1 : A.stored.ld),
          is_conjugate(A.op == Op::adjoint),
          is_unit(triangle == Triangle::unit_lower) {}

    __device__ const N* at(int i, int j) const { return data + i * row_step + j * column_step; }

    /// For what was read there. Apart from the reading, so that many loads can be in flight.
    __device__ N seen(N entry) const { return is_conjugate ? conjugate(entry) : entry; }

    const N* data;
    Index row_step;
    Index column_step;
    bool is_conjugate;
    bool is_unit;
};

}  // namespace lusolve::gpu
