#pragma once

/// What passes between this process and mpirun or srun, outside MPI.
namespace lusolve::cli {

/// Sets what Open MPI reads as it starts, unless the user has. Comes before any thread of ours.
void prepare_mpi_environment();

/// This process's rank, before MPI can tell. 0 without a launcher.
int launcher_rank();

/// Whether what goes to stderr ends up on a terminal, directly or by way of mpirun.
bool stderr_reaches_a_terminal();

}  // namespace lusolve::cli
