#pragma once

#include <condition_variable>
#include <functional>
#include <mutex>
#include <thread>

namespace lusolve::cli {

/// Bounds a step that cannot poll, such as MPI_Init. Unless it is destroyed in time, it calls
/// `last_words` from a thread of its own, and ends the process as `rank_lost`.
class Watchdog {
public:
    /// A `timeout` of 0 waits for ever. Higher ranks wait a few seconds longer: by then the
    /// launcher has ended them, so that only the lowest live one speaks.
    Watchdog(double timeout, int rank, std::function<void()> last_words);
    Watchdog(const Watchdog&) = delete;
    Watchdog& operator=(const Watchdog&) = delete;
    ~Watchdog();

private:
    void watch(double seconds) noexcept;

    std::function<void()> last_words_;
    std::mutex mutex_;
    std::condition_variable bell_;
    bool called_off_ = false;
    std::jthread thread_;  // last, so that it is joined first
};

/// Has the kernel kill this process once all watchdogs would have had their turn, even if it is
/// stopped. When its peers have gone, nobody else is left to notice, and the launcher would wait.
void die_after(double timeout);

}  // namespace lusolve::cli
