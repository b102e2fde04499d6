#include "comm/protocol/mpi_quirks.hpp"

#include <charconv>
#include <cstdlib>

#include <mpi.h>

// NOLINTBEGIN(concurrency-mt-unsafe): variables are set only before any thread starts
namespace lusolve {
namespace {

#ifdef OPEN_MPI
constexpr bool is_open_mpi = true;
#else
constexpr bool is_open_mpi = false;
#endif

std::optional<int> first_number_in(const Environment& environment,
                                   std::initializer_list<const char*> names) {
    for (const char* name : names) {
        if (const auto number = number_in(environment, name)) return number;
    }
    return std::nullopt;
}

}  // namespace

const char* own_environment(const char* name) {
    return std::getenv(name);
}

std::optional<int> number_in(const Environment& environment, const char* name) {
    const char* value = environment(name);
    const std::string_view text = value != nullptr ? value : "";
    int number = 0;
    const auto [end, error] = std::from_chars(text.begin(), text.end(), number);
    if (error != std::errc{} || end != text.end()) return std::nullopt;
    return number;
}

std::optional<int> launched_rank(const Environment& environment) {
    return first_number_in(environment, {"OMPI_COMM_WORLD_RANK", "PMIX_RANK", "PMI_RANK"});
}

// Under Slurm an mpirun starts its daemons with srun, so its ranks have srun's variables too. And a
// batch script has SLURM_LOCALID itself, but no step.
std::optional<int> launched_rank_on_host(const Environment& environment) {
    const auto told = first_number_in(
        environment, {"OMPI_COMM_WORLD_LOCAL_RANK", "MV2_COMM_WORLD_LOCAL_RANK", "MPI_LOCALRANKID",
                      "PALS_LOCAL_RANKID", "FLUX_TASK_LOCAL_ID"});
    if (told || environment("SLURM_STEP_NUM_TASKS") == nullptr) return told;
    return number_in(environment, "SLURM_LOCALID");
}

std::optional<Launch> find_launch(const Environment& environment) {
    const auto told_by = [&](const char* variable, bool is_srun) -> std::optional<Launch> {
        const std::optional<int> processes = number_in(environment, variable);
        if (!processes) return std::nullopt;
        return Launch{is_srun, *processes, variable};
    };
    if (auto open_mpi = told_by("OMPI_COMM_WORLD_SIZE", false)) return open_mpi;
    if (environment("MPI_LOCALNRANKS") != nullptr) return told_by("PMI_SIZE", false);
    return told_by("SLURM_STEP_NUM_TASKS", true);
}

std::string_view srun_plugin() {
#ifdef CRAY_MPICH_VERSION
    return "cray_shasta";
#else
    return is_open_mpi ? "pmix" : "pmi2";
#endif
}

bool leads_srun_without_plugin(const Environment& environment) {
    const std::optional<Launch> launch = find_launch(environment);
    const bool is_offered =
        environment("PMIX_RANK") != nullptr || (!is_open_mpi && environment("PMI_RANK") != nullptr);
    return launch && launch->is_srun && !is_offered && number_in(environment, "SLURM_PROCID") == 0;
}

void prepare_mpi_environment() {
    if (!is_open_mpi) return;
    // A watchdog may end the job from inside MPI_Finalize, whose fence can then hang mpirun.
    setenv("OMPI_MCA_async_mpi_finalize", "1", 0);
    // A plain `lusolve` spawns nothing, so it needs no daemon beside it.
    setenv("OMPI_MCA_ess_singleton_isolated", "1", 0);
    // Nor a session folder. All such runs of a user would share one, which each removes as it ends,
    // even while another is making it.
    if (!launched_rank(own_environment) && !find_launch(own_environment)) {
        setenv("OMPI_MCA_orte_create_session_dirs", "0", 0);
    }
}

bool finalize_has_no_fence() {
    return is_open_mpi && number_in(own_environment, "OMPI_MCA_async_mpi_finalize") == 1;
}

}  // namespace lusolve
// NOLINTEND(concurrency-mt-unsafe)
