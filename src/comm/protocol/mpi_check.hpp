#pragma once

#include <array>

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

inline int rank_in(MPI_Comm comm) {
    int rank = 0;
    check_mpi(MPI_Comm_rank(comm, &rank));
    return rank;
}

inline int ranks_in(MPI_Comm comm) {
    int size = 0;
    check_mpi(MPI_Comm_size(comm, &size));
    return size;
}

/// The kinds of message on a team's private communicator.
constexpr int control_tag = 1;
constexpr int data_tag = 2;
constexpr int finalize_tag = 3;

}  // namespace lusolve
