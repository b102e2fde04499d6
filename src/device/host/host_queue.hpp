#pragma once

#include <algorithm>
#include <chrono>
#include <deque>
#include <functional>
#include <optional>

#include "device/queue.hpp"

namespace lusolve {

class HostQueue;

class HostEvent final : public Event {
public:
    explicit HostEvent(HostQueue& queue) : queue_(queue) {}

    bool passed() const override { return time_.has_value(); }
    double seconds_since(const Event& earlier) const override;

    HostQueue& queue() const { return queue_; }

private:
    friend class HostQueue;

    HostQueue& queue_;
    std::optional<std::chrono::steady_clock::time_point> time_;
};

/// A stream for the CPU. Like a GPU's, its work runs later: one task for each `step`.
class HostQueue final : public Queue {
public:
    static HostQueue& from(Queue& queue) { return dynamic_cast<HostQueue&>(queue); }

    Fence mark() override;
    Fence timestamp() override { return mark(); }
    void wait(const Fence& fence) override;

    /// Queues a piece of work. It should be short: nothing else happens while it runs.
    void run(std::function<void()> work);

    /// Queues a condition, which holds later work back until it returns true.
    void await(std::function<bool()> condition);

    /// Tries the oldest task. Returns whether it is done.
    bool step();

    /// The queue whose fence holds this one back, if any.
    HostQueue* blocker() const;

    bool idle() const { return tasks_.empty(); }
    void discard() { tasks_.clear(); }

private:
    struct Task {
        std::function<bool()> attempt;
        const HostEvent* after = nullptr;
    };

    void copy_bytes(View<const std::byte> from, View<std::byte> to) override;
    void zero_bytes(View<std::byte> view) override;

    std::deque<Task> tasks_;
};

/// Queues `work(columns)` for pieces of about `budget` bytes or operations, at `cost` a column.
/// Pieces are sized by shape, never by timing, which would change the bits.
template <class Work>
void run_by_columns(Queue& queue, Index columns, Index cost, Index budget, const Work& work) {
    const Index width = round_up(budget / std::max<Index>(cost, 1) + 1, 16);
    for_each_piece({0, columns}, width, [&](Range piece) {
        HostQueue::from(queue).run([work, piece] { work(piece); });
    });
}

/// The budget of a piece that only moves memory.
constexpr Index piece_bytes = 64 * MiB;

}  // namespace lusolve
