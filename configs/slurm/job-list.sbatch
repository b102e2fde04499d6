#!/usr/bin/env bash
# A list of jobs that may take longer than the time limit. Shortly before it, `lusolve serve` stops
# and this script requeues itself; the journal tells the next run where to go on. Further arguments
# go to `lusolve serve`, and launch.sh has the settings.
#
#   sbatch --nodes=2 configs/slurm/job-list.sbatch JOBS.jsonl
#
#SBATCH --job-name=lusolve
#SBATCH --time=04:00:00
#SBATCH --nodes=1
#SBATCH --cpus-per-task=4
#
# A rank for each GPU. --gpus-per-task would hide a rank's neighbours from NCCL.
#SBATCH --ntasks-per-node=4
#SBATCH --gpus-per-node=4
#
#SBATCH --signal=B:USR1@120
#SBATCH --requeue
#SBATCH --open-mode=append
set -euo pipefail
configs=${LUSOLVE_CONFIGS:-configs}
# shellcheck source=configs/slurm/launch.sh
source "$configs/slurm/launch.sh"

list=${1:?"name the list of jobs: sbatch job-list.sbatch JOBS.jsonl"}
shift
journal=$list.journal
previous=
for argument; do
    [[ $previous == --journal || $argument == --journal=* ]] && journal=${argument#--journal=}
    previous=$argument
done

journal_lines() {
    if [[ -e $journal ]]; then wc -l <"$journal"; else echo 0; fi
}

lines_at_start=$(journal_lines)
launch serve "$list" --journal "$journal" \
    --config "${LUSOLVE_CONFIG:-$configs/gpu-cluster.toml}" "$@" &
pid=$!

# Slurm sends SIGTERM to every process of a cancelled job, and SIGUSR1 to this shell alone.
out_of_time=false
cancelled=false
trap 'out_of_time=true; kill -USR1 $pid 2>/dev/null || true' USR1
trap 'cancelled=true' TERM

# Traps run between commands. Inside `wait`, bash can sit on the second of two signals.
while kill -0 $pid 2>/dev/null; do sleep 0.5 || true; done
code=0
wait $pid || code=$?

interrupted=7
if ((code != interrupted)) || ! $out_of_time || $cancelled; then
    exit $code
fi
if (($(journal_lines) <= lines_at_start)); then
    echo "Not requeued: no job of $list ended within the time limit. Raise --time." >&2
    exit $code
fi
echo "Out of time: requeueing job $SLURM_JOB_ID for the rest of $list" >&2
# Without Incomplete, this would revive a job that was cancelled a moment ago.
scontrol requeue Incomplete "$SLURM_JOB_ID"
exit $code
