#pragma once

#include <vector>

#include "grid/index.hpp"

namespace lusolve {

/// Tells slow from dead, by the heartbeats that a rank hears, its own included.
class Liveness {
public:
    /// A `timeout` of 0 waits for ever.
    Liveness(int ranks, double timeout) : timeout_(timeout), ranks_(ranks) {}

    void set_timeout(double timeout) { timeout_ = timeout; }

    /// Seconds between a rank's heartbeats.
    double interval() const;

    /// Seconds of watching. A long gap in the watch does not count: it says nothing about the
    /// others, who may have been suspended along with this rank.
    double now() const { return now_; }
    void elapse(double seconds);

    /// A call begins: nobody has been silent yet.
    void begin();

    void hear(int rank, Index progress, bool blocked);

    /// Whether `rank` gets the heartbeat that is due. One that has left many unanswered gets no
    /// more until it speaks, or they would pile up there for as long as it is late.
    bool takes_heartbeat(int rank);

    /// Those of `awaited` whose next heartbeat is overdue by the timeout, and `more` seconds.
    std::vector<int> silent(const std::vector<int>& awaited, double more = 0) const;

    /// Whether no rank has moved for the timeout, though all of `awaited` are alive after it.
    bool stalled(const std::vector<int>& awaited) const;

    /// For how long `rank` has been blocked on others.
    double blocked_for(int rank) const { return now_ - ranks_.at(rank).moved; }

    /// Whether `rank` keeps others waiting: it is still working, or its heartbeats are missing.
    bool holds_up(int rank) const;

private:
    struct Record {
        double heard = 0;
        double moved = 0;
        Index progress = 0;
        bool blocked = false;
        int unanswered = 0;
    };

    double timeout_;
    double now_ = 0;
    std::vector<Record> ranks_;
};

}  // namespace lusolve
