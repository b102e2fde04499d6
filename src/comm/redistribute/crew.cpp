#include "comm/redistribute/crew.hpp"

namespace lusolve {
namespace {

/// Tasks that threads take in turn. The destructor withdraws the rest, and waits for the helpers.
struct Shift {
    Shift() = default;
    Shift(const Shift&) = delete;
    Shift& operator=(const Shift&) = delete;
    ~Shift() {
        over = true;
        while (finished < started) std::this_thread::yield();
    }

    std::atomic<Index> next = 0;
    std::atomic<bool> over = false;
    Index started = 0;
    std::atomic<Index> finished = 0;
};

}  // namespace

void Crew::run(Index count, const std::function<void(Index)>& task) {
    Shift shift;
    const auto help = [&shift, &task, count] {
        while (!shift.over) {
            const Index mine = shift.next++;
            if (mine >= count) break;
            task(mine);
        }
        ++shift.finished;
    };
    try {
        for (; shift.started < std::min(count - 1, std::ssize(helpers_)); ++shift.started) {
            helpers_[shift.started].start(help);
        }
    } catch (const Error&) {  // NOLINT(bugprone-empty-catch): fewer threads do the same work
    }
    while (true) {
        team_.checkpoint();  // on the calling thread, this moves messages while the helpers work
        const Index mine = shift.next++;
        if (mine >= count) return;
        task(mine);
    }
}

}  // namespace lusolve
