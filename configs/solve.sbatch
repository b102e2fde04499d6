#!/usr/bin/env bash
# One solve on GPU nodes under Slurm. The arguments go to `lusolve solve`. From the repository:
#
#   sbatch --nodes=2 configs/solve.sbatch A.npy B.npy -o X.npy
#
# LUSOLVE names the program and LUSOLVE_CONFIG the preset, if they are elsewhere.
#
#SBATCH --job-name=lusolve
#SBATCH --time=00:30:00
#SBATCH --cpus-per-task=4
#
# A rank for each GPU. --gpus-per-task would hide a rank's neighbours from NCCL.
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#
# Two minutes before the time limit, all ranks stop together and write the report.
#SBATCH --signal=USR1@120
set -euo pipefail

# Without --kill-on-bad-exit, the other ranks would outlive one that dies.
exec srun --mpi=pmix --kill-on-bad-exit=1 --cpus-per-task="${SLURM_CPUS_PER_TASK:-1}" \
    "${LUSOLVE:-build/bin/lusolve}" solve \
    --config "${LUSOLVE_CONFIG:-configs/gpu-cluster.toml}" \
    --report "lusolve-$SLURM_JOB_ID.json" "$@"
