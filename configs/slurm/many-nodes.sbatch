#!/usr/bin/env bash
# One solve on many GPU nodes. The arguments go to `lusolve solve`, and launch.sh has the settings.
#
#   sbatch --nodes=16 configs/slurm/many-nodes.sbatch A.npy B.npy -o X.npy
#
#SBATCH --job-name=lusolve
#SBATCH --time=00:30:00
#SBATCH --nodes=2
#SBATCH --cpus-per-task=4
#
# A rank for each GPU. --gpus-per-task would hide a rank's neighbours from NCCL.
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#
# Two minutes before the time limit, all ranks stop together and write the report.
#SBATCH --signal=B:USR1@120
set -euo pipefail
configs=${LUSOLVE_CONFIGS:-configs}
# shellcheck source=configs/slurm/launch.sh
source "$configs/slurm/launch.sh"

launch solve --config "${LUSOLVE_CONFIG:-$configs/gpu-cluster.toml}" \
    --report "lusolve-$SLURM_JOB_ID.json" "$@"
