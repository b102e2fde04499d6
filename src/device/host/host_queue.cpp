#include "device/host/host_queue.hpp"

#include <cstring>

namespace lusolve {

double HostEvent::seconds_since(const Event& earlier) const {
    const auto& start = dynamic_cast<const HostEvent&>(earlier).time_;
    return time_ && start ? std::chrono::duration<double>(*time_ - *start).count() : 0;
}

Fence HostQueue::mark() {
    auto event = std::make_shared<HostEvent>(*this);
    run([event] { event->time_ = std::chrono::steady_clock::now(); });
    return event;
}

void HostQueue::wait(const Fence& fence) {
    if (!fence) return;
    tasks_.push_back(
        {[fence] { return fence->passed(); }, &dynamic_cast<const HostEvent&>(*fence)});
}

void HostQueue::run(std::function<void()> work) {
    await([work = std::move(work)] {
        work();
        return true;
    });
}

void HostQueue::await(std::function<bool()> condition) {
    tasks_.push_back({std::move(condition)});
}

bool HostQueue::step() {
    if (tasks_.empty() || !tasks_.front().attempt()) return false;
    tasks_.pop_front();
    return true;
}

HostQueue* HostQueue::blocker() const {
    const HostEvent* event = tasks_.empty() ? nullptr : tasks_.front().after;
    return event != nullptr && !event->passed() ? &event->queue() : nullptr;
}

void HostQueue::copy_bytes(View<const std::byte> from, View<std::byte> to) {
    run_by_columns(*this, to.cols, to.rows, piece_bytes, [=](Range columns) {
        for (Index j = columns.begin; j < columns.end; ++j) {
            std::memcpy(&to(0, j), &from(0, j), to.rows);
        }
    });
}

void HostQueue::zero_bytes(View<std::byte> view) {
    run_by_columns(*this, view.cols, view.rows, piece_bytes, [=](Range columns) {
        for (Index j = columns.begin; j < columns.end; ++j) std::memset(&view(0, j), 0, view.rows);
    });
}

}  // namespace lusolve
