#pragma once

#include <cstddef>
#include <memory>

#include "grid/view.hpp"

namespace lusolve {

/// A point in a queue.
class Event {
public:
    virtual ~Event() = default;

    /// Whether all that was queued before it has run. Never blocks.
    virtual bool passed() const = 0;

    /// The time between two passed events that `Queue::timestamp` made.
    virtual double seconds_since(const Event& earlier) const = 0;
};

/// A shared event. An empty fence counts as passed.
using Fence = std::shared_ptr<const Event>;

/// Work that runs in order, some time after it was queued. Nothing here waits for it: memory
/// that queued work uses must stay as it is until a later fence has passed.
class Queue {
public:
    virtual ~Queue() = default;

    virtual Fence mark() = 0;

    /// A fence that also notes when it was passed.
    virtual Fence timestamp() = 0;

    /// Holds later work back until `fence`, which may be another queue's, has passed.
    virtual void wait(const Fence& fence) = 0;

    /// Copies within device memory, or between it and staging memory.
    template <class T>
    void copy(ConstView<T> from, View<T> to) {
        if (!to.empty()) copy_bytes(by_bytes(from), by_bytes(to));
    }

    template <class T>
    void zero(View<T> view) {
        if (!view.empty()) zero_bytes(by_bytes(view));
    }

protected:
    virtual void copy_bytes(View<const std::byte> from, View<std::byte> to) = 0;
    virtual void zero_bytes(View<std::byte> view) = 0;

private:
    template <class T>
    static auto by_bytes(View<T> view) {
        return View{view.bytes().data(), view.rows * size_of<T>, view.cols, view.ld * size_of<T>};
    }
};

}  // namespace lusolve
