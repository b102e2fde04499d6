#pragma once

#include <span>

#include "device/cuda/launch.hpp"

namespace lusolve {

/// C -= A B on the tensor cores, for single precision, as a queue in mixed precision allows.
/// Returns false, having done nothing, if the product or `scratch` is too small for that to pay.
template <class T>
bool subtract_split_product(cudaStream_t stream, const gpu::Limits& limits, View<const T> A,
                            View<const T> B, View<T> C, std::span<std::byte> scratch);

}  // namespace lusolve
