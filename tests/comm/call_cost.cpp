// Measures the fixed cost of a collective call: `mpirun -np N call_cost`.
#include <algorithm>
#include <vector>

#include "comm/protocol/team.hpp"

namespace {

using namespace lusolve;

/// The median, in microseconds, of empty calls that are `pause` apart.
double median_cost(Team& team, int calls, std::chrono::microseconds pause) {
    std::vector<double> seconds;
    for (int call = 0; call < calls; ++call) {
        std::this_thread::sleep_for(pause);
        MPI_Barrier(MPI_COMM_WORLD);
        const Stopwatch spent;
        team.call(Signature("an empty call"), [] {});
        seconds.push_back(spent.seconds());
    }
    std::ranges::sort(seconds);
    return seconds[seconds.size() / 2] * 1e6;
}

}  // namespace

int main(int argc, char** argv) {
    int provided = 0;
    MPI_Init_thread(&argc, &argv, MPI_THREAD_FUNNELED, &provided);
    Team team(MPI_COMM_WORLD);
    const double busy = median_cost(team, 2000, {});
    const double rested = median_cost(team, 200, std::chrono::milliseconds(5));
    if (team.rank() == 0) {
        fmt::print("{} ranks: {:.1f} us back to back, {:.1f} us after 5 ms of rest\n", team.size(),
                   busy, rested);
    }
    MPI_Finalize();
}
