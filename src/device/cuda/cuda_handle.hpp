#pragma once

#include <memory>
#include <type_traits>

namespace lusolve {

/// Owns a CUDA handle that `destroy` releases.
template <class Pointee, auto destroy>
using CudaHandle = std::unique_ptr<Pointee, std::integral_constant<decltype(destroy), destroy>>;

}  // namespace lusolve
