#include <array>

#include "cli/program.hpp"
#include "commands/bench/bench_command.hpp"
#include "commands/factor/factor_command.hpp"
#include "commands/info/info_command.hpp"
#include "commands/invert/invert_command.hpp"
#include "commands/plan/plan_command.hpp"
#include "commands/plan/rates_command.hpp"
#include "commands/selftest/selftest_command.hpp"
#include "commands/serve/serve_command.hpp"
#include "commands/solve/solve_command.hpp"

int main(int argc, char** argv) {
    using namespace lusolve::cli;
    const std::array subcommands{
        Subcommand{"solve", "Solve A X = B by LU", make_solve},
        Subcommand{"factor", "Factor A, and save the factors for later solves", make_factor},
        Subcommand{"invert", "Compute the inverse of A", make_invert},
        Subcommand{"serve", "Run a list of jobs, and keep factors between them", make_serve},
        Subcommand{"bench", "Time the solver beside cuSOLVER or ScaLAPACK", make_bench},
        Subcommand{"plan", "Project the memory and the time of a factorization", make_plan},
        Subcommand{"rates", "Time this GPU's kernels, for plan", make_rates},
        Subcommand{"info", "Show the versions, and each rank's host, cores and GPU", make_info},
        Subcommand{"selftest", "Check the devices, the links and the way out of a failure",
                   make_selftest},
    };
    return run_program(subcommands, argc, argv);
}
