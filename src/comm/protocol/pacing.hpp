#pragma once

#include <algorithm>
#include <chrono>
#include <condition_variable>
#include <mutex>
#include <thread>
#include <utility>

namespace lusolve {

class Stopwatch {
public:
    double seconds() const { return std::chrono::duration<double>(Clock::now() - start_).count(); }

    /// Returns the time so far, and starts again.
    double lap() {
        const auto previous = std::exchange(start_, Clock::now());
        return std::chrono::duration<double>(start_ - previous).count();
    }

private:
    using Clock = std::chrono::steady_clock;
    Clock::time_point start_ = Clock::now();
};

/// Paces a polling loop: it stays eager for a moment after anything has happened, then takes naps
/// that grow with the wait, so that a long wait costs no core and a short one no latency.
class Pacer {
public:
    /// Something happened, and more may follow.
    void reset() { quiet_.lap(); }

    static constexpr double usual_nap = 1e-3;

    void pause(double longest_nap = usual_nap) {
        const double quiet = quiet_.seconds();
        if (quiet < eager_seconds) return std::this_thread::yield();
        const std::chrono::duration<double> nap(std::min(quiet / 32, longest_nap));
        std::unique_lock lock(mutex_);
        bell_.wait_for(lock, nap, [this] { return rung_; });
        if (std::exchange(rung_, false)) reset();
    }

    /// Cuts a nap short. Any thread may call it.
    void wake() {
        const std::scoped_lock lock(mutex_);
        rung_ = true;
        bell_.notify_one();
    }

private:
    static constexpr double eager_seconds = 2e-3;

    Stopwatch quiet_;
    std::mutex mutex_;
    std::condition_variable bell_;
    bool rung_ = false;
};

}  // namespace lusolve
