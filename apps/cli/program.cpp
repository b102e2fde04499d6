#include "cli/program.hpp"

#include <cstdio>

#include <fcntl.h>
#include <unistd.h>

#include "cli/invocation.hpp"
#include "cli/launcher.hpp"
#include "cli/session.hpp"
#include "cli/signals.hpp"
#include "io/dataset.hpp"

namespace lusolve::cli {
namespace {

/// Or the next file that anyone opens would become that stream. Reading stdin and writing stdout
/// still fail, since they are opened the wrong way round.
void plug_closed_streams() {
    for (const int stream : {STDIN_FILENO, STDOUT_FILENO, STDERR_FILENO}) {
        if (::fcntl(stream, F_GETFD) >= 0) continue;
        ::open("/dev/null",
               stream == STDOUT_FILENO ? O_RDONLY : O_WRONLY);  // takes the lowest number
    }
}

}  // namespace

int run_program(std::span<const Subcommand> subcommands, int argc, char** argv) noexcept try {
    plug_closed_streams();
    prepare_mpi_environment();
    prepare_hdf5();
    catch_signals();
    Invocation invocation(subcommands, std::span(argv, argc).subspan(argc > 0 ? 1 : 0));
    return static_cast<int>(Session(invocation).run());
} catch (const std::exception& error) {
    // With no team to tell, leaving is the message: the launcher ends the other ranks.
    static_cast<void>(std::fprintf(stderr, "lusolve: error: %s\n", error.what()));
    return static_cast<int>(Status::resource);
}

}  // namespace lusolve::cli
