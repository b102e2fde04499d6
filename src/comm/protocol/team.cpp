#include "comm/protocol/team.hpp"

#include <algorithm>
#include <array>
#include <csignal>

#include <sys/utsname.h>

#include "comm/protocol/finalize_barrier.hpp"
#include "comm/protocol/mpi_check.hpp"

namespace lusolve {
namespace {

/// Unwinds a body after its rank has voted. Not a std::exception, so that no body catches it.
struct Stopped {};

/// How long a destructor waits for the others' goodbyes.
constexpr double goodbye_seconds = 2;

/// How much longer than the timeout a recovery may take.
constexpr double recovery_seconds = 5;

/// The most by which a resting rank is late for the next call.
constexpr double resting_nap = 8e-3;

/// Whether `get` would not have to wait for another thread.
bool is_ready(const std::future<void>& task) {
    return task.wait_for(std::chrono::seconds(0)) != std::future_status::timeout;
}

std::string host_name() {
    std::array<char, MPI_MAX_PROCESSOR_NAME> name{};
    int length = 0;
    check_mpi(MPI_Get_processor_name(name.data(), &length));
    return name.data();
}

std::string signal_name(int number) {
    switch (number) {
        case SIGHUP: return "SIGHUP";
        case SIGINT: return "SIGINT";
        case SIGTERM: return "SIGTERM";
        case SIGUSR1: return "SIGUSR1";
        case SIGUSR2: return "SIGUSR2";
        default: return fmt::format("signal {}", number);
    }
}

/// Runs a step of the protocol. If even that fails, no agreement is possible.
template <class Step>
void or_give_up(Control& control, const Step& step) noexcept {
    try {
        step();
    } catch (...) {
        control.give_up(failure(Status::rank_lost, "{}: {}", control.roster().name(control.rank()),
                                to_error(std::current_exception()).what()),
                        control.rank());
    }
}

}  // namespace

Team::Team(MPI_Comm comm, TeamOptions options)
    : control_(comm, std::move(options)),
      transport_(control_.comm()),
      uses_mpi_(comm != MPI_COMM_NULL) {
    if (!uses_mpi_) {
        utsname system{};
        uname(&system);
        control_.set_hosts({system.nodename});
        return;
    }
    or_give_up(control_, [this] {
        int level = MPI_THREAD_SINGLE;
        check_mpi(MPI_Query_thread(&level));
        threaded_ = level >= MPI_THREAD_FUNNELED && size() > 1;
        meet();

        // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF.
        const auto on_delete = [](MPI_Comm, int, void* team, void*) {
            static_cast<Team*>(team)->leave(false);
            MPI_Comm_free_keyval(&static_cast<Team*>(team)->finalize_key_);
            return MPI_SUCCESS;
        };
        check_mpi(
            MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &finalize_key_, nullptr));
        check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, finalize_key_, this));
    });
}

/// The first round. The barrier is put to the vote, since threads may make teams in any order.
void Team::meet() {
    FinalizeBarrier& barrier = FinalizeBarrier::of_this_process();
    const Index need = barrier.needs(control_.comm()) ? 1 : 0;
    control_.begin_call("start-up");
    control_.vote({{.kind = Note::Kind::enter}, host_name()}, [=](int) { return need; });
    phase_ = Phase::voting;
    std::vector<std::string> hosts;
    Index needs = 0;
    for (const Note& note : await_round()) {
        hosts.push_back(note.text);
        needs += note.head.count;
    }
    control_.set_hosts(std::move(hosts));
    if (needs > 0) barrier.include(control_.shared_comm());
    phase_ = Phase::outside;
}

Team::~Team() {
    if (finalize_key_ != MPI_KEYVAL_INVALID) MPI_Comm_delete_attr(MPI_COMM_SELF, finalize_key_);
}

void Team::call_irrevocably(const Signature& signature, const std::function<void()>& body) {
    run(signature, [] {});
    call_despite_signals(signature, body);
}

void Team::call_despite_signals(const Signature& signature, const std::function<void()>& body) {
    run(signature, body, Manner::despite_signals);
}

void Team::rest(const Signature& signature, const std::function<void()>& body) {
    const auto on_first = [&] {
        if (rank() == 0) body();
    };
    run(signature, on_first, Manner::resting);
}

void Team::require_presence(std::string_view call) const {
    if (phase_ != Phase::gone) return;
    throw failure(Status::invalid_input, "{} was called after this rank had left", call);
}

void Team::refuse(const Error& error) {
    if (in_body_) throw error;
    require_presence("lusolve");
    std::optional<Error> outcome;
    or_give_up(control_, [&] {
        control_.begin_call("a refused call");
        phase_ = Phase::voting;
        control_.vote({{.kind = Note::Kind::failed, .status = error.status()}, error.what()},
                      [](int) { return 0; });
        outcome = verdict(await_round(), roster());
    });
    phase_ = Phase::outside;
    ++calls_;
    throw Error(outcome.value());
}

void Team::run(const Signature& signature, const std::function<void()>& body, Manner manner) {
    if (in_body_) return body();
    require_presence(signature.name());
    std::optional<Error> outcome;
    or_give_up(control_, [&] {
        control_.begin_call(signature.name());
        signal_ = manner == Manner::despite_signals ? nullptr : control_.options().signal;
        resting_ = manner == Manner::resting;
        stopping_ = used_channel_ = false;
        vote({{.kind = Note::Kind::enter}, signature.text()});
        outcome = verdict(await_round(), roster());
        if (outcome) return;

        run_body(body);
        const std::vector<Note> votes = await_round();
        outcome = verdict(votes, roster());
        if (outcome) recover(*outcome, votes);
    });
    body_error_ = nullptr;
    resting_ = false;
    phase_ = Phase::outside;
    ++calls_;
    if (outcome) throw Error(*outcome);
}

/// Returns once this rank has voted. After a failure the body may still be unwinding.
void Team::run_body(const std::function<void()>& body) {
    phase_ = Phase::working;
    poll();
    if (phase_ != Phase::working) return;

    start_body(body);
    // A rank that has voted is deaf to signals, so in a rest the others let rank 0 vote first.
    const auto may_vote = [this] {
        return !in_body_ && (!resting_ || rank() == 0 || control_.ballot().has_voted(0));
    };
    poll_until([&] { return may_vote() || phase_ != Phase::working; });
    if (phase_ != Phase::working) return;
    if (body_error_) return fail(to_error(body_error_));
    vote({{.kind = Note::Kind::done}});
}

void Team::start_body(const std::function<void()>& body) {
    const auto task = [this, &body] {
        try {
            body();
        } catch (...) {
            body_error_ = std::current_exception();
        }
        in_body_ = false;
        pacer_.wake();
    };
    calling_thread_ = std::this_thread::get_id();
    in_body_ = true;
    if (!threaded_) return task();
    try {
        worker_.start(task);
    } catch (...) {
        body_error_ = std::current_exception();
        in_body_ = false;
    }
}

void Team::vote(Note note) {
    if (note.head.kind == Note::Kind::failed || note.head.kind == Note::Kind::stopped) {
        stopping_ = true;  // first: `claim_channel` either sees this, or is seen below
        transport_.close();
    }
    note.head.used_channel = used_channel_;
    phase_ = Phase::voting;
    control_.vote(std::move(note), [this](int rank) { return transport_.sent_to(rank); });
}

void Team::fail(const Error& error) {
    vote({{.kind = Note::Kind::failed, .status = error.status()}, error.what()});
}

std::vector<Note> Team::await_round() {
    poll_until([this] { return control_.unsettled().empty(); });
    return control_.ballot().close_round();
}

/// Every rank has voted by now, so nobody mistakes what follows for a failure of its own.
void Team::recover(const Error& cause, const std::vector<Note>& votes) {
    phase_ = Phase::recovering;
    std::vector<Index> sent;
    sent.reserve(votes.size());
    for (const Note& note : votes) sent.push_back(note.head.count);
    transport_.close();
    transport_.drain(sent);

    // A stall has used the timeout up already.
    const double deadline =
        control_.now() + recovery_seconds + (cause.status() == Status::rank_lost ? 0 : timeout());
    const auto finish_aside = [&](const char* step, void (Resources::*work)()) {
        if (resources_ == nullptr) return;
        // If memory is too short for a thread, this one does the work, with no deadline.
        auto task = std::async(std::launch::async | std::launch::deferred, work, resources_);
        finish(cause, deadline, step, [&] { return is_ready(task); });
        task.get();
    };

    if (std::ranges::any_of(votes, [](const Note& note) { return note.head.used_channel; })) {
        finish_aside("abort the data channel", &Resources::sever);
    }
    finish(cause, deadline, "drain its messages",
           [this] { return transport_.undrained().empty(); });
    finish(cause, deadline, "stop its work", [this] { return !in_body_; });
    finish_aside("empty its queues", &Resources::clear);
    transport_.reopen();
}

/// Waits for a step of recovery, and ends the job if it is not done by the deadline.
void Team::finish(const Error& cause, double deadline, const char* step,
                  const std::function<bool()>& done) {
    poll_until([&] { return done() || (timeout() > 0 && control_.now() > deadline); });
    if (done()) return;
    control_.give_up(failure(Status::rank_lost, "{}; then {} could not {}", cause.what(),
                             roster().name(rank()), step),
                     cause.status() == Status::rank_lost ? 0 : rank());
}

void Team::leave(bool patiently) noexcept {
    if (phase_ == Phase::gone) return;
    or_give_up(control_, [&] {
        control_.begin_call("teardown");
        control_.vote({{.kind = Note::Kind::goodbye, .blocked = patiently}},
                      [this](int) { return calls_; });
        phase_ = patiently ? Phase::leaving : Phase::gone;
        if (patiently) poll_until([&] { return control_.remaining().empty(); });
        const Stopwatch waited;
        poll_until([&] { return control_.is_quiet() || waited.seconds() > goodbye_seconds; });
        control_.release();
        if (uses_mpi_) FinalizeBarrier::of_this_process().outlast(timeout());
    });
    phase_ = Phase::gone;
}

/// The polling loop: data, control, signals and deadlines.
void Team::poll() noexcept {
    or_give_up(control_, [this] {
        if (transport_.progress()) pacer_.reset();
        const Traffic own = transport_.traffic();
        const Traffic other = resources_ != nullptr ? resources_->traffic() : Traffic{};
        // MPI moves large messages only while it is called. An idle body has the core to spare.
        if (own.begun > own.finished && body_is_idle_) pacer_.reset();

        const Index begun = own.begun + other.begun;
        const Index finished = own.finished + other.finished;
        const bool blocked = phase_ == Phase::working ? begun > finished : !in_body_;
        if (control_.tend(begun + finished, blocked, awaited())) pacer_.reset();
        if (phase_ == Phase::working) look_for_trouble();
    });
}

void Team::poll_until(const std::function<bool()>& done) {
    const double longest_nap = resting_ ? resting_nap : Pacer::usual_nap;
    for (pacer_.reset(); !done(); pacer_.pause(longest_nap)) {
        run_errand();
        poll();
        if (done()) return;
    }
}

void Team::run_errand() {
    std::packaged_task<void()>* const waiting = errand_.exchange(nullptr);
    if (waiting == nullptr) return;
    std::packaged_task<void()> errand = std::move(*waiting);  // the body goes on before it returns
    errand();
}

/// The ranks that must keep talking. While this one works, even those that have voted cannot leave.
std::vector<int> Team::awaited() {
    switch (phase_) {
        case Phase::recovering: return transport_.undrained();
        case Phase::working:
        case Phase::leaving: return control_.remaining();
        case Phase::gone: return {};
        default: return control_.unsettled();
    }
}

void Team::look_for_trouble() {
    const int signal = signal_ != nullptr ? signal_->load() : 0;
    if (control_.ballot().anyone_failed()) {
        vote({{.kind = Note::Kind::stopped}});
    } else if (signal != 0) {
        fail(failure(Status::interrupted, "interrupted by {} during {}", signal_name(signal),
                     control_.call_name()));
    } else if (control_.stalled()) {
        fail(failure(Status::rank_lost,
                     "the data channel stalled in {}: all ranks are alive, but nothing has moved "
                     "for {} s; check the network",
                     control_.call_name(), timeout()));
    }
}

void Team::checkpoint() {
    if (std::this_thread::get_id() == calling_thread_) poll();
    if (stopping_) throw Stopped{};
}

void Team::on_calling_thread(const std::function<void()>& work) {
    std::packaged_task<void()> errand([&] {
        checkpoint();
        work();
    });
    std::future<void> done = errand.get_future();
    if (std::this_thread::get_id() == calling_thread_) {
        errand();
    } else {
        errand_ = &errand;
        pacer_.wake();
    }
    done.get();
}

void Team::wait(const std::function<Attempt()>& attempt) {
    Pacer own;
    Pacer& pacer = threaded_ ? own : pacer_;  // without a thread, what `poll` sees counts too
    for (pacer.reset();;) {
        body_is_idle_ = false;
        const Attempt result = attempt();
        checkpoint();  // also when done: a severed transfer completes, with garbage
        if (result == Attempt::done) return;
        if (result == Attempt::worked) {
            pacer.reset();
            continue;
        }
        body_is_idle_ = true;
        pacer.pause();
    }
}

void Team::claim_channel() {
    used_channel_ = true;
    checkpoint();
}

std::shared_ptr<const Transport::Ticket> Team::post(Transfer transfer,
                                                    std::shared_ptr<void> storage) {
    auto ticket = transport_.post(std::move(transfer), std::move(storage));
    pacer_.wake();
    return ticket;
}

}  // namespace lusolve
