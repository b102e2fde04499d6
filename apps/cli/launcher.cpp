#include "cli/launcher.hpp"

#include <charconv>
#include <cstdlib>
#include <cstring>
#include <filesystem>
#include <string>

#include <fmt/core.h>
#include <unistd.h>

#include "cli/launch.hpp"

// NOLINTBEGIN(concurrency-mt-unsafe): all of this runs before MPI or lusolve starts a thread
namespace lusolve::cli {
namespace {

/// Null unless a launcher tells it.
const char* rank_text() {
    for (const char* name : {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"}) {
        if (const char* text = std::getenv(name)) return text;
    }
    return nullptr;
}

}  // namespace

void prepare_mpi_environment() {
    // A watchdog may end the job from inside MPI_Finalize, whose fence can then hang mpirun.
    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    // A plain `lusolve` spawns nothing, so it needs no daemon beside it.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Nor a session folder. All such runs of a user would share one, which each removes as it ends,
    // even while another is making it.
    if (rank_text() == nullptr && !find_launch(own_environment)) {
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
}

int launcher_rank() {
    int rank = 0;
    if (const char* text = rank_text()) std::from_chars(text, text + std::strlen(text), rank);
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
