#pragma once

#include <functional>
#include <memory>
#include <vector>

#include "api/context_state.hpp"
#include "comm/home.hpp"

/// Streaming from a caller's arrays that are not dealt as the devices need them, as when many ranks
/// share one GPU. Each block is redistributed on its way, so nothing holds a second copy.
namespace lusolve::detail {

/// The same on all ranks.
struct Relay {
    int number;  ///< Tells it from the others of one call.
    Spread arrays;
    Layout layout;  ///< On the grid of the ranks that compute.
};

/// On a rank that computes. It serves only within `compute_with`.
template <class T>
std::shared_ptr<Home<T>> make_home(ContextState& context, const Relay& relay);

/// For bodies on all ranks. Runs `body` on those that compute. The first of them tells the others
/// which blocks to hand over or take back, until it is done.
void compute_with(ContextState& context, const std::vector<Relay>& relays,
                  const std::function<void()>& body);

}  // namespace lusolve::detail
