#pragma once

#include <functional>
#include <memory>
#include <string>
#include <string_view>
#include <vector>

#include <mpi.h>

#include "comm/protocol/ballot.hpp"
#include "comm/protocol/liveness.hpp"
#include "comm/protocol/mailbox.hpp"
#include "comm/protocol/pacing.hpp"
#include "comm/protocol/shared_comm.hpp"
#include "comm/protocol/team_options.hpp"

namespace lusolve {

/// One rank's end of the control plane: votes, heartbeats and the watch for silence, on a private
/// copy of the caller's communicator. Only the calling thread uses it.
class Control {
public:
    Control(MPI_Comm comm, TeamOptions options);

    MPI_Comm comm() const { return *comm_; }
    const SharedComm& shared_comm() const { return comm_; }
    int rank() const { return rank_; }
    int size() const { return size_; }
    const TeamOptions& options() const { return options_; }
    const Roster& roster() const { return roster_; }
    void set_hosts(std::vector<std::string> hosts) { roster_.hosts = std::move(hosts); }
    void set_timeout(double timeout);
    Ballot& ballot() { return ballot_; }
    const std::string& call_name() const { return call_; }

    /// Seconds spent in calls, less those for which this rank was suspended.
    double now() const { return liveness_.now(); }

    void begin_call(std::string_view name);

    /// Casts this rank's vote. `count_for(rank)` goes into that rank's copy.
    void vote(Note note, const std::function<Index(int)>& count_for);

    /// The ranks whose vote in this round is still to come, or that have yet to get this rank's.
    /// MPI may move a message only while its sender polls, which between calls it does not.
    std::vector<int> unsettled() const;

    /// Sends and hears what is due, and returns whether any vote came. Ends the job if one of
    /// `awaited` has been silent for the timeout.
    bool tend(Index progress, bool blocked, const std::vector<int>& awaited);

    /// Whether all ranks live, but none has moved for the timeout.
    bool stalled() const { return liveness_.stalled(ballot_.missing()); }

    /// Tells the others and ends the job.
    [[noreturn]] void give_up(const Error& diagnosis, int reporter) noexcept;

    /// The ranks that have not said goodbye.
    std::vector<int> remaining() const;

    /// Whether no note is or will be on its way, to or from this rank.
    bool is_quiet() const { return remaining().empty() && mailbox_->is_idle(); }

    /// Gives the communicator up. It is freed once it is quiet.
    void release();

private:
    void send_to_peers(Note note, const std::function<Index(int)>& count_for);
    void take(int sender, Note note);
    void give_up_on_silent(const std::vector<int>& awaited);
    void report_long_wait(const std::vector<int>& awaited);

    TeamOptions options_;
    SharedComm comm_;
    int rank_;
    int size_;
    Roster roster_;
    std::shared_ptr<Mailbox> mailbox_;
    Ballot ballot_;
    Liveness liveness_;
    Stopwatch clock_;
    std::string call_;
    Stopwatch since_sent_;  ///< Real time, which is what the others count.
    double last_report_ = 0;
};

}  // namespace lusolve
