#pragma once

#include <span>

#include "device/cuda/cuda_queue.hpp"

namespace lusolve {

/// C -= A B as the product that cuBLAS runs fastest at the card's power limit: a real one whose
/// second operand is transposed. Complex operands become real ones, with the same operations:
/// a b = [a, i a] [re b, im b]'. Returns false, having done nothing, if the product or `scratch` is
/// too small for the copying to pay.
template <class T>
bool subtract_repacked_product(CudaQueue& queue, const gpu::Limits& limits, View<const T> A,
                               View<const T> B, View<T> C, std::span<T> scratch);

}  // namespace lusolve
