#pragma once

#include <functional>
#include <memory>
#include <string_view>

#include "cli/console.hpp"
#include "cli/engine_pool.hpp"
#include "cli/invocation.hpp"
#include "io/report.hpp"

namespace lusolve::cli {

/// One rank's part in a run, from MPI_Init to MPI_Finalize. However the run ends, one rank prints
/// the error and writes the report, before any teardown.
class Session {
public:
    explicit Session(Invocation& invocation);
    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;

    /// Collective. Starts MPI, runs the command, and shuts down.
    Status run();

    // The rest is for commands.

    Team& team() { return *team_; }
    Console& console() { return console_; }
    EnginePool& engines() { return *engines_; }
    const Settings& settings() const { return settings_; }

    /// Fill it in as facts become known, but never from a call's body: a rank that must abort
    /// writes the report while its body may still run.
    Report& report() { return report_; }

    /// `EnginePool::close_unused`, under the timeout.
    void close_unused_engines();

    /// Collective. Writes rank 0's `text` to stdout.
    void print(std::string_view text);

    /// Collective. The point of no return: runs `name_outputs`, which puts finished files under
    /// their names, and writes the report. From then on signals are ignored and errors are only
    /// warnings, so a failed run never leaves an output. A command without outputs need not call
    /// it.
    void commit(const std::function<void()>& name_outputs = {});

private:
    void start();
    void run_command();
    void shut_down();

    /// Runs a step that cannot poll, under a watchdog.
    void guarded(std::string_view trouble, const std::function<void()>& step);

    void announce(const Error& error) noexcept;
    Report timed_report() const;

    Invocation& invocation_;
    const Settings& settings_;
    Stopwatch clock_;
    Console console_;
    Report report_;
    int rank_;
    bool reported_ = false;  ///< Whether the report has its final form.
    std::unique_ptr<Team> team_;
    std::unique_ptr<EnginePool> engines_;
};

}  // namespace lusolve::cli
