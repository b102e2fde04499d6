#pragma once

#include <memory>

#include "comm/engine.hpp"

namespace lusolve {

/// How the products of an update are formed.
struct UpdateMethod {
    /// The deepest product that may be emulated on the tensor cores. With 0, all are native.
    Index depth = 0;

    /// Whether a product is left native where it would lose accuracy.
    bool is_guarded = true;

    /// Whether small products are emulated too, although that is slower.
    bool is_forced = false;
};

/// The most that an update is given on this rank.
struct UpdateShape {
    Index rows;
    Index columns;
    Index native_scratch = 0;  ///< The bytes that `subtract_large_product` is to have.
};

/// A22 -= L21 U12, for one L21 and any number of strips of columns. For bodies.
template <class T>
class Update {
public:
    virtual ~Update() = default;

    /// While the device is idle, before the first L21 of a matrix.
    virtual void restart() {}

    /// L21 must stay as it is until the bulk lane has run the last `apply`. `step` names it in
    /// the timeline.
    virtual void prepare(View<const T> L21, Index step) = 0;

    /// Queues the product on the bulk lane, behind all that is on lane `ready` now. If that is the
    /// lead lane, it may stay there. Returns its end. The host may have to wait for `ready`.
    virtual Fence apply(Lane ready, View<const T> U12, View<T> A22) = 0;

    /// Multiply-adds, since `restart`.
    virtual double emulated_work() const { return 0; }
};

/// Allocates all that it needs.
template <class T>
std::unique_ptr<Update<T>> make_update(Engine& engine, UpdateShape shape, UpdateMethod method);

/// What that takes, at most.
template <class T>
double update_bytes(const Tuning& tuning, UpdateShape shape, Index depth);

}  // namespace lusolve
