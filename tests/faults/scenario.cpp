// One solve on four ranks, with faults that may end the process. scenarios.py launches it.
//
//   fault_scenario FOLDER TIMEOUT ["KIND SITE RANK POINT SECONDS"]...
#include <algorithm>
#include <cstdio>
#include <cstdlib>
#include <span>

#include "faults/job.hpp"
#include "support/world.hpp"

namespace lusolve::testing {
namespace {

/// One line for the driver: the event, this rank, the time and the details.
void tell(std::string_view event, int rank, std::string_view details = "") {
    fmt::print("{} {} {:.3f} {}\n", event, rank, host_clock(), details);
    static_cast<void>(std::fflush(stdout));
}

/// MPI_Finalize deletes the oldest attribute last, and so this one after the library's.
void tell_when_past_the_barrier() {
    const auto on_delete = [](MPI_Comm, int, void*, void*) {
        tell("finalizing", world_rank());
        return MPI_SUCCESS;
    };
    int key = MPI_KEYVAL_INVALID;
    MPI_Comm_create_keyval(MPI_COMM_NULL_COPY_FN, on_delete, &key, nullptr);
    MPI_Comm_set_attr(MPI_COMM_SELF, key, nullptr);
}

void play(const Job& job, double timeout, const Faults& faults) {
    const int rank = world_rank();
    if (rank == 0) job.write_inputs();
    Injector injector;
    injector.before_strike = [rank] { tell("struck", rank); };
    TeamOptions options{.timeout = timeout};
    sleepy_barrier();
    Team(MPI_COMM_WORLD, options).close();  // nothing can hold back a rank that never had a team
    injector.arm(faults);
    if (std::ranges::count(faults, Site::report, &Fault::site) > 0) {
        options.before_abort = [&](const Error& diagnosis) {
            fmt::print(stderr, "lusolve: {}\n", diagnosis.what());
            injector.pass(Site::report);
        };
    }
    try {
        job.run_from_scratch(options, injector);
        tell("ended", rank, "ok");
    } catch (const Error& error) {
        tell("ended", rank, fmt::format("{}: {}", lusolve::name_of(error.status()), error.what()));
    } catch (const Leaving&) {
        tell("left", rank);
    }
    for (const Site site : sites) {
        tell("points", rank, fmt::format("{} {}", name_of(site), injector.passed(site)));
    }
}

}  // namespace
}  // namespace lusolve::testing

int main(int argc, char** argv) try {
    using namespace lusolve::testing;
    const std::vector<std::string> arguments(argv + 1, argv + argc);
    const Job job{arguments.at(0)};
    const double timeout = std::stod(arguments.at(1));
    Faults faults;
    for (const std::string& text : std::span(arguments).subspan(2)) {
        faults.push_back(Fault::parse(text));
    }

    const char* threads = std::getenv("LUSOLVE_TEST_THREADS");
    const bool single = threads != nullptr && std::string_view(threads) == "single";
    int provided = 0;
    MPI_Init_thread(&argc, &argv, single ? MPI_THREAD_SINGLE : MPI_THREAD_FUNNELED, &provided);
    tell_when_past_the_barrier();
    set_up_world();
    play(job, timeout, faults);
    int finalized = 0;
    MPI_Finalized(&finalized);
    if (finalized == 0) MPI_Finalize();
    return 0;
} catch (const std::exception& error) {
    static_cast<void>(std::fprintf(stderr, "%s\n", error.what()));
    return 1;
}
