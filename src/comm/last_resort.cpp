#include "comm/last_resort.hpp"

#include <cstdio>
#include <cstdlib>

#include "comm/pacing.hpp"

namespace lusolve {

void abort_job(MPI_Comm comm, const TeamOptions& options, const Error& diagnosis,
               int reporter) noexcept {
    int rank = 0;
    MPI_Comm_rank(comm, &rank);
    const double grace = rank == reporter ? 0 : 4 + 0.25 * std::min(rank, 8);
    Pacer pacer;
    for (const Stopwatch waited; waited.seconds() < grace; pacer.pause()) {
        int found = 0;  // probing keeps this rank's last messages moving
        MPI_Iprobe(MPI_ANY_SOURCE, MPI_ANY_TAG, comm, &found, MPI_STATUS_IGNORE);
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
    MPI_Abort(comm, static_cast<int>(Status::rank_lost));
    std::_Exit(static_cast<int>(Status::rank_lost));
}

int lowest_other_than(const std::vector<int>& lost) {
    int rank = 0;
    for (const int gone : lost) rank += gone == rank ? 1 : 0;
    return rank;
}

}  // namespace lusolve
