#pragma once

#include <charconv>
#include <cstdint>
#include <cstdlib>
#include <functional>
#include <optional>
#include <string>
#include <string_view>

#include <fmt/core.h>

/// How this process was started, as far as its environment tells.
namespace lusolve::cli {

/// A variable's value, or null.
using Environment = std::function<const char*(const char*)>;

inline const char* own_environment(const char* name) {
    return std::getenv(name);  // NOLINT(concurrency-mt-unsafe): no thread sets variables meanwhile
}

/// Nothing unless the variable is set, and all of it is a number.
inline std::optional<int> number_in(const Environment& environment, const char* name) {
    const char* value = environment(name);
    const std::string_view text = value != nullptr ? value : "";
    int number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return number;
}

struct Launch {
    enum class By : std::uint8_t { mpirun, srun };

    By by;
    int processes;         ///< That the launcher started.
    const char* variable;  ///< Which says so.
};

/// Nothing without a launcher.
inline std::optional<Launch> find_launch(const Environment& environment) {
    const auto told_by = [&](const char* variable, Launch::By by) -> std::optional<Launch> {
        const std::optional<int> processes = number_in(environment, variable);
        if (!processes) return std::nullopt;
        return Launch{by, *processes, variable};
    };
    // Under Slurm, an mpirun starts its daemons with srun, so its ranks have srun's variables too.
    if (auto open_mpi = told_by("OMPI_COMM_WORLD_SIZE", Launch::By::mpirun)) return open_mpi;
    const bool under_mpich = environment("MPI_LOCALNRANKS") != nullptr;
    if (under_mpich) return told_by("PMI_SIZE", Launch::By::mpirun);
    // Unlike SLURM_NTASKS, this is not set in a batch script itself.
    return told_by("SLURM_STEP_NUM_TASKS", Launch::By::srun);
}

/// Whether this is the first task of an srun that offers no PMIx.
inline bool leads_srun_without_pmix(const Environment& environment) {
    const std::optional<Launch> launch = find_launch(environment);
    return launch && launch->by == Launch::By::srun && environment("PMIX_RANK") == nullptr &&
           number_in(environment, "SLURM_PROCID") == 0;
}

/// What to say if the launcher started several processes, and MPI left this one alone: it does so
/// when it does not speak the launcher's protocol.
inline std::optional<std::string> split_job(const Environment& environment, int ranks) {
    const std::optional<Launch> launch = find_launch(environment);
    if (ranks > 1 || !launch || launch->processes <= 1) return std::nullopt;
    return fmt::format(
        "the launcher started {} processes, but MPI made each a job of one rank, so all would do "
        "the same work and write the same files; {}, or unset {} if they are meant to be separate",
        launch->processes,
        launch->by == Launch::By::srun ? "use srun --mpi=pmix"
                                       : "use the mpirun of the MPI that lusolve was built with",
        launch->variable);
}

}  // namespace lusolve::cli
