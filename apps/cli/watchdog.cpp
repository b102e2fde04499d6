#include "cli/watchdog.hpp"

#include <algorithm>
#include <chrono>
#include <csignal>
#include <cstdlib>
#include <ctime>

#include "grid/error.hpp"
#include "grid/index.hpp"

namespace lusolve::cli {
namespace {

constexpr double allowance = 2;       ///< Seconds that the step may take when nothing is wrong.
constexpr double launcher_lag = 2.5;  ///< mpirun takes 2 s to kill the rest of a failed job.

}  // namespace

Watchdog::Watchdog(double timeout, int rank, std::function<void()> last_words)
    : last_words_(std::move(last_words)) {
    if (timeout == 0) return;
    const double seconds = timeout + allowance + launcher_lag * std::min(rank, 2);
    thread_ = std::jthread([this, seconds] { watch(seconds); });
}

Watchdog::~Watchdog() {
    const std::scoped_lock lock(mutex_);
    called_off_ = true;
    bell_.notify_one();
}

/// Counts ticks, not the clock, so that the time a job spends suspended does not count.
void Watchdog::watch(double seconds) noexcept {
    constexpr std::chrono::duration<double> tick(0.1);
    std::unique_lock lock(mutex_);
    for (Index ticks = 0; double(ticks) * tick.count() < seconds; ++ticks) {
        if (bell_.wait_for(lock, tick, [this] { return called_off_; })) return;
    }
    last_words_();
    std::_Exit(static_cast<int>(Status::rank_lost));
}

void die_after(double timeout) {
    if (timeout == 0) return;
    sigevent death{};
    death.sigev_notify = SIGEV_SIGNAL;
    death.sigev_signo = SIGKILL;
    timer_t timer{};
    const itimerspec when{.it_value = {.tv_sec = time_t(std::min(2 * timeout + 15, 1e9))}};
    if (timer_create(CLOCK_MONOTONIC, &death, &timer) == 0) timer_settime(timer, 0, &when, nullptr);
}

}  // namespace lusolve::cli
