#pragma once

#include <atomic>
#include <chrono>
#include <future>

#include "comm/protocol/worker.hpp"

namespace lusolve {

/// Tells a loop when a checkpoint is due, if its steps may take nanoseconds or minutes: a count of
/// steps could not, and reading the clock would cost more than a step.
class Metronome {
public:
    /// Throws `resource` if its thread cannot be started.
    Metronome() {
        worker_.start([this, stopped = stop_.get_future().share()] {
            while (stopped.wait_for(period) == std::future_status::timeout) due_ = true;
        });
    }
    Metronome(const Metronome&) = delete;
    Metronome& operator=(const Metronome&) = delete;
    ~Metronome() { stop_.set_value(); }

    /// Whether a period has ended since it was last asked.
    bool is_due() { return due_.load(std::memory_order_relaxed) && due_.exchange(false); }

private:
    static constexpr std::chrono::milliseconds period{10};

    std::atomic<bool> due_ = false;
    std::promise<void> stop_;
    Worker worker_;  // last, so that it is joined first
};

}  // namespace lusolve
