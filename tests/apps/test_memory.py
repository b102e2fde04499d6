"""How much memory a run takes, and what it does when there is little."""

import os
import sys
import unittest

import numpy as np
from job import BACKEND
from program_test import ProgramTest, generated

MIB = 2**20
SANITIZED = bool(os.environ.get("LUSOLVE_SANITIZE"))

# Runs a command, and leaves its peak resident memory in a file, in KiB.
MEASURE = """
import pathlib, resource, subprocess, sys
code = subprocess.call(sys.argv[2:], close_fds=False)
pathlib.Path(sys.argv[1]).write_text(str(resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss))
sys.exit(code)
"""


class Limit(ProgramTest):
    """A takes 31 MiB, and the workspace under 10."""

    def test_too_little_is_refused_with_the_sizes(self):
        outcome = self.solve(*generated(2000), "--memory", "1M")
        self.assert_failed(outcome, "resource", "needs 2.", "--memory is 1.00 MiB")

    def test_without_room_for_a_copy_a_is_read_or_generated_again(self):
        from_file = [self.put("A.npy", self.random((2000, 2000)))]
        for source, again in [(from_file, "read again"), (generated(2000), "generated again")]:
            roomy = self.solve(*source, "--block", 32)
            tight = self.solve(*source, "--block", 32, "--memory", "55M")
            self.assert_solved(tight)
            self.assertIn("keeping a copy", roomy.stderr)
            self.assertIn(again, tight.stderr)
            self.assertEqual(tight.report["residual"], roomy.report["residual"])

    def mapped_mib(self):
        """The address space in which the program starts. CUDA's libraries add gigabytes."""
        low, high = 0, 8192
        while high - low > 32:
            middle = (low + high) // 2
            limit = f"export OPENBLAS_NUM_THREADS=1; ulimit -v {1024 * middle}"
            starts = self.start("--version", prelude=limit).finish(30).code == 0
            low, high = (low, middle) if starts else (middle, high)
        return high

    @unittest.skipIf(SANITIZED, "sanitizers need address space")
    @unittest.skipUnless(BACKEND == "cpu", "CUDA needs far more address space")
    def test_a_tight_address_space_is_refused_or_suffices(self):
        """Just above the size of A, OpenBLAS would retry its own allocation for ever."""
        statuses = []
        start = self.mapped_mib()
        for mib in range(start + 50, start + 800, 50):
            limit = f"export OPENBLAS_NUM_THREADS=1; ulimit -v {1024 * mib}"
            outcome = self.start_solve(*generated(3000), prelude=limit).finish(30)
            statuses.append(outcome.report["status"])
            if outcome.code == 0:
                break
            self.assert_failed(outcome, "resource", "ulimit -v leaves")
        self.assertEqual((statuses[0], statuses[-1]), ("resource", "ok"))


@unittest.skipIf(SANITIZED, "sanitizers hold on to freed memory")
@unittest.skipUnless(BACKEND == "cpu", "A is not in host memory")
class Peak(ProgramTest):
    def peaks(self, start, *arguments):
        """The peak resident bytes of each of four ranks."""
        script = self.put("measure.py", MEASURE)
        prelude = f'set -- "{sys.executable}" -S {script} "peak.$rank" "$@"'
        outcome = start(*arguments, ranks=4, prelude=prelude).finish()
        self.assertEqual(outcome.code, 0, outcome.stderr)
        return np.array([1024 * int((self.folder / f"peak.{r}").read_text()) for r in range(4)])

    def test_a_rank_stays_under_two_and_a_half_times_its_share(self):
        n = 8000
        a = self.put("A.npy", self.random((n, n)))
        share = 8 * n * n / 4
        idle = self.peaks(self.start, "--version")
        busy = self.peaks(self.start_solve, a, "--grid", "2x2", "-o", "x.npy")
        print(f"\nMiB: share {share / MIB:.0f}, idle {idle // MIB}, peak {busy // MIB}", flush=True)
        self.assertGreater((busy - idle).min(), 0.9 * share)
        self.assertLess((busy - idle).max(), 2.5 * share)
