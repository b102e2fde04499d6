#pragma once

#include <optional>
#include <string>

#include "lusolve/context.hpp"
#include "scalapack/policy.hpp"
#include "scalapack/settings.hpp"

namespace lusolve::scalapack {

/// What lasts from call to call on one BLACS grid: contexts, but never a matrix or its factors.
class Session {
public:
    /// Collective the first time. The session is an attribute of the grid's communicator, and so
    /// ends with the grid: BLACS reuses context numbers.
    static Session& of(const Grid& grid);

    Session(const Session&) = delete;
    Session& operator=(const Session&) = delete;
    ~Session();

    const Settings& settings() const { return settings_; }
    Context& cpu() { return cpu_; }

    /// Collective. The context on the GPUs if the call should run there, or else null, and why.
    /// Throws if `backend` is `cuda` and they cannot be started.
    Context* gpus_for(const Call& call, BackendKind backend, std::string& why_not);

    /// Leaves all later calls to the CPU.
    void give_up_gpus(const std::string& why);

private:
    explicit Session(const Grid& grid);

    ContextOptions options_for(BackendKind backend) const;
    void start_gpus(BackendKind backend);

    Grid grid_;
    Settings settings_;
    Policy policy_;
    MPI_Comm reordered_ = MPI_COMM_NULL;  ///< Unless the grid's own goes row by row.
    Context cpu_;
    std::optional<Context> gpus_;
    std::optional<std::string> why_no_gpus_;
};

}  // namespace lusolve::scalapack
