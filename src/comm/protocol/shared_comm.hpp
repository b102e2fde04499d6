#pragma once

#include <memory>

#include <mpi.h>

namespace lusolve {

/// A communicator that its last owner frees, which must be before MPI has ended.
using SharedComm = std::shared_ptr<const MPI_Comm>;

inline SharedComm own(MPI_Comm comm) {
    const auto release = [](MPI_Comm* owned) {
        MPI_Comm_free(owned);
        delete owned;
    };
    return {new MPI_Comm(comm), release};
}

}  // namespace lusolve
