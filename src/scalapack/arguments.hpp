#pragma once

#include <optional>
#include <vector>

#include "scalapack/call.hpp"

/// ScaLAPACK's rules for arguments, as far as one rank can apply them. An objection is an INFO:
/// -i for argument i, -(100 i + j) for entry j of it, or 0 for none.
namespace lusolve::scalapack {

/// For a rank that is not in the grid of A's context.
int outsiders_objection(const Call& call);

int local_objection(const Call& call, const Grid& grid);

/// An argument that all ranks must give alike.
struct GlobalArgument {
    int value;
    int objection;  ///< If they do not.
};

constexpr std::size_t most_global_arguments = 25;

/// Their number depends only on the routine.
std::vector<GlobalArgument> global_arguments(const Call& call);

/// What P?GETRI asks of this rank. Nothing if A's arguments make no sense.
std::optional<Workspace> needed_workspace(const Submatrix& A, const Grid& grid);

}  // namespace lusolve::scalapack
