#include "comm/protocol/liveness.hpp"

#include <algorithm>

namespace lusolve {

double Liveness::interval() const {
    return timeout_ > 0 ? std::min(1.0, timeout_ / 8) : 1.0;
}

void Liveness::elapse(double seconds) {
    now_ += timeout_ > 0 && seconds > timeout_ / 2 ? interval() : seconds;
}

void Liveness::begin() {
    std::ranges::fill(ranks_, Record{.heard = now_, .moved = now_});
}

void Liveness::hear(int rank, Index progress, bool blocked) {
    Record& record = ranks_.at(rank);
    const bool stuck = blocked && record.blocked && progress == record.progress;
    record = {now_, stuck ? record.moved : now_, progress, blocked};
}

bool Liveness::takes_heartbeat(int rank) {
    constexpr int most_unanswered = 64;
    int& unanswered = ranks_.at(rank).unanswered;
    if (unanswered == most_unanswered) return false;
    ++unanswered;
    return true;
}

std::vector<int> Liveness::silent(const std::vector<int>& awaited, double more) const {
    std::vector<int> ranks;
    for (const int rank : awaited) {
        if (timeout_ > 0 && now_ - ranks_.at(rank).heard > timeout_ + interval() + more) {
            ranks.push_back(rank);
        }
    }
    return ranks;
}

bool Liveness::stalled(const std::vector<int>& awaited) const {
    const double deadline = std::ranges::max(ranks_, {}, &Record::moved).moved + timeout_;
    return timeout_ > 0 && now_ > deadline &&
           std::ranges::all_of(awaited, [&](int rank) { return ranks_.at(rank).heard > deadline; });
}

bool Liveness::holds_up(int rank) const {
    const Record& record = ranks_.at(rank);
    return !record.blocked || now_ - record.heard > 3 * interval();
}

}  // namespace lusolve
