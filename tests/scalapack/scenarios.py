#!/usr/bin/env python3
"""Late ranks, ranks that leave, settings and exports: scenarios.py PROGRAM LIBRARY [-v]"""

import concurrent.futures
import os
import subprocess
import sys
import unittest

import job

INVALID_INPUT, RESOURCE, RANK_LOST = 2, 5, 6
WARNING_SECONDS = 30


def play(what="nothing", rank=0, seconds=0, **settings):
    return job.run(4, [PROGRAM, what, rank, seconds], settings)


class Scenarios(unittest.TestCase):
    @classmethod
    def setUpClass(cls):
        cls.pool = concurrent.futures.ThreadPoolExecutor()
        cls.long_wait = cls.pool.submit(play, "late", 2, WARNING_SECONDS + 4)

    @classmethod
    def tearDownClass(cls):
        cls.pool.shutdown()

    def assert_finishes(self, run):
        self.assertEqual(run.exit_code, 0, run.stderr)
        self.assertEqual(run.stdout.splitlines(), 4 * ["info 0, process unchanged"])

    def assert_ends(self, run, exit_code, diagnosis):
        self.assertEqual(run.exit_code, exit_code, run.stderr)
        lines = [line for line in run.lines("") if not line.startswith("lusolve: warning")]
        self.assertEqual(len(lines), 1, run.stderr)
        self.assertRegex(lines[0], diagnosis)
        self.assertLess(run.seconds, 25)

    def test_only_the_routines_are_exported(self):
        table = subprocess.check_output(["nm", "-D", "--defined-only", LIBRARY], text=True)
        routines = ["getrf", "getrs", "gesv", "getri"]
        expected = [f"p{scalar}{name}_@@LUSOLVE" for scalar in "sdcz" for name in routines]
        expected += ["pslacon_@LUSOLVE", "pdlacon_@LUSOLVE", "LUSOLVE"]
        self.assertCountEqual([line.split()[-1] for line in table.splitlines()], expected)

    def test_silent_by_default_and_leaves_the_process_alone(self):
        run = play(OPENBLAS_NUM_THREADS=2)
        self.assert_finishes(run)
        self.assertEqual(run.lines(""), [])

    def test_log_has_a_first_line_one_for_each_call_and_their_sum(self):
        run = play(LUSOLVE_LOG="info")
        self.assert_finishes(run)
        first, *calls, last = run.lines("")
        self.assertRegex(first, r"^lusolve: loaded the drop-in \d+\.\d+\.\d+ for p\?getrf")
        self.assertEqual(len(calls), 2)
        for line in calls:
            self.assertRegex(line, r"^lusolve: pdgesv 20x20.* on cpu \(a GPU would not gain\)")
        self.assertRegex(last, r"^lusolve: in all, rank 0 spent \S+ s in 2 pdgesv \(on cpu\)$")

    def test_log_says_if_no_call_came(self):
        first, last = play("no-call", LUSOLVE_LOG="info").lines("")
        self.assertIn("loaded", first)
        self.assertIn("no call reached the drop-in", last)

    def test_log_has_a_sum_from_the_first_rank_of_each_grid(self):
        run = play("halves", LUSOLVE_LOG="info")
        self.assert_finishes(run)
        self.assertCountEqual([line.split()[4] for line in run.lines("in all")], ["0", "2"])

    @unittest.skipIf(os.environ.get("LUSOLVE_SANITIZE"), "their runtime must be preloaded first")
    def test_a_process_without_scalapack_logs_nothing(self):
        run = job.run(1, ["true"], {"LD_PRELOAD": LIBRARY, "LUSOLVE_LOG": "info"})
        self.assertEqual((run.exit_code, run.stderr), (0, ""))

    def test_settings_in_other_spellings(self):
        run = play(
            LUSOLVE_LOG="INFO",
            LUSOLVE_BACKEND="Host",
            LUSOLVE_PRECISION="Full",
            LUSOLVE_PRODUCTS="AUTO",
            LUSOLVE_SHARE_GPUS="off",
            LUSOLVE_TIMEOUT="1_000",
            LUSOLVE_GPU="0.0",
        )
        self.assert_finishes(run)
        self.assertEqual(run.stderr.count("on cpu (LUSOLVE_BACKEND says so)"), 2)

    def test_a_thousand_grids_in_flat_memory(self):
        self.assert_finishes(play("many-grids"))

    def test_a_blacs_that_orders_its_ranks_otherwise(self):
        self.assert_finishes(play("other-order"))

    def test_unknown_setting(self):
        for name, value, rest in [
            ("LUSOLVE_BACKEND", "cdua", "one of auto, cuda, cpu; did you mean 'cuda'"),
            ("LUSOLVE_TIMEOUT", "5m", "a number of seconds"),
            ("LUSOLVE_GPU", "1.5", "the number of a CUDA device"),
        ]:
            diagnosis = f"{name} is '{value}', not {rest}"
            self.assert_ends(play(**{name: value}), INVALID_INPUT, diagnosis)

    def test_cuda_without_a_gpu(self):
        run = play(LUSOLVE_BACKEND="cuda", CUDA_VISIBLE_DEVICES="-1")
        self.assert_ends(run, RESOURCE, "error in pdgesv: .*(GPU|CUDA)")

    def test_different_routines(self):
        self.assert_ends(play("other-routine", 1), INVALID_INPUT, "different routines")

    def test_rank_that_has_left(self):
        cases = [("finalize", 0, 0), ("finalize", 3, 4), ("gridexit", 2, 0), ("gridexit", 1, 4)]
        for case, run in zip(cases, self.pool.map(lambda case: play(*case), cases), strict=True):
            with self.subTest(case):
                self.assert_ends(run, RANK_LOST, rf"error in pdgesv: rank {case[1]} \(\S+\) left")

    def test_late_rank_with_a_timeout(self):
        late = self.pool.submit(play, "late", 2, 60, LUSOLVE_TIMEOUT=3)
        absent = play("late-at-first", 1, 60, LUSOLVE_TIMEOUT=3)
        self.assert_ends(late.result(), RANK_LOST, r"rank 2 \(\S+\) has been silent for 3 s")
        self.assert_ends(absent, RANK_LOST, "rank 1 did not join within 3 s")

    @unittest.skipIf(os.environ.get("LUSOLVE_SANITIZE"), "sanitizers need address space")
    def test_no_memory_for_a_copy(self):
        run = play("starved", 3, LUSOLVE_LOG="info", LUSOLVE_BACKEND="cpu")
        self.assert_finishes(run)
        self.assertRegex(run.stderr, "warning: pdgetri: leaving the call to ScaLAPACK: rank 3")

    def test_waiting_for_a_late_rank_only_warns(self):
        run = self.long_wait.result()
        self.assert_finishes(run)
        self.assertEqual(len(run.lines("")), 1, run.stderr)
        self.assertRegex(run.lines("warning")[0], r"has waited \d+ s for rank 2")


if __name__ == "__main__":
    PROGRAM, LIBRARY = map(os.path.abspath, sys.argv[1:3])
    unittest.main(argv=[sys.argv[0], *sys.argv[3:]])
