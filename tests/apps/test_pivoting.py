"""--pivot, the pivot growth, and the count of each rank's traffic."""

import csv
import json
import os
import unittest

import numpy as np
from job import BACKEND
from program_test import ProgramTest, generated, read_matrix, scaled_residual
from test_public_files import DATA

THOROUGH = "LUSOLVE_TEST_THOROUGH" in os.environ


class Tournament(ProgramTest):
    def assert_residuals_under_twice_partials(self, grid, systems):
        """Factors solve without A, so that no refinement hides their errors. Partial pivoting's
        backward error counts as at least epsilon, since ratios below that are noise."""
        rules = ("partial", "tournament")
        common = {"backend": BACKEND, "grid": grid, "allow-ill-conditioned": True}
        requests = []
        for k, (matrix, rhs, block) in enumerate(systems):
            for rule in rules:
                factor = {"op": "factor", "matrix": matrix, "pivot": rule, "output": "A.lu"}
                solve = {"factors": "A.lu", "rhs": rhs, "output": f"{rule}{k}.npy"}
                requests += [common | {"block": block} | one for one in (factor, solve)]
        jobs = self.put("jobs.jsonl", "".join(json.dumps(one) + "\n" for one in requests))
        rows, cols = map(int, grid.split("x"))
        outcome = self.start("serve", jobs, ranks=rows * cols).finish(500)
        self.assertEqual(outcome.code, 0, outcome.stderr)
        ratios = []
        for k, (matrix, rhs, _) in enumerate(systems):
            a, b = read_matrix(self.folder / matrix), np.load(self.folder / rhs)
            partial, ours = (
                scaled_residual(a, np.load(self.folder / f"{rule}{k}.npy"), b) for rule in rules
            )
            ratios.append(ours / max(partial, 1 / len(a)))
        worst = int(np.argmax(ratios))
        print(f"\n{grid}: at most {ratios[worst]:.2f} times partial's, for {systems[worst]}")
        self.assertLess(ratios[worst], 2, systems[worst])

    def grids(self):
        if BACKEND == "cuda":
            return ["2x2"]
        return ["4x1", "4x2"] if THOROUGH else ["4x1"]

    def test_random_systems(self):
        n = 2000 if THOROUGH else 400
        systems = [
            (
                self.put(f"A{letter}.npy", self.random((n, n), letter)),
                self.put(f"B{letter}.npy", self.random((n, 2), letter)),
                n // 8,
            )
            for letter in "sdcz"
        ]
        for grid in self.grids():
            self.assert_residuals_under_twice_partials(grid, systems)

    @unittest.skipUnless(DATA, "the public matrices are not there")
    def test_public_systems(self):
        with open(DATA / "INDEX.tsv", encoding="utf-8") as index:
            entries = list(csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE))
        systems = []
        for entry in entries:
            if not entry["file"].startswith("systems/") or int(entry["getrf_info"]) > 0:
                continue
            n = int(entry["shape"].split("x")[0])
            if THOROUGH or n <= 500:
                rhs = self.put(f"b{len(systems)}.npy", self.random((n, 2)))
                blocks = 4 if BACKEND == "cuda" else 16
                matrix = str(DATA / entry["file"])
                systems.append((matrix, rhs, n // blocks + 1))
        for grid in self.grids():
            self.assert_residuals_under_twice_partials(grid, systems)

    def test_saved_factors_keep_their_rule_and_growth(self):
        options = ["--pivot", "tournament", "--block", 16, "-o", "A.lu"]
        made = self.solve(*generated(100), *options, command="factor", grid="2x1").report
        used = self.solve("--factors", "A.lu", self.put("b.npy", self.random(100))).report
        self.assertEqual(used["pivot"], "tournament")
        self.assertEqual(used["pivot_growth"], made["pivot_growth"])
        self.assertGreater(used["pivot_growth"], 1)


class NoPivoting(ProgramTest):
    def test_a_dominant_matrix_needs_none(self):
        for precision in ("native", "mixed"):
            options = ["--pivot", "none", "--precision", precision]
            outcome = self.solve(*generated(150, "dominant"), *options, grid="2x2")
            self.assert_solved(outcome)
            self.assertAlmostEqual(outcome.report["pivot_growth"], 1, delta=0.05)

    def test_a_tiny_pivot_is_mended_or_caught(self):
        a = self.random((40, 40))
        a[0, 0] = 1e-9
        self.assert_solved(self.solve(self.put("A.npy", a), "--pivot", "none", grid="2x1"))
        a[0, 0] = 1e-25
        outcome = self.solve(self.put("A.npy", a), "--pivot", "none", "-o", "X.npy", grid="2x1")
        self.assert_failed(
            outcome, "singular" if outcome.code == 3 else "inaccurate", "use partial pivoting"
        )
        self.assertEqual(self.files(), ["A.npy"])

    def test_a_zero_pivot_says_nothing_of_the_matrix(self):
        outcome = self.solve(self.put("A.npy", np.eye(2)[::-1]), "--pivot", "none")
        self.assert_failed(outcome, "singular", "column 1 ", "needs pivoting")
        self.assertEqual((outcome.report["rcond"], outcome.report["log_determinant"]), (None, None))


class Traffic(ProgramTest):
    def test_a_row_of_ranks_passes_the_panels_along(self):
        report = self.solve(*generated(64), "--block", 32, grid="1x2").report
        pivots, first, second = 33 * 8, 64 * 32 * 8, 32 * 32 * 8
        expected = {
            "bytes_sent": [first + pivots, second + pivots],
            "bytes_received": [second + pivots, first + pivots],
            "collectives": [4, 4],
            "bytes_loaded": [0, 0],
            "bytes_stored": [0, 0],
        }
        self.assertEqual(report["traffic"]["factor"], expected)
        solve = report["traffic"]["solve"]
        self.assertEqual(solve["bytes_sent"], solve["bytes_received"][::-1])
        self.assertGreater(solve["bytes_sent"][0], 0)
