#include "cli/launcher.hpp"

#include <filesystem>

#include <unistd.h>

namespace lusolve::cli {

int launcher_rank() {
    return launched_rank(own_environment).value_or(0);
}

bool stderr_reaches_a_terminal() {
    namespace fs = std::filesystem;
    if (isatty(STDERR_FILENO) != 0) return true;

    // mpirun copies the pipes of its children to its own stderr.
    std::error_code unknown;
    const std::optional<Launch> launch = find_launch(own_environment);
    if (!launch || launch->is_srun || !fs::is_fifo("/proc/self/fd/2", unknown)) return false;
    const std::string device = fs::read_symlink(fmt::format("/proc/{}/fd/2", getppid()), unknown);
    return device.starts_with("/dev/pts/") || device.starts_with("/dev/tty");
}

}  // namespace lusolve::cli
