#include "cli/session.hpp"

#include <cerrno>
#include <cstdio>

#include "api/internals.hpp"
#include "cli/launcher.hpp"
#include "cli/signals.hpp"
#include "cli/versions.hpp"
#include "cli/watchdog.hpp"
#include "io/atomic_file.hpp"

namespace lusolve::cli {
namespace {

/// A run that is killed writes no report, and must not leave an older "ok" to speak for it.
void remove_older_report(const std::filesystem::path& path) {
    std::error_code there_is_none;
    std::filesystem::remove(std::filesystem::canonical(path, there_is_none), there_is_none);
}

}  // namespace

Session::Session(Invocation& invocation)
    : invocation_(invocation), report_{.versions = versions()}, rank_(launcher_rank()) {}

Status Session::run() {
    Status status = Status::ok;
    start();
    try {
        agree_on_invocation();
        run_command();
    } catch (...) {
        const Error error = to_error(std::current_exception());
        if (reported_) {
            console_.warn(error.what());
        } else {
            status = error.status();
            if (rank_ == 0) announce(error);
        }
    }
    shut_down();
    return status;
}

void Session::start() {
    guarded("MPI did not start; check that every rank runs lusolve and can reach the others", [] {
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    });
    MPI_Comm_size(MPI_COMM_WORLD, &report_.ranks.emplace());
    team_ = std::make_unique<Team>(
        MPI_COMM_WORLD,
        TeamOptions{.timeout = invocation_.timeout(),
                    .signal = &caught_signal(),
                    .warn = [this](const std::string& text) { console_.alert(text); },
                    .before_abort = [this](const Error& error) { announce(error); }});
    rank_ = team_->rank();
    console_.set_speaker(rank_ == 0);
}

void Session::agree_on_invocation() {
    team_->call(Signature("start-up"), [&] { invocation_.check(); });
    team_->call(invocation_.signature(), [&] {
        if (rank_ != 0) return;
        invocation_.options().check_outputs();
        remove_older_report(invocation_.report());
    });
}

void Session::run_command() {
    if (const auto reply = invocation_.reply()) {
        print(*reply);
    } else {
        invocation_.command().run(*this);
    }
    if (!reported_) commit();
}

void Session::close_context() {
    if (context_) guarded("the device did not shut down", [&] { context_.reset(); });
}

void Session::shut_down() {
    close_context();
    team_->close();
    guarded("MPI did not shut down", [] { MPI_Finalize(); });
}

void Session::guarded(std::string_view trouble, const std::function<void()>& step) {
    const Watchdog watchdog(invocation_.timeout(), rank_, [&] {
        announce(failure(Status::rank_lost, "rank {} gave up after the timeout of {} s: {}", rank_,
                         invocation_.timeout(), trouble));
    });
    step();
}

Context& Session::open_context(const Placement& placement, const ContextOptions& options) {
    const bool on_gpus = options.backend == BackendKind::cuda;
    report_.backend = on_gpus ? "cuda" : "cpu";
    report_.transport = on_gpus ? "nccl" : "mpi";
    if (team_->size() == 1) report_.transport = "none";
    report_.grid = options.grid.value_or(GridShape{}).text();
    close_context();
    return context_.emplace(internals::make_context(*team_, placement, options));
}

void Session::print(std::string_view text) {
    team_->call(Signature("printing"), [&] {
        if (rank_ != 0) return;
        console_.erase_bar();
        if (std::fputs(std::string(text).c_str(), stdout) < 0 || std::fflush(stdout) != 0) {
            throw failure(Status::resource, "cannot write to stdout: {}", describe_errno(errno));
        }
    });
}

void Session::commit(const std::function<void()>& name_outputs) {
    // The report reaches the disk first, so that only renames are left to fail.
    std::optional<AtomicFile> report;
    team_->call(Signature("writing the report"), [&] {
        if (rank_ != 0 || invocation_.report().empty()) return;
        report.emplace(invocation_.report());
        report->write(report_text(std::nullopt));
        report->finish();
    });
    disarm_signals();
    team_->call(Signature("naming the output files"), [&] {
        if (name_outputs) name_outputs();
        if (report) report->commit();
    });
    reported_ = true;
}

/// Prints the error and writes the report. Trouble in a later teardown leaves the report alone.
void Session::announce(const Error& error) noexcept {
    try {
        console_.error(error.what());
        if (std::exchange(reported_, true) || invocation_.report().empty()) return;
        invocation_.options().check_output(invocation_.report());
        AtomicFile report(invocation_.report());
        report.write(report_text(error));
        report.commit();
    } catch (const std::exception& second) {
        const bool said_already = std::string_view(error.what()).ends_with(second.what());
        if (!said_already) console_.alert(fmt::format("no report: {}", second.what()));
    }
}

std::string Session::report_text(const std::optional<Error>& error) const {
    Report report = report_;
    report.seconds.total = clock_.seconds();
    if (error) {
        report.status = error->status();
        report.message = error->what();
    }
    return to_json(report);
}

}  // namespace lusolve::cli
