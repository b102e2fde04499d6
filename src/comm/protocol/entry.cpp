#include "comm/protocol/entry.hpp"

#include <numeric>
#include <string_view>
#include <vector>

#include "comm/protocol/last_resort.hpp"
#include "comm/protocol/liveness.hpp"
#include "comm/protocol/mpi_check.hpp"
#include "comm/protocol/pacing.hpp"
#include "comm/protocol/roster.hpp"

namespace lusolve {
namespace {

/// The roll is called on the caller's communicator, where lusolve must receive nothing. So an
/// answer is only probed for, and known by its tag and its length.
constexpr std::string_view answer = "lusolve: this rank is present";
constexpr double roll_call_seconds = 3;

int roll_tag() {
    int* largest = nullptr;
    int found = 0;
    check_mpi(MPI_Comm_get_attr(MPI_COMM_WORLD, MPI_TAG_UB, static_cast<void*>(&largest), &found));
    return *largest - 7;
}

bool has_answered(MPI_Comm comm, int rank) {
    int found = 0;
    MPI_Status status;
    check_mpi(MPI_Iprobe(rank, roll_tag(), comm, &found, &status));
    return found != 0 && byte_count(status) == std::ssize(answer);
}

[[noreturn]] void call_the_roll(MPI_Comm comm, const TeamOptions& options) {
    std::vector<int> absent(ranks_in(comm));
    std::iota(absent.begin(), absent.end(), 0);
    std::erase(absent, rank_in(comm));
    for (const int rank : absent) {
        MPI_Request request = MPI_REQUEST_NULL;
        MPI_Isend(answer.data(), answer.size(), MPI_BYTE, rank, roll_tag(), comm, &request);
        MPI_Request_free(&request);
    }
    Pacer pacer;
    for (const Stopwatch called; called.seconds() < roll_call_seconds; pacer.pause()) {
        std::erase_if(absent, [&](int rank) { return has_answered(comm, rank); });
    }
    const Error diagnosis =
        failure(Status::rank_lost,
                "{} did not join within {} s; every rank of the communicator must call "
                "lusolve, or the timeout must be longer",
                absent.empty() ? "a rank" : Roster{.in_world = world_ranks_of(comm)}.names(absent),
                options.timeout);
    abort_job(comm, options, diagnosis, lowest_other_than(absent));
}

}  // namespace

MPI_Comm duplicate_or_abort(MPI_Comm comm, const TeamOptions& options) {
    MPI_Comm copy = MPI_COMM_NULL;
    MPI_Request request = MPI_REQUEST_NULL;
    check_mpi(MPI_Comm_idup(comm, &copy, &request));

    Liveness watch(1, options.timeout);
    Stopwatch clock;
    bool warned = false;
    for (Pacer pacer; !is_complete(request); pacer.pause()) {
        watch.elapse(clock.lap());
        if (!watch.silent({0}).empty() || has_answered(comm, MPI_ANY_SOURCE)) {
            call_the_roll(comm, options);
        }
        if (!warned && watch.now() > 30 && rank_in(comm) == 0) {
            warn(options, "still waiting for all ranks to call lusolve");
            warned = true;
        }
    }
    check_mpi(MPI_Comm_set_errhandler(copy, MPI_ERRORS_RETURN));
    return copy;
}

}  // namespace lusolve
