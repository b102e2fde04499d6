#include "device/timeline.hpp"

namespace lusolve {

Timeline::Span::Span(Timeline& timeline, Lane lane, const char* name, Index column)
    : timeline_(timeline), entry_(timeline.entries_.size()) {
    if (timeline.origin_) {
        timeline.entries_.push_back(
            {.slice = {name, lane, column}, .begin = timeline.device_.queue(lane).timestamp()});
    }
    timeline.device_.push_range(name);
}

Timeline::Span::~Span() {
    timeline_.device_.pop_range();
    if (!timeline_.origin_) return;
    Entry& entry = timeline_.entries_[entry_];
    try {
        entry.end = timeline_.device_.queue(entry.slice.lane).timestamp();
    } catch (...) {
        entry.end = nullptr;  // a broken device also fails the next call that can say so
    }
}

void Timeline::start() {
    entries_.clear();
    origin_ = device_.queue(Lane::lead).timestamp();
}

void Timeline::stop() {
    entries_ = {};
    origin_ = nullptr;
}

std::vector<Timeline::Slice> Timeline::slices() const {
    std::vector<Slice> finished;
    for (const Entry& entry : entries_) {
        if (!entry.end || !entry.end->passed()) continue;
        Slice& slice = finished.emplace_back(entry.slice);
        slice.begin = entry.begin->seconds_since(*origin_);
        slice.end = entry.end->seconds_since(*origin_);
    }
    return finished;
}

}  // namespace lusolve
