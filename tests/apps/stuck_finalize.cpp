// Preloaded into the program: an MPI_Finalize that never returns.

#include <unistd.h>

// NOLINTNEXTLINE(readability-identifier-naming): MPI's name
extern "C" int MPI_Finalize() {
    while (true) pause();
}
