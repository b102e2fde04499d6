"""`lusolve selftest`, as a user runs it on a new cluster."""

from job import BACKEND
from program_test import ProgramTest


class Selftest(ProgramTest):
    def selftest(self, *arguments, **how):
        return self.solve(*arguments, command="selftest", **how)

    def test_it_passes_and_says_what_it_found(self):
        for grid, links in (
            (None, "none"),
            ("2x2", r"within a host [\d.]+ GB/s, between hosts none"),
        ):
            outcome = self.selftest(*(["-n", 300] if BACKEND == "cpu" else []), grid=grid)
            self.assertEqual((outcome.code, outcome.report["status"]), (0, "ok"), outcome.stderr)
            lines = {line[:13].strip(): line[14:] for line in outcome.stdout.splitlines()}
            self.assertRegex(lines["links"], links)
            self.assertRegex(lines["solve z"], r"^\d+ digits")
            self.assertIn(f"staged on rank {3 if grid else 0};", lines["failure"])
            self.assertEqual("plan" in lines, BACKEND == "cuda")
            self.assertLessEqual({"lusolve", "mpi", "rank 0"}, set(lines))
            self.assertEqual(lines["selftest"], "passed")

    def test_a_failure_shows_how_far_it_got(self):
        outcome = self.selftest("-n", 3000, "--memory", "50M", grid="1x2")
        self.assertEqual((outcome.code, outcome.report["status"]), (5, "resource"))
        self.assertTrue(outcome.stdout.splitlines()[-1].startswith("links"), outcome.stdout)
