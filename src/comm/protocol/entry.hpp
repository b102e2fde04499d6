#pragma once

#include <mpi.h>

#include "comm/protocol/team_options.hpp"

namespace lusolve {

/// Collective. Duplicates the caller's communicator under the deadline. If ranks stay away, names
/// them and ends the job: a pending duplication cannot be withdrawn.
MPI_Comm duplicate_or_abort(MPI_Comm comm, const TeamOptions& options);

}  // namespace lusolve
