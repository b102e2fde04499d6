#include "comm/protocol/control.hpp"

#include <algorithm>

#include "comm/protocol/entry.hpp"
#include "comm/protocol/last_resort.hpp"
#include "comm/protocol/mpi_check.hpp"
#include "comm/protocol/retirement.hpp"

namespace lusolve {

Control::Control(MPI_Comm comm, TeamOptions options)
    : options_(std::move(options)),
      comm_(comm == MPI_COMM_NULL ? std::make_shared<MPI_Comm>(comm)
                                  : own(duplicate_or_abort(comm, options_))),
      rank_(rank_in(*comm_)),
      size_(ranks_in(*comm_)),
      roster_{.in_world = world_ranks_of(*comm_)},
      mailbox_(std::make_shared<Mailbox>(*comm_)),
      ballot_(size_),
      liveness_(size_, options_.timeout) {}

void Control::set_timeout(double timeout) {
    options_.timeout = timeout;
    liveness_.set_timeout(timeout);
}

void Control::begin_call(std::string_view name) {
    call_ = name;
    clock_.lap();
    liveness_.begin();
}

void Control::send_to_peers(Note note, const std::function<Index(int)>& count_for) {
    for (int peer = 0; peer < size_; ++peer) {
        if (peer == rank_ || (ballot_.has_left(peer) && note.head.kind != Note::Kind::goodbye)) {
            continue;
        }
        if (note.head.kind == Note::Kind::heartbeat && !liveness_.takes_heartbeat(peer)) continue;
        note.head.count = count_for(peer);
        mailbox_->send(peer, note);
    }
    since_sent_.lap();
}

void Control::vote(Note note, const std::function<Index(int)>& count_for) {
    send_to_peers(note, count_for);
    note.head.count = count_for(rank_);
    ballot_.add(rank_, std::move(note));
}

std::vector<int> Control::unsettled() const {
    std::vector<int> ranks = ballot_.missing();
    for (const int rank : mailbox_->owed_a_vote()) {
        if (ballot_.has_voted(rank) && !ballot_.has_left(rank)) ranks.push_back(rank);
    }
    std::ranges::sort(ranks);
    return ranks;
}

void Control::take(int sender, Note note) {
    if (note.head.kind == Note::Kind::doom) {
        abort_job(*comm_, options_, failure(Status::rank_lost, "{}", note.text),
                  narrow(note.head.count));
    }
    if (note.head.kind == Note::Kind::heartbeat) {
        return liveness_.hear(sender, note.head.count, note.head.blocked);
    }
    liveness_.hear(sender, 0, false);  // a vote is a move, after which its sender waits
    liveness_.hear(sender, 0, true);
    ballot_.add(sender, std::move(note));
}

bool Control::tend(Index progress, bool blocked, const std::vector<int>& awaited) {
    liveness_.elapse(clock_.lap());
    liveness_.hear(rank_, progress, blocked);
    if (size_ == 1) return false;
    if (since_sent_.seconds() > liveness_.interval() && !ballot_.has_left(rank_)) {
        send_to_peers({{.blocked = blocked}}, [=](int) { return progress; });
    }

    bool got_a_vote = false;
    for (auto& [sender, note] : mailbox_->receive()) {
        got_a_vote = got_a_vote || note.head.kind != Note::Kind::heartbeat;
        take(sender, std::move(note));
    }

    give_up_on_silent(awaited);
    report_long_wait(awaited);
    return got_a_vote;
}

void Control::give_up_on_silent(const std::vector<int>& awaited) {
    if (liveness_.silent(awaited).empty()) return;
    // Ranks that are cut off together sent their last heartbeats up to an interval apart.
    const std::vector<int> lost = liveness_.silent(awaited, -liveness_.interval());

    // Each side of a cut link loses the other. So that only one speaks, other hosts than rank 0's
    // allow it the time to notice, and the launcher the time to end them.
    constexpr double head_start = 4;
    const bool is_remote = !roster_.hosts.empty() && roster_.hosts[rank_] != roster_.hosts[0];
    if (is_remote && lost.front() == 0 && liveness_.silent({0}, head_start).empty()) return;

    give_up(
        failure(Status::rank_lost,
                "{} {} been silent for {} s during {}: {} stopped, cut off or never made the "
                "call; if {} only late, raise the timeout",
                roster_.names(lost), lost.size() == 1 ? "has" : "have", options_.timeout, call_,
                lost.size() == 1 ? "it is" : "each is", lost.size() == 1 ? "it is" : "they are"),
        lowest_other_than(lost));
}

void Control::report_long_wait(const std::vector<int>& awaited) {
    const double patience = options_.timeout > 0 ? std::min(30.0, options_.timeout / 2) : 30.0;
    const double waited = liveness_.blocked_for(rank_);
    if (!options_.warn || waited < patience || liveness_.now() - last_report_ < patience) return;
    for (int lower = 0; lower < rank_; ++lower) {
        if (!liveness_.holds_up(lower)) return;  // it waits too, and says so
    }
    std::vector<int> late = awaited;
    std::erase_if(late, [&](int rank) { return !liveness_.holds_up(rank); });
    last_report_ = liveness_.now();
    warn(options_, fmt::format("{} has waited {:.0f} s for {}", call_, waited,
                               late.empty() ? "the data channel" : roster_.names(late)));
}

void Control::give_up(const Error& diagnosis, int reporter) noexcept {
    try {
        const Note doom{{.count = reporter, .kind = Note::Kind::doom}, diagnosis.what()};
        for (int peer = 0; peer < size_; ++peer) {
            if (peer != rank_) mailbox_->send(peer, doom);
        }
    } catch (...) {
        reporter = rank_;  // nobody else will hear of it
    }
    abort_job(*comm_, options_, diagnosis, reporter);
}

std::vector<int> Control::remaining() const {
    std::vector<int> ranks;
    for (int rank = 0; rank < size_; ++rank) {
        if (!ballot_.has_left(rank)) ranks.push_back(rank);
    }
    return ranks;
}

void Control::release() {
    if (size_ > 1) retire(comm_, mailbox_, remaining());
    mailbox_.reset();  // only now: `give_up` needs them if that fails
    comm_.reset();
}

}  // namespace lusolve
