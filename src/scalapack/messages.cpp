#include "scalapack/messages.hpp"

#include <algorithm>
#include <chrono>
#include <cstdio>
#include <cstdlib>
#include <thread>

#include <fmt/format.h>

namespace lusolve::scalapack {

/// A log that cannot be written is no reason to stop.
void say(const std::string& text) {
    static_cast<void>(std::fputs(("lusolve: " + text + '\n').c_str(), stderr));
}

void warn(const std::string& text) {
    say("warning: " + text);
}

void end_job(const Call& call, const Grid& grid, const Error& error) noexcept {
    // Ranks take turns, since the lowest may be the one that is gone.
    std::this_thread::sleep_for(std::chrono::seconds(std::clamp(grid.rank(), 0, 8)));
    say(fmt::format("error in {}: {}", call.name(), error.what()));
    // MPICH's launcher drops what it has not yet read when an abort reaches it.
    std::this_thread::sleep_for(std::chrono::milliseconds(300));
    MPI_Abort(MPI_COMM_WORLD, int(error.status()));
    std::_Exit(int(error.status()));
}

}  // namespace lusolve::scalapack
