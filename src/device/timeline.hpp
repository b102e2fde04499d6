#pragma once

#include <vector>

#include "device/device.hpp"

namespace lusolve {

/// When each stretch of work ran on a device's queues.
class Timeline {
public:
    struct Slice {
        const char* name;
        Lane lane;
        Index column;  ///< The first column of the step that it belongs to.
        double begin;  ///< Seconds since `start`.
        double end;
    };

    /// Names the work that is queued on a lane during its lifetime, for the vendor's profiler
    /// and, once the timeline has started, for the timeline. `name` is a string literal.
    class Span {
    public:
        Span(Timeline& timeline, Lane lane, const char* name, Index column);
        Span(const Span&) = delete;
        Span& operator=(const Span&) = delete;
        ~Span();

    private:
        Timeline& timeline_;
        std::size_t entry_;
    };

    explicit Timeline(Device& device) : device_(device) {}

    /// Forgets earlier slices and records from now on.
    void start();

    /// Forgets all slices, and records no more. No span may be open.
    void stop();

    /// The slices that have finished.
    std::vector<Slice> slices() const;

private:
    struct Entry {
        Slice slice;
        Fence begin;
        Fence end;
    };

    Device& device_;
    Fence origin_;
    std::vector<Entry> entries_;
};

}  // namespace lusolve
