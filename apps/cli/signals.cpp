#include "cli/signals.hpp"

#include <csignal>
#include <thread>

namespace lusolve::cli {
namespace {

static_assert(std::atomic<int>::is_always_lock_free, "a signal handler may take no lock");

std::atomic<int> caught = 0;
std::atomic<int> running_handlers = 0;
std::atomic<bool> armed = true;

void on_signal(int number) {
    ++running_handlers;
    if (armed) caught = number;
    --running_handlers;
}

void install(int number, void (*handler)(int)) {
    struct sigaction action {};
    action.sa_handler = handler;
    action.sa_flags = SA_RESTART;
    sigaction(number, &action, nullptr);
}

}  // namespace

void catch_signals() {
    for (const int number : {SIGTERM, SIGINT, SIGUSR1}) install(number, on_signal);
    for (const int number : {SIGPIPE, SIGXFSZ}) install(number, SIG_IGN);
}

const std::atomic<int>& caught_signal() {
    return caught;
}

void disarm_signals() {
    armed = false;
    while (running_handlers > 0) std::this_thread::yield();  // one may have seen `armed` just now
    caught = 0;
}

}  // namespace lusolve::cli
