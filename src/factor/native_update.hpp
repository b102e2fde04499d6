#pragma once

#include "factor/update.hpp"

namespace lusolve {

/// GEMMs in the type of the matrix.
template <class T>
class NativeUpdate final : public Update<T> {
public:
    NativeUpdate(Engine& engine, Index scratch_bytes)
        : engine_(engine),
          scratch_size_(ceil_div(scratch_bytes, size_of<T>)),
          scratch_(engine.memory().allocate<T>(scratch_size_, "the update")) {}

    void prepare(View<const T> L21, Index step) override {
        L21_ = L21;
        step_ = step;
    }

    Fence apply(Lane ready, View<const T> U12, View<T> A22) override {
        const Lane lane = ready == Lane::lead ? ready : Lane::bulk;
        Queue& queue = engine_.queue(lane);
        if (lane != ready) queue.wait(engine_.queue(ready).mark());
        const Timeline::Span span(engine_.timeline(), lane, "update", step_);
        engine_.kernels<T>().subtract_large_product(
            queue, L21_, U12, A22, lane == Lane::bulk ? scratch() : std::span<T>());
        return queue.mark();
    }

    /// For the bulk lane, which keeps nothing there between its kernels.
    std::span<T> scratch() const { return {scratch_.get(), std::size_t(scratch_size_)}; }

private:
    Engine& engine_;
    Index scratch_size_;
    Buffer<T> scratch_;
    View<const T> L21_;
    Index step_ = 0;
};

}  // namespace lusolve
