#include "cli/program.hpp"

#include <cstdio>

#include "cli/invocation.hpp"
#include "cli/launcher.hpp"
#include "cli/session.hpp"
#include "cli/signals.hpp"

namespace lusolve::cli {

int run_program(std::span<const Subcommand> subcommands, int argc, char** argv) noexcept try {
    prepare_mpi_environment();
    catch_signals();
    Invocation invocation(subcommands, std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
    return static_cast<int>(Session(invocation).run());
} catch (const std::exception& error) {
    // With no team to tell, leaving is the message: the launcher ends the other ranks.
    static_cast<void>(std::fprintf(stderr, "lusolve: error: %s\n", error.what()));
    return static_cast<int>(Status::resource);
}

}  // namespace lusolve::cli
