#pragma once

#include <array>
#include <atomic>
#include <cstdint>
#include <functional>
#include <string>
#include <string_view>
#include <vector>

#include "device/queue.hpp"
#include "grid/error.hpp"

namespace lusolve::testing {

/// Where a fault can strike. A rank numbers the points of each site as it passes them.
enum class Site : std::uint8_t {
    transfer,    ///< An exchange or a broadcast of the channel.
    kernel,      ///< The launch of a kernel.
    allocation,  ///< Of device or staging memory.
    setup,       ///< Making the device or the channel; connecting, which begins every call.
    message,     ///< An MPI send: data, or one rank's copy of a vote.
    gap,         ///< The caller's own code, between calls.
    abort,       ///< Aborting the channel, after another fault.
    report,      ///< The caller has printed the diagnosis, and MPI_Abort is next.
};

inline constexpr std::array sites{Site::transfer, Site::kernel, Site::allocation, Site::setup,
                                  Site::message,  Site::gap,    Site::abort,      Site::report};

std::string_view name_of(Site site);

enum class Kind : std::uint8_t {
    error,       ///< An Error is thrown; an MPI send returns one.
    late_error,  ///< The channel's shows in `Channel::check`, a host kernel's when it runs.
    bad_alloc,   ///< Host memory runs out.
    foreign,     ///< Something is thrown that is not a std::exception.
    no_memory,   ///< `Device::allocate` returns null.
    signal,      ///< The signal flag is set.
    delay,       ///< The rank sleeps: in a host kernel, while it runs.
    stall,       ///< A transfer becomes a receive from the rank itself. Not for NCCL.
    deadlock,    ///< A transfer becomes a receive from the next rank of the process row.
    leave,       ///< `Leaving` is thrown.
    finalize,    ///< MPI_Finalize is called, and `Leaving` thrown.
    stop,        ///< SIGSTOP.
    late_stop,   ///< SIGSTOP, some seconds later.
    kill,        ///< SIGKILL.
};

/// Unwinds the caller's code, and with it the engine and the team.
struct Leaving {};

struct Fault {
    Kind kind;
    Site site;
    int rank;
    Index point;
    double seconds = 2e-3;  ///< Of a delay, or until a late stop.

    /// "KIND SITE RANK POINT SECONDS", and back.
    std::string text() const;
    static Fault parse(const std::string& text);
};

using Faults = std::vector<Fault>;

/// What the faults `error` and `late_error` throw.
Error injected_error(Site site);

/// Counts this rank's points, and makes faults strike at them.
class Injector {
public:
    Injector() = default;
    Injector(const Injector&) = delete;
    Injector& operator=(const Injector&) = delete;
    ~Injector();

    /// Between calls. Starts counting again, and takes this rank's share of `faults`. The injector
    /// that was armed last is the one that sees MPI's sends.
    void arm(const Faults& faults);

    /// Passes a point. Returns the fault there, if it is one that the caller must carry out.
    const Fault* pass(Site site, Queue* queue = nullptr);

    /// Points since `arm`.
    Index passed(Site site) const { return passed_.at(static_cast<std::size_t>(site)); }

    std::function<void()> before_strike = [] {};  ///< Any thread may call it.
    std::atomic<int> signal = 0;                  ///< For `TeamOptions`.
    std::atomic<Index> allocations = 0;           ///< That have not been given back.

private:
    bool strike(const Fault& fault, Queue* queue);

    Faults faults_;
    std::array<std::atomic<Index>, sites.size()> passed_{};
};

void sleep_for(double seconds);

/// Seconds on a clock that all processes of a host share.
double host_clock();

}  // namespace lusolve::testing
