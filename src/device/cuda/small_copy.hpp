#pragma once

#include <cuda_runtime_api.h>

#include "grid/view.hpp"

/// A copy engine finishes all that one stream has queued for it before it turns to another,
/// whatever their priorities. So pivots, lists and verdicts would wait behind gigabytes that are
/// streamed. A kernel copies them instead.
namespace lusolve::gpu {

/// Queues the copy and returns true, if it is small and the card can reach both sides.
bool copy_if_small(cudaStream_t stream, View<const std::byte> from, View<std::byte> to);

}  // namespace lusolve::gpu
