#include "comm/protocol/last_resort.hpp"

#include <cstdio>
#include <cstdlib>

#include "comm/protocol/pacing.hpp"

namespace lusolve {
namespace {

/// Of the empty message that says "I give the diagnosis". It may travel on the caller's
/// communicator, so it is only probed for.
constexpr int claim_tag = 32749;

/// Probing also keeps this rank's last messages moving.
bool is_claimed(MPI_Comm comm) {
    int found = 0;
    MPI_Iprobe(MPI_ANY_SOURCE, claim_tag, comm, &found, MPI_STATUS_IGNORE);
    return found != 0;
}

void claim(MPI_Comm comm, int rank) {
    int size = 0;
    MPI_Comm_size(comm, &size);
    for (int peer = 0; peer < size; ++peer) {
        MPI_Request request = MPI_REQUEST_NULL;
        if (peer != rank &&
            MPI_Isend(nullptr, 0, MPI_BYTE, peer, claim_tag, comm, &request) == MPI_SUCCESS) {
            MPI_Request_free(&request);
        }
    }
}

/// Gives the reporter, and then the lower ranks, time to end the job.
void await_turn(MPI_Comm comm, int rank, int reporter) {
    const double grace = 4 + 0.25 * std::min(rank, 8);
    Pacer pacer;
    for (const Stopwatch waited; !is_claimed(comm); pacer.pause()) {
        if (rank == reporter || waited.seconds() > grace) return;
    }
    for (const Stopwatch waited; waited.seconds() < grace; pacer.pause()) is_claimed(comm);
}

}  // namespace

void abort_job(MPI_Comm comm, const TeamOptions& options, const Error& diagnosis,
               int reporter) noexcept {
    if (comm != MPI_COMM_NULL) {
        int rank = 0;
        MPI_Comm_rank(comm, &rank);
        await_turn(comm, rank, reporter);
        claim(comm, rank);
    }

    bool reported = false;
    try {
        if (options.before_abort) {
            options.before_abort(diagnosis);
            reported = true;
        }
    } catch (...) {
        reported = false;
    }
    if (!reported) static_cast<void>(std::fprintf(stderr, "lusolve: %s\n", diagnosis.what()));
    // MPICH's launcher drops what it has not yet read when an abort reaches it.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    // On any other communicator MPICH ends this rank alone, and its launcher loses the code.
    if (comm != MPI_COMM_NULL) MPI_Abort(MPI_COMM_WORLD, static_cast<int>(Status::rank_lost));
    std::_Exit(static_cast<int>(Status::rank_lost));
}

int lowest_other_than(const std::vector<int>& lost) {
    int rank = 0;
    for (const int gone : lost) rank += gone == rank ? 1 : 0;
    return rank;
}

}  // namespace lusolve
