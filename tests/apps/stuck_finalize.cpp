// Preloaded into the program: an MPI_Finalize that never returns, or that stops its process.

#include <csignal>
#include <cstdlib>

#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" int MPI_Finalize() {
    // NOLINTNEXTLINE(concurrency-mt-unsafe): no thread sets variables
    if (std::getenv("STOP_IN_FINALIZE") != nullptr) static_cast<void>(std::raise(SIGSTOP));
    while (true) pause();
}
