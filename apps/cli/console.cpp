#include "cli/console.hpp"

#include <algorithm>
#include <cerrno>
#include <cstdio>

#include <spdlog/logger.h>
#include <spdlog/sinks/stdout_color_sinks.h>

#include "cli/launcher.hpp"
#include "comm/protocol/pacing.hpp"
#include "grid/error.hpp"
#include "io/descriptor.hpp"

namespace lusolve::cli {
namespace {

constexpr double seconds_between_bars = 0.25;
constexpr double seconds_between_lines = 15;
constexpr int bar_width = 30;

}  // namespace

std::string count_of(Index count, std::string_view noun) {
    return fmt::format("{} {}{}", count, noun, count == 1 ? "" : "s");
}

Console::Console() : terminal_(stderr_reaches_a_terminal()) {
    log_ = std::make_shared<spdlog::logger>(
        "lusolve", std::make_shared<spdlog::sinks::stderr_color_sink_mt>());
    log_->set_pattern(terminal_ ? "%n: %^%l%$: %v" : "%Y-%m-%d %T %n: %l: %v");
}

void Console::note(std::string_view text) {
    if (!speaker_) return;
    erase_bar();
    log_->info(text);
}

void Console::warn(std::string_view text) {
    if (speaker_) alert(text);
}

void Console::alert(std::string_view text) {
    erase_bar();
    log_->warn(text);
}

void Console::error(std::string_view text) {
    erase_bar();
    log_->error(text);
}

void Console::print(std::string_view text) {
    if (!speaker_) return;
    erase_bar();
    if (std::fputs(std::string(text).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
        throw failure(Status::resource, "cannot write to stdout: {}", describe_errno(errno));
    }
}

std::function<void(double)> Console::progress(std::string task) {
    if (!speaker_) return {};
    const double interval = terminal_ ? seconds_between_bars : seconds_between_lines;
    return [this, interval, task = std::move(task), started = Stopwatch(),
            shown = Stopwatch()](double fraction) mutable {
        if (fraction >= 1) return erase_bar();
        if (shown.seconds() < interval) return;
        shown.lap();
        show_progress(task, std::max(fraction, 0.0), started.seconds());
    };
}

void Console::show_progress(std::string_view task, double fraction, double seconds) {
    const std::string state = fmt::format("{}% after {:.0f} s", int(100 * fraction), seconds);
    if (!terminal_) return note(fmt::format("{}: {}", task, state));
    const std::string done(static_cast<std::size_t>(fraction * bar_width), '#');
    draw(fmt::format("{} [{:.<{}}] {}", task, done, bar_width, state));
}

void Console::erase_bar() {
    draw("");
}

void Console::draw(std::string_view bar) {
    const std::scoped_lock lock(mutex_);
    if (bar.empty() && !bar_is_drawn_) return;
    bar_is_drawn_ = !bar.empty();
    static_cast<void>(std::fputs(fmt::format("\r{}\x1b[K", bar).c_str(), stderr));
}

}  // namespace lusolve::cli
