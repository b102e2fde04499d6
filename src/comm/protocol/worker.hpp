#pragma once

#include <atomic>
#include <condition_variable>
#include <functional>
#include <mutex>
#include <system_error>
#include <thread>
#include <utility>

#include "comm/protocol/pacing.hpp"
#include "grid/error.hpp"

namespace lusolve {

/// A thread that runs one task after another: starting a thread for each would cost more than a
/// small call does.
class Worker {
public:
    Worker() = default;
    Worker(const Worker&) = delete;
    Worker& operator=(const Worker&) = delete;

    /// Waits for the running task.
    ~Worker() {
        if (!thread_.joinable()) return;
        hand_over(nullptr);
        thread_.join();
    }

    /// The previous task must have begun, and `task` must not throw. Throws `resource` if the
    /// thread cannot be started.
    void start(std::function<void()> task) {
        try {
            if (!thread_.joinable()) thread_ = std::thread([this] { serve(); });
        } catch (const std::system_error& error) {
            throw failure(Status::resource,
                          "cannot start a thread: {}; raise the limits on memory and processes",
                          error.what());
        }
        hand_over(std::move(task));
    }

private:
    /// Calls often come in quick succession, and waking a thread takes longer than they do.
    static constexpr double eager_seconds = 200e-6;

    void hand_over(std::function<void()> task) {
        {
            const std::scoped_lock lock(mutex_);
            task_ = std::move(task);
            pending_ = true;
        }
        bell_.notify_one();
    }

    std::function<void()> next_task() {
        for (const Stopwatch idle; !pending_ && idle.seconds() < eager_seconds;) {
            std::this_thread::yield();
        }
        std::unique_lock lock(mutex_);
        bell_.wait(lock, [this] { return pending_.load(); });
        pending_ = false;
        return std::exchange(task_, nullptr);
    }

    void serve() {
        while (const std::function<void()> task = next_task()) task();
    }

    std::mutex mutex_;
    std::condition_variable bell_;
    std::function<void()> task_;  ///< Null asks the thread to end.
    std::atomic<bool> pending_ = false;
    std::thread thread_;
};

}  // namespace lusolve
