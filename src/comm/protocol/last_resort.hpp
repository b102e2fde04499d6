#pragma once

#include <vector>

#include <mpi.h>

#include "comm/protocol/team_options.hpp"

namespace lusolve {

/// Ends the job with code 6. Rank `reporter` gives the diagnosis and aborts; any other does so
/// only if it is still alive some seconds later, so that the diagnosis appears once.
[[noreturn]] void abort_job(MPI_Comm comm, const TeamOptions& options, const Error& diagnosis,
                            int reporter) noexcept;

/// The lowest rank that is not in `lost`, which is sorted.
int lowest_other_than(const std::vector<int>& lost);

}  // namespace lusolve
