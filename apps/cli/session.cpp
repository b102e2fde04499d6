#include "cli/session.hpp"

#include "cli/launcher.hpp"
#include "cli/signals.hpp"
#include "cli/versions.hpp"
#include "cli/watchdog.hpp"
#include "device/host/blas_memory.hpp"

namespace lusolve::cli {

namespace {

/// MPI's libraries and shared segments, and the stacks and heaps of a few threads.
constexpr double start_up_bytes = 256 * MiB;

}  // namespace

Session::Session(Invocation& invocation)
    : invocation_(invocation),
      settings_(invocation.settings()),
      report_{.versions = versions()},
      rank_(launcher_rank()) {}

Status Session::run() {
    try {
        require_address_space(start_up_bytes, "starting");  // MPI crashes where it finds none
    } catch (const Error& error) {
        announce(error);
        return error.status();
    }
    Status status = Status::ok;
    start();
    try {
        settings_.agree(*team_, invocation_.signature());
        settings_.clear_the_way(*team_);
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
    // Open MPI 4 may not come back, and would tell the user to rebuild it.
    if (leads_srun_without_plugin(own_environment)) {
        console_.alert(
            fmt::format("srun offers no PMI; if MPI fails to start, use srun --mpi={} or mpirun",
                        srun_plugin()));
    }
    guarded("MPI did not start; check that every rank runs lusolve and can reach the others", [&] {
        settings_.remove_older_report();
        int provided = 0;
        MPI_Init_thread(nullptr, nullptr, MPI_THREAD_FUNNELED, &provided);
    });
    MPI_Comm_size(MPI_COMM_WORLD, &report_.ranks.emplace());
    team_ = std::make_unique<Team>(
        MPI_COMM_WORLD,
        TeamOptions{.timeout = settings_.timeout(),
                    .signal = &caught_signal(),
                    .warn = [this](const std::string& text) { console_.alert(text); },
                    .before_abort = [this](const Error& error) { announce(error); }});
    engines_ = std::make_unique<EnginePool>(*team_);
    rank_ = team_->rank();
    console_.set_speaker(rank_ == 0);
}

void Session::run_command() {
    if (const auto reply = invocation_.reply()) {
        print(*reply);
    } else {
        Command& command = invocation_.command();
        const auto split = split_job(own_environment, team_->size());
        if (split && !command.allows_a_split_job()) throw Error(Status::invalid_input, *split);
        command.run(*this);
    }
    if (!reported_) commit();
}

void Session::close_unused_engines() {
    guarded("the device did not shut down", [&] { engines_->close_unused(); });
}

void Session::shut_down() {
    close_unused_engines();
    die_after(settings_.timeout());
    team_->close();
    guarded("MPI did not shut down", [] { MPI_Finalize(); });
}

void Session::guarded(std::string_view trouble, const std::function<void()>& step) {
    const Watchdog watchdog(settings_.timeout(), rank_, [&] {
        announce(failure(Status::rank_lost, "rank {} gave up after the timeout of {} s: {}", rank_,
                         settings_.timeout(), trouble));
    });
    step();
}

void Session::print(std::string_view text) {
    team_->call(Signature("printing"), [&] { console_.print(text); });
}

void Session::commit(const std::function<void()>& name_outputs) {
    // The report reaches the disk first, so that only renames are left to fail.
    std::unique_ptr<AtomicFile> report;
    team_->call(Signature("writing the report"), [&] {
        if (rank_ == 0) report = settings_.draft_report(timed_report());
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
        if (std::exchange(reported_, true)) return;
        Report report = timed_report();
        report.fail(error);
        settings_.report_failure(report, console_);
    } catch (const std::exception& second) {
        console_.alert(fmt::format("no report: {}", second.what()));
    }
}

Report Session::timed_report() const {
    Report report = report_;
    report.seconds.total = clock_.seconds();
    return report;
}

}  // namespace lusolve::cli
