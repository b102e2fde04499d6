#include "cli/launcher.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

// NOLINTBEGIN(concurrency-mt-unsafe): all of this runs before MPI or lusolve starts a thread
namespace lusolve::cli {

void prepare_mpi_environment() {
    // Otherwise an abort while some rank is in MPI_Finalize can hang or crash mpirun.
    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    // A plain `lusolve` spawns nothing, so it needs no daemon beside it.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
}

int launcher_rank() {
    int rank = 0;
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
        if (const char* text = std::getenv(name)) {
            std::from_chars(text, text + std::strlen(text), rank);
            break;
        }
    }
    return rank;
}

bool stderr_reaches_a_terminal() {
    namespace fs = std::filesystem;
    if (isatty(STDERR_FILENO) != 0) return true;

    // mpirun copies the pipes of its children to its own stderr.
    std::error_code unknown;
    const bool under_mpirun = std::getenv("OMPI_COMM_WORLD_RANK") != nullptr;
    if (!under_mpirun || !fs::is_fifo("/proc/self/fd/2", unknown)) return false;
    const std::string device = fs::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown);
    return device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
}

}  // namespace lusolve::cli
// NOLINTEND(concurrency-mt-unsafe)
