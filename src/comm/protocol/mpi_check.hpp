#pragma once

#include <array>
#include <numeric>
#include <vector>

#include <mpi.h>

#include "grid/error.hpp"

namespace lusolve {

inline void check_mpi(int code) {
    if (code == MPI_SUCCESS) return;
    std::array<char, MPI_MAX_ERROR_STRING> text{};
    int length = 0;
    MPI_Error_string(code, text.data(), &length);
    throw failure(Status::rank_lost, "MPI failed: {}", text.data());
}

/// Tests a request, which becomes null once it is complete.
inline bool is_complete(MPI_Request& request, MPI_Status* status = MPI_STATUS_IGNORE) {
    int complete = 0;
    check_mpi(MPI_Test(&request, &complete, status));
    return complete != 0;
}

inline int byte_count(const MPI_Status& status) {
    int count = 0;
    check_mpi(MPI_Get_count(&status, MPI_BYTE, &count));
    return count;
}

/// In these three, MPI_COMM_NULL stands for a process that is alone, and makes no call of MPI.
inline int rank_in(MPI_Comm comm) {
    int rank = 0;
    if (comm != MPI_COMM_NULL) check_mpi(MPI_Comm_rank(comm, &rank));
    return rank;
}

inline int ranks_in(MPI_Comm comm) {
    int size = 1;
    if (comm != MPI_COMM_NULL) check_mpi(MPI_Comm_size(comm, &size));
    return size;
}

/// As `Roster::in_world` has them. Those of processes from another launch are negative.
inline std::vector<int> world_ranks_of(MPI_Comm comm) {
    int relation = MPI_IDENT;
    if (comm != MPI_COMM_NULL) check_mpi(MPI_Comm_compare(comm, MPI_COMM_WORLD, &relation));
    if (relation == MPI_IDENT || relation == MPI_CONGRUENT) return {};

    std::vector<int> own(ranks_in(comm));
    std::iota(own.begin(), own.end(), 0);
    std::vector<int> in_world(own.size());
    MPI_Group group = MPI_GROUP_NULL;
    MPI_Group world = MPI_GROUP_NULL;
    check_mpi(MPI_Comm_group(comm, &group));
    check_mpi(MPI_Comm_group(MPI_COMM_WORLD, &world));
    check_mpi(MPI_Group_translate_ranks(group, ranks_in(comm), own.data(), world, in_world.data()));
    MPI_Group_free(&group);
    MPI_Group_free(&world);
    return in_world;
}

/// The kinds of message on a team's private communicator.
constexpr int control_tag = 1;
constexpr int data_tag = 2;
constexpr int finalize_tag = 3;

}  // namespace lusolve
