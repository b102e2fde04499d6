#pragma once

#include <atomic>

namespace lusolve::cli {

/// From now on SIGTERM, SIGINT and SIGUSR1 only leave their number in `caught_signal`, and a
/// closed pipe or a file size limit is an error from `write` in place of a signal.
void catch_signals();

const std::atomic<int>& caught_signal();

/// Forgets the caught signal, and ignores later ones: for when it is too late to stop.
void disarm_signals();

}  // namespace lusolve::cli
