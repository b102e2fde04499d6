"""Systems that are too large for --memory, and so stay in host memory."""

import json
import unittest

import numpy as np
from job import BACKEND
from program_test import DTYPES, generated, scaled_residual
from serve_test import ServeTest

N = 900


def a_third(letter="d", ranks=1):
    """Of a rank's share, but room for the checks, whose vectors are in double precision."""
    entry = np.dtype(DTYPES[letter]).itemsize * (2 if letter in "sc" else 1)
    return N * N * entry // (3 if ranks == 1 else 2 * ranks)


class Streaming(ServeTest):
    def assert_streamed(self, report):
        self.assertEqual((report["status"], report["streamed"]), ("ok", True), report["message"])

    def test_all_types_agree_with_a_solve_in_memory(self):
        for letter, grid, ranks in [
            ("s", "1x1", 1),
            ("d", "2x2", 4),
            ("c", "2x1", 2),
            ("z", "1x3", 3),
        ]:
            a, b = self.random((N, N), letter), self.random((N, 1), letter)
            system = {"matrix": self.put("A.npy", a), "rhs": self.put("B.npy", b), "trans": "c"}
            tight = {**system, "memory": a_third(letter, ranks), "output": "X.npy"}
            usual, streamed = self.serve(
                [system, tight], "--grid", grid, "--block", 32, ranks=ranks
            )
            self.assert_streamed(streamed)
            self.assertFalse(usual["streamed"])
            self.assertLess(scaled_residual(a.conj().T, np.load(self.folder / "X.npy"), b), 0.1)
            self.assertAlmostEqual(streamed["rcond"] / usual["rcond"], 1, delta=0.01)
            self.assertEqual(sum(usual["traffic"]["factor"]["bytes_loaded"]), 0)
            self.assertGreater(sum(streamed["traffic"]["factor"]["bytes_stored"]), a.nbytes)

    def test_it_says_so(self):
        outcome = self.solve(*generated(N), "--memory", a_third(), "--trace", "trace.json")
        self.assert_solved(outcome)
        self.assertEqual(outcome.stderr.count("streaming from host memory"), 1)
        self.assertRegex(outcome.stdout, r"streamed +[\d.]+ MiB to factor and [\d.]+ MiB to solve")
        self.assertGreater(outcome.report["seconds"]["lock"], 0)
        events = json.loads((self.folder / "trace.json").read_text())["traceEvents"]
        self.assertLessEqual({"load", "store"}, {e["name"] for e in events if e["ph"] == "X"})

    def test_factors_are_saved_loaded_and_kept(self):
        a, b = self.random((N, N)), self.random((N, 2))
        a[3] *= 1e6
        matrix, rhs = self.put("A.npy", a), self.put("B.npy", b)
        tight = {"memory": 1.6 * a_third(ranks=2)}
        requests = [
            {"op": "factor", "matrix": matrix, "output": "A.lu", **tight},
            {"factors": "A.lu", "rhs": rhs, "output": "X0.npy", **tight},
            {"factors": "A.lu", "matrix": matrix, "rhs": rhs, "output": "X1.npy", **tight},
            {"op": "factor", "matrix": matrix, "name": "f", **tight},
            {"factors": "f", "rhs": rhs, "output": "X2.npy", "refine": True},
            {"factors": "A.lu", "rhs": rhs, "output": "X3.npy"},
        ]
        *streamed, roomy = self.serve(requests, "--grid", "2x1", "--journal", "journal", ranks=2)
        for report in streamed:
            self.assert_streamed(report)
        self.assertFalse(roomy["streamed"])
        for k in range(4):
            self.assertLess(scaled_residual(a, np.load(self.folder / f"X{k}.npy"), b), 0.1)

    @unittest.skipUnless(BACKEND == "cpu", "the sizes are those of its workspace")
    def test_an_inverse_must_fit_by_itself(self):
        a = self.random((N, N))
        outcome = self.invert(self.put("A.npy", a), "--memory", "17M", "-o", "X.npy")
        self.assert_streamed(outcome.report)
        np.testing.assert_allclose(a @ np.load(self.folder / "X.npy"), np.eye(N), atol=1e-9)
        outcome = self.invert("A.npy", "--memory", "5M")
        self.assert_failed(outcome, "resource", "needs 14.", "--memory is 5.00 MiB")

    def test_mixed_precision_falls_back(self):
        outcome = self.solve(*generated(N), "--memory", a_third(), "--precision", "mixed")
        self.assert_streamed(outcome.report)
        self.assertEqual(outcome.report["fallback"], "A does not fit on the devices")

    def test_what_the_host_cannot_hold_is_refused_before_it_is_touched(self):
        outcome = self.solve(*generated(2_000_000), "--memory", "2G", "--products", "native")
        self.assert_failed(outcome, "resource", "needs 29.", "host memory has room for")
