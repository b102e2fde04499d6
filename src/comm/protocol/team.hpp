#pragma once

#include <atomic>
#include <exception>
#include <functional>
#include <future>
#include <memory>
#include <optional>
#include <thread>
#include <type_traits>
#include <vector>

#include <mpi.h>

#include "comm/protocol/control.hpp"
#include "comm/protocol/signature.hpp"
#include "comm/protocol/transport.hpp"
#include "comm/protocol/worker.hpp"

namespace lusolve {

/// The ranks of a communicator, making calls that end on all of them with the same outcome.
///
/// A call is a round of votes, a body, and another round. The body runs on a thread of its own,
/// while the calling thread does all that needs MPI: so a body that computes, reads or sticks in
/// a driver is never mistaken for a dead rank. At MPI_THREAD_SINGLE, and on a rank that is alone,
/// the body runs on the calling thread, which then polls only where the body waits.
/// docs/failures.md has the protocol.
class Team {
public:
    /// What a failed call must clean up beyond the team's own transfers.
    class Resources {
    public:
        /// Transfers that bypass the team. Called while the body runs.
        virtual Traffic traffic() const = 0;

        /// Breaks those transfers off, on all ranks at once. Called while the body may still run.
        virtual void sever() = 0;

        /// Lets go of what the failed body left queued.
        virtual void clear() = 0;

    protected:
        ~Resources() = default;
    };

    /// Collective. With MPI_COMM_NULL the process is alone, and MPI need not be running.
    explicit Team(MPI_Comm comm, TeamOptions options = {});
    Team(const Team&) = delete;
    Team& operator=(const Team&) = delete;

    /// Says goodbye, as MPI_Finalize does for a team that outlives it. Waits 2 s at most.
    ~Team();

    /// Collective. Says goodbye, and ends the job if some rank does not within the timeout.
    void close() { leave(true); }

    /// Says goodbye now, as the destructor would. Later calls throw `invalid_input`.
    void depart() { leave(false); }

    int rank() const { return control_.rank(); }
    int size() const { return control_.size(); }
    double timeout() const { return control_.options().timeout; }
    const Roster& roster() const { return control_.roster(); }

    /// Between calls, and alike on all ranks.
    void set_timeout(double timeout) { control_.set_timeout(timeout); }

    /// Null detaches. Not during a call.
    void attach(Resources* resources) { resources_ = resources; }
    Resources* resources() const { return resources_; }
    bool has_resources() const { return resources_ != nullptr; }

    /// Collective. Runs `body` if all ranks give the same signature. Either it returns the body's
    /// result on every rank, or it throws the same Error on every rank. Inside a body it just
    /// runs `body`.
    template <class Body>
    auto call(const Signature& signature, Body&& body) {
        if constexpr (std::is_void_v<std::invoke_result_t<Body>>) {
            run(signature, std::ref(body));
        } else {
            std::optional<std::invoke_result_t<Body>> result;
            run(signature, [&] { result.emplace(body()); });
            return std::move(result).value();
        }
    }

    /// Collective. `call` for a step that cannot be undone: a signal stops it before it begins, or
    /// not at all.
    void call_irrevocably(const Signature& signature, const std::function<void()>& body);

    /// Collective. `call` for a step that completes another: a signal waits for a later call.
    void call_despite_signals(const Signature& signature, const std::function<void()>& body);

    /// Collective. A call in which rank 0 alone runs `body`, to wait for the outside world. However
    /// long that takes, the others doze and say nothing, yet heed signals and notice silence.
    void rest(const Signature& signature, const std::function<void()>& body);

    /// Collective. Takes the place of whatever call the others make, which fails with `error`.
    [[noreturn]] void refuse(const Error& error);

    // The rest is for bodies.

    enum class Attempt : std::uint8_t {
        done,
        worked,   ///< Not done, but worth another try at once.
        nothing,  ///< Not done; it depends on something else.
    };

    /// The one way to wait: repeats `attempt` until it is done, or the call has failed.
    void wait(const std::function<Attempt()>& attempt);

    /// The same, for what depends on others alone.
    void wait_until(const std::function<bool()>& holds) {
        wait([&] { return holds() ? Attempt::done : Attempt::nothing; });
    }

    /// Unwinds the body if the call has failed. Long loops that never wait call it now and then.
    void checkpoint();

    /// Runs the caller's own code, which may need its thread's stack and thread-local data, and
    /// throws what that throws. The rank answers nobody meanwhile, except at a `checkpoint` in it.
    void on_calling_thread(const std::function<void()>& work);

    /// Gives this rank's warning to `TeamOptions::warn`.
    void warn(const std::string& text) {
        on_calling_thread([&] { lusolve::warn(control_.options(), text); });
    }

    /// Comes before each use of the data channel, which a failure must then sever.
    void claim_channel();

    /// Starts a transfer of host memory between ranks. That memory must be in `storage`, or
    /// otherwise last until `Resources::clear`.
    std::shared_ptr<const Transport::Ticket> post(Transfer transfer,
                                                  std::shared_ptr<void> storage = nullptr);

private:
    enum class Manner : std::uint8_t { usual, despite_signals, resting };

    void meet();
    void require_presence(std::string_view call) const;
    void run(const Signature& signature, const std::function<void()>& body,
             Manner manner = Manner::usual);
    void run_body(const std::function<void()>& body);
    void start_body(const std::function<void()>& body);
    void vote(Note note);
    void fail(const Error& error);
    std::vector<Note> await_round();
    void recover(const Error& cause, const std::vector<Note>& votes);
    void finish(const Error& cause, double deadline, const char* step,
                const std::function<bool()>& done);
    void leave(bool patiently) noexcept;

    void poll() noexcept;
    void poll_until(const std::function<bool()>& done);
    void run_errand();
    void look_for_trouble();
    std::vector<int> awaited();

    enum class Phase : std::uint8_t { outside, voting, working, recovering, leaving, gone };

    Control control_;
    Transport transport_;
    Resources* resources_ = nullptr;
    bool uses_mpi_;
    bool threaded_ = false;
    const std::atomic<int>* signal_ = nullptr;  ///< The flag that stops this call, if any.
    bool resting_ = false;
    int finalize_key_ = MPI_KEYVAL_INVALID;
    Phase phase_ = Phase::outside;
    Index calls_ = 0;
    Pacer pacer_;

    // Shared with the body's thread.
    std::thread::id calling_thread_;
    std::atomic<std::packaged_task<void()>*> errand_ = nullptr;  ///< For the calling thread.
    std::atomic<bool> in_body_ = false;
    std::atomic<bool> stopping_ = false;
    std::atomic<bool> used_channel_ = false;
    std::atomic<bool> body_is_idle_ = false;
    std::exception_ptr body_error_;  ///< The body's own until `in_body_` is false.

    Worker worker_;  // last, so that it is joined first
};

}  // namespace lusolve
