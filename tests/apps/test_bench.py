"""lusolve bench."""

import json
import statistics
import subprocess
import sys
from pathlib import Path

import numpy as np
from program_test import BACKEND, ProgramTest


class Bench(ProgramTest):
    def test_the_table_and_the_json_agree(self):
        options = ["-n", "60,90", "--type", "d,c", "--nrhs", "1,5", "--repeats", 3]
        ranks = 2 if BACKEND == "cpu" else 1
        job = self.start("bench", *options, "--backend", BACKEND, "--json", "t.json", ranks=ranks)
        outcome = job.finish()
        self.assertEqual(outcome.code, 0, outcome.stderr)
        results = json.loads((self.folder / "t.json").read_text())["results"]
        cases = [(result["type"], result["n"]) for result in results]
        self.assertEqual(cases, [("d", 60), ("d", 90), ("c", 60), ("c", 90)])
        for result in results:
            self.assertGreater(result["gemm_tflops"], 0)
            for showing in filter(None, [result["lusolve"], result["peer"]]):
                seconds = showing["factor"]["seconds"]
                self.assertEqual(len(seconds["runs"]), 3)
                self.assertEqual(seconds["median"], statistics.median(seconds["runs"]))
                self.assertIn(f"{seconds['median'] * 1e3:.3f} ms", outcome.stdout)
                self.assertEqual([solve["nrhs"] for solve in showing["solves"]], [1, 5])
                self.assertTrue(all(0 < solve["residual"] < 1 for solve in showing["solves"]))

    def bench(self, *options):
        return self.start("bench", *options, "--repeats", 1, "--backend", BACKEND).finish()

    def test_a_file_shows_how_refinement_fares(self):
        script = Path(__file__).parents[2] / "scripts" / "conditioned_matrix.py"
        for condition, ending in [(1e3, "iterations"), (1e13, "then native")]:
            path = self.folder / "A.npy"
            subprocess.run([sys.executable, script, "90", str(condition), path], check=True)
            self.assertAlmostEqual(np.linalg.cond(np.load(path)) / condition, 1, places=2)
            outcome = self.bench("--matrix", path, "--precision", "mixed", "--json", "t.json")
            self.assertEqual(outcome.code, 0, outcome.stderr)
            (result,) = json.loads((self.folder / "t.json").read_text())["results"]
            self.assertEqual((result["type"], result["n"]), ("d", 90))
            refinement = result["lusolve"]["solves"][0]["refinement"]
            self.assertTrue(refinement.endswith(ending), refinement)
            self.assertIn(refinement, outcome.stdout)

    def test_a_file_that_cannot_be_timed_is_refused(self):
        for a, options, status, words in [
            (np.eye(3), ["-n", 3], "invalid_input", "neither -n nor --generate"),
            (np.eye(3) * 1j, ["--type", "d"], "invalid_input", "imaginary"),
            (np.eye(3, 2), [], "invalid_input", "must be square"),
            (np.eye(0), [], "invalid_input", "is empty"),
            (np.diag([1, np.nan]), [], "invalid_input", "row 2, column 2"),
            (np.ones((3, 3)), [], "singular", "column 2"),
        ]:
            with self.subTest(words):
                outcome = self.bench("--matrix", self.put("A.npy", a), *options)
                self.assert_error(outcome, status, words)

    def test_a_size_beyond_the_memory_is_refused(self):
        outcome = self.start("bench", "-n", 10**7, "--backend", BACKEND).finish()
        self.assert_error(outcome, "resource", "a benchmark of order 10000000")
