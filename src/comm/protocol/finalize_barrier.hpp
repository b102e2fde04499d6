#pragma once

#include <mutex>
#include <vector>

#include "comm/protocol/shared_comm.hpp"

namespace lusolve {

/// Holds this process at the start of MPI_Finalize until all that it has ever shared a team with
/// are there too. Till then one of them may end the job, and Open MPI 4.1's launcher can hang or
/// crash if that happens while a rank is in the fence that comes next.
class FinalizeBarrier {
public:
    /// Each team asks for it before it sets an attribute of MPI_COMM_SELF, and so leaves first.
    static FinalizeBarrier& of_this_process();

    /// Whether it should wait for ranks of `comm` that it would not yet.
    bool needs(MPI_Comm comm);

    /// Alike on all ranks of `comm`, which is then never freed.
    void include(SharedComm comm);

    /// Makes it wait as long as a team with this timeout may take to end the job. After that it
    /// lets go, and ends nothing: a rank that is still away may be doing work of its own.
    void outlast(double timeout);

private:
    FinalizeBarrier();
    void wait();

    std::mutex mutex_;
    std::vector<SharedComm> comms_;
    double seconds_ = 0;
};

}  // namespace lusolve
