"""The logic of the scripts in configs/slurm, on one rank and without Slurm.

A stand-in for srun drops its options and runs one task, and one for scontrol prints its arguments.
"""

import os
import signal
from unittest import mock

from batch_test import SCRIPTS, SETTINGS, BatchTest, solved_ids
from job import BACKEND

REQUEUE = "scontrol requeue Incomplete 42"


class Scripts(BatchTest):
    def submit(self, script, *arguments, **variables):
        stand_ins = {
            "srun": 'while [[ $1 == -* ]]; do shift; done; exec "$@"',
            "scontrol": 'echo scontrol "$@" >&2',
        }
        for name, body in stand_ins.items():
            (self.scratch / name).write_text(f"#!/bin/bash\n{body}\n")
            (self.scratch / name).chmod(0o755)
        variables |= {"PATH": f"{self.scratch}:{os.environ['PATH']}", "SLURM_JOB_ID": "42"}
        prelude = f'set -- bash "{SCRIPTS / script}.sbatch" "${{@:2}}"'
        with mock.patch.dict(os.environ, SETTINGS | variables):
            return self.start(*arguments, "--backend", BACKEND, prelude=prelude)

    def reach_slow_job(self, job):
        job.reach(lambda: solved_ids(job.text("stdout")), "the first job")

    def assert_ended(self, job, code, requeued=False):
        outcome = job.finish()
        self.assertEqual(outcome.code, code, outcome.stderr)
        self.assertEqual(outcome.stderr.count(REQUEUE), int(requeued), outcome.stderr)
        return outcome

    def test_one_node(self):
        self.assert_ended(self.submit("one-node", *self.put_system()), 0)
        self.assert_solution()

    def test_many_nodes(self):
        config = self.put("own.toml", "block = 7")
        self.assert_ended(self.submit("many-nodes", *self.put_system(), LUSOLVE_CONFIG=config), 0)
        self.assert_solution()
        self.assertEqual(self.report_of(42)["block"], 7)

    def test_an_unknown_launcher(self):
        job = self.submit("one-node", *self.put_system(), LUSOLVE_LAUNCHER="ssh")
        self.assertIn("must be srun or mpirun", self.assert_ended(job, 2).stderr)

    def test_a_list_is_requeued_only_while_it_advances(self):
        ids = self.put_list(quick=1, slow=1)
        job = self.submit("job-list", "jobs.jsonl")
        self.reach_slow_job(job)
        job.process.send_signal(signal.SIGUSR1)
        first = self.assert_ended(job, 7, requeued=True)

        job = self.submit("job-list", "jobs.jsonl")
        job.reach(lambda: "ready for requests" in job.text("stderr"), "the second run")
        job.process.send_signal(signal.SIGUSR1)
        self.assertIn("Raise --time", self.assert_ended(job, 7).stderr)

        self.hasten(0)
        last = self.assert_ended(self.submit("job-list", "jobs.jsonl"), 0)
        self.assertEqual(solved_ids(first.stdout + last.stdout), ids)

    def test_a_list_with_a_journal_elsewhere(self):
        self.put_list(quick=1, slow=1)
        for options in (["--journal", "one"], ["--journal=other"]):
            job = self.submit("job-list", "jobs.jsonl", *options)
            self.reach_slow_job(job)
            job.process.send_signal(signal.SIGUSR1)
            self.assert_ended(job, 7, requeued=True)
        self.assertNotIn("jobs.jsonl.journal", self.files())

    def test_a_list_that_is_cancelled_as_time_runs_out(self):
        self.put_list(quick=1, slow=1)
        job = self.submit("job-list", "jobs.jsonl")
        self.reach_slow_job(job)
        job.process.send_signal(signal.SIGTERM)
        job.process.send_signal(signal.SIGUSR1)
        self.assert_ended(job, 7)

    def test_a_list_that_fails(self):
        self.assert_ended(self.submit("job-list", "absent.jsonl"), 2)
