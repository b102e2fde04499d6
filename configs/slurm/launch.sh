# shellcheck shell=bash
# What the scripts in this folder share. They are submitted from the repository, or with these set:
#
#   LUSOLVE           the program (build/bin/lusolve)
#   LUSOLVE_CONFIGS   the folder of presets, which holds this one (configs)
#   LUSOLVE_CONFIG    a preset in place of the script's own
#   LUSOLVE_LAUNCHER  srun (the default) or mpirun
#   SLURM_MPI_TYPE    srun's --mpi, in place of the one that suits the program's MPI

srun_plugin() {
    case $(ldd "$(command -v "${LUSOLVE:-build/bin/lusolve}")" 2>/dev/null) in
    *libmpi_cray* | *libmpi_gnu* | *libmpi_nvidia* | *libmpi_intel*) echo cray_shasta ;;
    *libmpich.so* | *libmpi.so.12*) echo pmi2 ;;
    *) echo pmix ;;
    esac
}

# launch ARGUMENTS...
# Replaces this shell with the launcher, which runs lusolve on every task of the allocation. Both
# launchers pass SIGUSR1 on to the ranks.
launch() {
    local launcher
    case ${LUSOLVE_LAUNCHER:-srun} in
    srun)
        # Ranks must not outlive one that dies. This is -K1, in a form that `lusolve info` can see.
        export SLURM_KILL_BAD_EXIT=1
        # Some versions of srun do not inherit --cpus-per-task.
        launcher=(srun --mpi="${SLURM_MPI_TYPE:-$(srun_plugin)}" --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}")
        ;;
    mpirun)
        # It takes the hosts and the number of ranks from Slurm, but may bind each to one core.
        launcher=(mpirun --bind-to none)
        ;;
    *)
        echo "LUSOLVE_LAUNCHER is '$LUSOLVE_LAUNCHER'; it must be srun or mpirun" >&2
        exit 2
        ;;
    esac
    exec "${launcher[@]}" "${LUSOLVE:-build/bin/lusolve}" "$@"
}
