#pragma once

#include <atomic>
#include <functional>
#include <memory>
#include <mutex>
#include <string>
#include <string_view>

#include "grid/index.hpp"

namespace spdlog {
class logger;
}

namespace lusolve::cli {

/// "1 rank", "4 ranks"
std::string count_of(Index count, std::string_view noun);

/// Results on stdout; diagnostics and progress on stderr. Any thread may use it.
class Console {
public:
    Console();

    /// All ranks make the same notes, warnings and progress, and only the speaker shows them.
    void set_speaker(bool speaker) { speaker_ = speaker; }

    void note(std::string_view text);
    void warn(std::string_view text);

    /// These are shown on any rank: whoever calls them has been chosen to speak.
    void alert(std::string_view text);
    void error(std::string_view text);

    /// A callback for the fraction of `task` that is done, counted from now. It draws a bar on a
    /// terminal, and writes a line now and then to a batch log. A short task shows nothing.
    std::function<void(double)> progress(std::string task);

    /// Writes the speaker's `text` to stdout and flushes it, or throws `resource`.
    void print(std::string_view text);

private:
    void erase_bar();
    void show_progress(std::string_view task, double fraction, double seconds);
    void draw(std::string_view bar);

    std::shared_ptr<spdlog::logger> log_;
    bool terminal_;
    std::atomic<bool> speaker_ = false;
    std::mutex mutex_;
    bool bar_is_drawn_ = false;
};

}  // namespace lusolve::cli
