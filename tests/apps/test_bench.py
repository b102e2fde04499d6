"""lusolve bench."""

import json
import statistics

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

    def test_a_size_beyond_the_memory_is_refused(self):
        outcome = self.start("bench", "-n", 10**7, "--backend", BACKEND).finish()
        self.assert_error(outcome, "resource", "a benchmark of order 10000000")
