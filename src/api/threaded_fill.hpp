#pragma once

#include <condition_variable>
#include <mutex>
#include <thread>

#include "api/tiles.hpp"

namespace lusolve::detail {

/// Threads fill tiles, each in a slot of staging memory, while the body uploads those that are
/// ready. It runs none of the caller's code, so the rank answers its peers throughout.
template <class T>
class ThreadedFill {
public:
    /// For bodies, as is `run`.
    ThreadedFill(Engine& engine, const Tiles<T>& tiles, Index threads)
        : engine_(engine),
          tiles_(tiles),
          thread_count_(std::min(threads, tiles.count())),
          slot_size_(tiles.is_uploaded() ? tiles.most_entries() : 0),
          free_slots_(2 * thread_count_),
          slots_(engine.memory().allocate<T>(std::ssize(free_slots_) * slot_size_,
                                             "the blocks of the threads", Space::staging)) {
        std::iota(free_slots_.begin(), free_slots_.end(), 0);
    }

    /// No thread is running once this has returned, or has been unwound.
    void run() {
        std::vector<std::jthread> threads(thread_count_);
        for (std::jthread& thread : threads) {
            thread = std::jthread([this](const std::stop_token& stop) { work(stop); });
        }
        try {
            for (Index done = 0; done < tiles_.count();) done += deliver();
        } catch (...) {
            for (std::jthread& thread : threads) thread.request_stop();
            throw;
        }
    }

private:
    struct Job {
        Index tile;
        Index slot;
    };

    static constexpr std::chrono::milliseconds between_checkpoints{5};

    View<T> entries_of(Job job) const {
        const View<T> place = tiles_.place(job.tile);
        if (!tiles_.is_uploaded()) return place;
        return dense_view(slots_.get() + job.slot * slot_size_, place.rows, place.cols);
    }

    void work(const std::stop_token& stop) noexcept try {
        std::unique_lock lock(mutex_);
        while (freed_.wait(lock, stop, [this] { return !free_slots_.empty(); })) {
            if (stop.stop_requested() || error_ || next_tile_ == tiles_.count()) return;
            const Job job{next_tile_++, free_slots_.back()};
            free_slots_.pop_back();
            lock.unlock();
            tiles_.fill(job.tile, entries_of(job));
            lock.lock();
            ready_.push_back(job);
            filled_.notify_one();
        }
    } catch (...) {
        const std::scoped_lock lock(mutex_);
        error_ = std::current_exception();
    }

    /// Uploads the tiles that are ready, and returns their number.
    Index deliver() {
        engine_.team().checkpoint();
        std::unique_lock lock(mutex_);
        filled_.wait_for(lock, between_checkpoints, [this] { return !ready_.empty(); });
        if (error_) std::rethrow_exception(error_);
        const std::vector<Job> jobs = std::exchange(ready_, {});
        lock.unlock();
        if (tiles_.is_uploaded()) {
            Queue& queue = engine_.queue(Lane::lead);
            for (const Job job : jobs) queue.copy(entries_of(job), tiles_.place(job.tile));
            engine_.wait(queue.mark());
        }
        lock.lock();
        for (const Job job : jobs) free_slots_.push_back(job.slot);
        freed_.notify_all();
        return std::ssize(jobs);
    }

    Engine& engine_;
    const Tiles<T>& tiles_;
    Index thread_count_;
    Index slot_size_;

    std::mutex mutex_;  ///< For the next four.
    std::vector<Index> free_slots_;
    std::vector<Job> ready_;
    Index next_tile_ = 0;
    std::exception_ptr error_;
    std::condition_variable_any freed_;
    std::condition_variable filled_;

    Buffer<T> slots_;
};

}  // namespace lusolve::detail
