#pragma once

#include <optional>
#include <string>

#include <fmt/format.h>

#include "comm/protocol/mpi_quirks.hpp"

/// What passes between this process and mpirun or srun, outside MPI.
namespace lusolve::cli {

/// What to say if the launcher started several processes, and MPI left this one alone: it does so
/// when it does not speak the launcher's protocol.
inline std::optional<std::string> split_job(const Environment& environment, int ranks) {
    const std::optional<Launch> launch = find_launch(environment);
    if (ranks > 1 || !launch || launch->processes <= 1) return std::nullopt;
    return fmt::format(
        "the launcher started {} processes, but MPI made each a job of one rank, so all would do "
        "the same work and write the same files; use {}, or unset {} if they are meant to be "
        "separate",
        launch->processes,
        launch->is_srun ? fmt::format("srun --mpi={}", srun_plugin())
                        : "the mpirun of the MPI that lusolve was built with",
        launch->variable);
}

/// This process's rank, before MPI can tell. 0 without a launcher.
int launcher_rank();

/// Whether what goes to stderr ends up on a terminal, directly or by way of mpirun.
bool stderr_reaches_a_terminal();

}  // namespace lusolve::cli
