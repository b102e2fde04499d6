#include "comm/protocol/finalize_barrier.hpp"

#include <algorithm>
#include <cmath>

#include "comm/protocol/mpi_check.hpp"
#include "comm/protocol/mpi_quirks.hpp"
#include "comm/protocol/pacing.hpp"

namespace lusolve {
namespace {

/// The most that ending a job takes, once the timeout has passed.
constexpr double abort_seconds = 10;

bool has_all_ranks_of(MPI_Comm whole, MPI_Comm part) {
    MPI_Group of_whole = MPI_GROUP_NULL;
    MPI_Group of_part = MPI_GROUP_NULL;
    MPI_Group of_both = MPI_GROUP_NULL;
    int count = 0;
    check_mpi(MPI_Comm_group(whole, &of_whole));
    check_mpi(MPI_Comm_group(part, &of_part));
    check_mpi(MPI_Group_intersection(of_part, of_whole, &of_both));
    check_mpi(MPI_Group_size(of_both, &count));
    for (MPI_Group* group : {&of_whole, &of_part, &of_both}) MPI_Group_free(group);
    return count == ranks_in(part);
}

/// Tells all ranks, this one too, and returns their number.
int announce_arrival(MPI_Comm comm) {
    int ranks = 0;
    MPI_Comm_size(comm, &ranks);
    for (int rank = 0; rank < ranks; ++rank) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (MPI_Isend(nullptr, 0, MPI_BYTE, rank, finalize_tag, comm, &request) == MPI_SUCCESS) {
            MPI_Request_free(&request);
        }
    }
    return ranks;
}

bool take_arrival(MPI_Comm comm) {
    int found = 0;
    MPI_Message message = MPI_MESSAGE_NULL;
    MPI_Improbe(MPI_ANY_SOURCE, finalize_tag, comm, &found, &message, MPI_STATUS_IGNORE);
    if (found != 0) MPI_Mrecv(nullptr, 0, MPI_BYTE, &message, MPI_STATUS_IGNORE);
    return found != 0;
}

}  // namespace

FinalizeBarrier& FinalizeBarrier::of_this_process() {
    static auto* const one = new FinalizeBarrier;  // never destroyed: exit may call MPI_Finalize
    return *one;
}

FinalizeBarrier::FinalizeBarrier() {
    // MPI_Finalize begins by deleting the attributes of MPI_COMM_SELF, the oldest last.
    const auto on_delete = [](MPI_Comm, int, void* self, void*) {
        static_cast<FinalizeBarrier*>(self)->wait();
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    check_mpi(MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr));
    check_mpi(MPI_Comm_set_attr(MPI_COMM_SELF, key, this));
    MPI_Comm_free_keyval(&key);
}

bool FinalizeBarrier::needs(MPI_Comm comm) {
    // Without a fence there is nothing to guard, and a rank may exit before a message comes.
    if (ranks_in(comm) == 1 || finalize_has_no_fence()) return false;
    const std::scoped_lock lock(mutex_);
    return std::ranges::none_of(
        comms_, [&](const SharedComm& included) { return has_all_ranks_of(*included, comm); });
}

void FinalizeBarrier::include(SharedComm comm) {
    const std::scoped_lock lock(mutex_);
    comms_.push_back(std::move(comm));
}

void FinalizeBarrier::outlast(double timeout) {
    // The others may come to their call a timeout late, and then wait as long for a silent rank.
    const std::scoped_lock lock(mutex_);
    seconds_ = std::max(seconds_, timeout > 0 ? 2 * timeout + abort_seconds : HUGE_VAL);
}

void FinalizeBarrier::wait() {
    const std::scoped_lock lock(mutex_);
    Index awaited = 0;
    for (const SharedComm& comm : comms_) awaited += announce_arrival(*comm);
    Pacer pacer;
    for (const Stopwatch waited; awaited > 0 && waited.seconds() < seconds_; pacer.pause()) {
        for (const SharedComm& comm : comms_) {
            while (take_arrival(*comm)) --awaited;
        }
    }
}

}  // namespace lusolve
