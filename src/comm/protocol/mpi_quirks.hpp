#pragma once

#include <functional>
#include <optional>
#include <string_view>

/// All that depends on which MPI this is, or on which launcher started it. There are two families:
/// Open MPI, and MPICH with its offspring from Cray, Intel and MVAPICH.
namespace lusolve {

/// A variable's value, or null.
using Environment = std::function<const char*(const char*)>;

const char* own_environment(const char* name);

/// Nothing unless the variable is set, and all of it is a number.
std::optional<int> number_in(const Environment& environment, const char* name);

/// What the launcher says of this process: its rank in the job, and among the job's on its host.
std::optional<int> launched_rank(const Environment& environment);
std::optional<int> launched_rank_on_host(const Environment& environment);

struct Launch {
    bool is_srun;          ///< Or else an mpirun.
    int processes;         ///< That the launcher started.
    const char* variable;  ///< Which says so.
};

/// Nothing without a launcher.
std::optional<Launch> find_launch(const Environment& environment);

/// The value of srun's --mpi that this MPI usually needs.
std::string_view srun_plugin();

/// Whether this is the first task of an srun that offers nothing which this MPI speaks.
bool leads_srun_without_plugin(const Environment& environment);

/// For programs, before MPI_Init and any thread: sets what MPI reads then, unless the user has.
void prepare_mpi_environment();

/// Whether MPI_Finalize lets a rank exit without waiting for the others.
bool finalize_has_no_fence();

}  // namespace lusolve
