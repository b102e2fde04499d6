"""The scripts of configs/slurm and `lusolve info` under scripts/with-slurm, which must run this."""

import os
import re
import signal
import subprocess
import time
from pathlib import Path

from batch_test import ENDLESS, SCRIPTS, SETTINGS, BatchTest, solved_ids
from job import PROGRAM, TIME_LIMIT
from processes import live_processes

RANKS = {"one-node": 4, "many-nodes": 8}


def setUpModule():
    # These tests submit and cancel jobs, which they may do only on their own cluster.
    assert os.environ.get("SLURM_CONF") == "/run/slurm/slurm.conf", __doc__


def ranks():
    return [pid for pid, name in live_processes() if name == PROGRAM.name]


class SlurmJob:
    def __init__(self, arguments, folder, variables):
        self.id = subprocess.check_output(
            ["sbatch", "--parsable", *map(str, arguments)],
            cwd=folder,
            env=os.environ | SETTINGS | {"OPENBLAS_NUM_THREADS": "1"} | variables,
            text=True,
        ).strip()
        self.output = Path(folder, f"slurm-{self.id}.out")

    def log(self):
        return self.output.read_text() if self.output.exists() else ""

    def field(self, name):
        facts = subprocess.check_output(["scontrol", "show", "job", self.id], text=True)
        return re.search(rf"\b{name}=(\S+)", facts)[1]

    def has_ended(self):
        return self.field("JobState") in ("COMPLETED", "FAILED", "CANCELLED", "TIMEOUT")

    def wait_until(self, condition, what):
        deadline = time.monotonic() + TIME_LIMIT
        while True:
            is_over = self.has_ended() or time.monotonic() > deadline
            if condition():
                return
            assert not is_over, f"job {self.id} did not reach {what}:\n{self.log()}"
            time.sleep(0.2)

    def set_minutes(self, minutes):
        """With 2, Slurm sends the time-limit signal when it next looks, within 30 s."""
        update = [f"JobId={self.id}", f"TimeLimit={minutes}"]
        subprocess.run(["scontrol", "update", *update], check=True)

    def cancel(self, *options):
        subprocess.run(["scancel", "--quiet", *options, self.id], check=True)

    def finish(self):
        """Its state, and the exit code of its script."""
        self.wait_until(self.has_ended, "its end")
        assert not ranks(), f"ranks outlived job {self.id}:\n{self.log()}"
        return self.field("JobState"), int(self.field("ExitCode").split(":")[0])


class SlurmTest(BatchTest):
    def sbatch(self, *arguments, **variables):
        job = SlurmJob(arguments, self.folder, variables)
        self.addCleanup(job.finish)
        self.addCleanup(job.cancel)
        return job


class Scripts:
    """The tests for either launcher."""

    def submit(self, script, *arguments, options=()):
        command = [*options, SCRIPTS / f"{script}.sbatch", *arguments, "--backend", "cpu"]
        return self.sbatch(*command, LUSOLVE_LAUNCHER=self.launcher)

    def start_endless(self, script):
        job = self.submit(script, *ENDLESS, "-o", "X.npy")
        job.wait_until(lambda: "copy of A" in job.log(), "the factorization")
        return job

    def start_list(self, options=()):
        job = self.submit("job-list", "jobs.jsonl", options=options)
        job.wait_until(lambda: "quick0" in solved_ids(job.log()), "its first report")
        return job

    def test_solves(self):
        for script, count in RANKS.items():
            with self.subTest(script):
                job = self.submit(script, *self.put_system(), "--block", 16)
                self.assertEqual(job.finish(), ("COMPLETED", 0), job.log())
                self.assertEqual(self.report_of(job.id)["ranks"], count)
                self.assert_solution()

    def test_a_failure_keeps_its_code(self):
        job = self.submit("many-nodes", "--generate", "zero-row", "-n", 100)
        self.assertEqual(job.finish(), ("FAILED", 3), job.log())

    def test_a_killed_rank_ends_the_job(self):
        job = self.start_endless("many-nodes")
        os.kill(max(ranks()), signal.SIGKILL)
        killed = time.monotonic()
        self.assertEqual(job.finish()[0], "FAILED", job.log())
        self.assertLess(time.monotonic() - killed, 30)  # the timeout is 600 s

    def test_a_solve_stops_before_the_time_limit(self):
        for script in RANKS:
            with self.subTest(script):
                job = self.start_endless(script)
                job.set_minutes(2)
                self.assertEqual(job.finish(), ("FAILED", 7), job.log())
                self.assertEqual(self.report_of(job.id)["status"], "interrupted")
                self.assertNotIn("X.npy", self.files())

    def test_a_list_is_requeued_at_each_time_limit(self):
        ids = self.put_list(quick=2, slow=2)
        job = self.start_list(options=["--nodes=2"])
        for run, done in enumerate(["quick1", "slow0"]):
            job.wait_until(lambda done=done: done in solved_ids(job.log()), done)
            job.set_minutes(2)
            job.wait_until(lambda: job.field("JobState") == "PENDING", "the queue")
            self.assertEqual(job.field("Restarts"), str(run + 1))
            self.hasten(run)
            job.set_minutes(30)
        self.assertEqual(job.finish(), ("COMPLETED", 0), job.log())
        self.assertEqual(solved_ids(job.log()), ids)
        self.assert_solution("X1.npy")

    def test_a_cancelled_list_stays_cancelled_and_can_be_resumed(self):
        ids = self.put_list(quick=1, slow=1)
        first = self.start_list()
        first.cancel()
        self.assertEqual(first.finish()[0], "CANCELLED", first.log())
        self.assertEqual(first.field("Restarts"), "0")
        self.assertNotIn("requeueing", first.log())

        self.hasten(0)
        second = self.submit("job-list", "jobs.jsonl")
        self.assertEqual(second.finish(), ("COMPLETED", 0), second.log())
        self.assertEqual(solved_ids(first.log() + second.log()), ids)


class ScriptsWithSrun(Scripts, SlurmTest):
    launcher = "srun"


class ScriptsWithMpirun(Scripts, SlurmTest):
    launcher = "mpirun"


class Info(SlurmTest):
    def check(self, options, launcher, *phrases, times=1):
        """Each phrase is in a warning, and there is no other."""
        line = f'source "{SCRIPTS}/launch.sh"; {launcher} info'
        job = self.sbatch(*options.split(), "--wrap", f"exec bash -c '{line}'")
        self.assertEqual(job.finish(), ("COMPLETED", 0), job.log())
        warnings = re.findall(r"lusolve: warning: (.*)", job.log())
        self.assertEqual(len(warnings), times * len(phrases), job.log())
        for phrase in phrases:
            self.assertEqual(sum(phrase in warning for warning in warnings), times, job.log())

    def test_the_launches_of_the_scripts_are_sound(self):
        self.check("-N2 --ntasks-per-node=2", "launch")
        self.check("-N2 --ntasks-per-node=2", "LUSOLVE_LAUNCHER=mpirun launch")

    def test_no_launcher(self):
        self.check("-n2", "$LUSOLVE", "granted 2 tasks")

    def test_no_kill_on_bad_exit(self):
        self.check("-n2", "srun --mpi=pmix $LUSOLVE", "-K1")

    def test_tasks_that_are_alone(self):
        """With SLURM_NODELIST, Open MPI 4 notices srun and refuses to start."""
        launcher = "srun env -u SLURM_NODELIST -u SLURM_PROCID $LUSOLVE"
        self.check("-n2", launcher, "a job of one rank", times=2)

    def test_uneven_hosts(self):
        self.check("-N2 -n3", "launch", "node1 has 2 ranks but node2 has 1")

    def test_an_idle_node(self):
        self.check("-N2 --ntasks-per-node=2", "mpirun -np 2 $LUSOLVE", "only 1 of the 2 nodes")

    def test_one_core(self):
        self.check("-n1", "mpirun --bind-to core $LUSOLVE", "bound to one core")

    def test_gpus_per_task(self):
        """The cluster's GPUs are not real, so the driver must find none."""
        self.check("-N1 -n2 --gpus-per-node=2", "launch", "has none")
        self.check("-N1 -n2 --gpus-per-task=1", "launch", "has none", "cannot see its neighbours")
