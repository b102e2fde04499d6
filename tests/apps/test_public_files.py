"""Files that other people wrote, from the folder that LUSOLVE_TEST_DATA names."""

import csv
import os
import re
import unittest
from pathlib import Path

import numpy as np
from program_test import ProgramTest, read_matrix, scaled_residual

DATA = os.environ.get("LUSOLVE_TEST_DATA") and Path(os.environ["LUSOLVE_TEST_DATA"]).resolve()
EPSILON = 2**-53
ALLOW = "--allow-ill-conditioned"
GRIDS = ["2x2", "1x2", "2x1", "1x1"]


@unittest.skipUnless(DATA, "LUSOLVE_TEST_DATA is not set: the public matrices are not tested")
class PublicFiles(ProgramTest):
    def entries(self, prefix):
        with open(DATA / "INDEX.tsv", encoding="utf-8") as index:
            rows = list(csv.DictReader(index, delimiter="\t", quoting=csv.QUOTE_NONE))
        chosen = [row for row in rows if row["file"].startswith(prefix)]
        self.assertGreater(len(chosen), 0)
        return chosen

    def check_condition(self, outcome, expected):
        rcond = outcome.report["rcond"]
        self.assert_solved(outcome, "ok" if expected > EPSILON else outcome.report["status"])
        if expected > EPSILON:
            self.assertTrue(expected / 10 <= rcond <= 10 * expected, f"{rcond} for {expected}")
        else:  # whether refinement converges there rests on rounding
            self.assertLess(rcond, EPSILON)

    def check_system(self, entry, grid):
        path, info = DATA / entry["file"], int(entry["getrf_info"])
        if info > 0:
            self.assert_failed(self.solve(path, grid=grid), "singular")
            outcome = self.solve(path, "--no-precheck", grid=grid)
            self.assert_failed(outcome, "singular", f"column {info} ")
            self.assertEqual((outcome.report["info"], outcome.report["rcond"]), (info, 0))
            return
        a = read_matrix(path)
        b = np.hstack([a.sum(axis=1, keepdims=True), a @ self.random((len(a), 1))])
        outcome = self.solve(path, self.put("B.npy", b), "-o", "X.npy", ALLOW, grid=grid)
        self.check_condition(outcome, float(entry["rcond_1"]))
        self.assertEqual("{n}x{n}".format(**outcome.report), entry["shape"])
        # Every residual in the index is below 0.05.
        self.assertLess(outcome.report["residual"], 0.2)
        self.assertLess(scaled_residual(a, np.load(self.folder / "X.npy"), b), 0.2)

    def test_systems(self):
        for number, entry in enumerate(self.entries("systems/")):
            with self.subTest(entry["file"]):
                self.check_system(entry, GRIDS[number % len(GRIDS)])

    def test_systems_in_mixed_precision(self):
        for entry in self.entries("systems/"):
            with self.subTest(entry["file"]):
                outcome = self.solve(DATA / entry["file"], "--precision", "mixed", ALLOW)
                if int(entry["getrf_info"]) > 0:
                    self.assert_failed(outcome, "singular")
                else:
                    self.assertEqual(outcome.code, 0, outcome.stderr)
                    self.assertLess(outcome.report["residual"], 0.2)

    def test_a_sparse_and_a_complex_system_on_2x2(self):
        for name in ["west0479.mtx", "maxwell_electric_field_boundary.npy"]:
            with self.subTest(name):
                self.check_system(*self.entries(f"systems/{name}"), "2x2")

    def check_refused(self, path, where):
        """As B, beside an identity of its height, so that its shape is not the reason."""
        outcome = self.solve(self.put("I.npy", np.eye(1)), path)
        if height := re.search(r"the right-hand side is (\d+)x", outcome.stderr):
            outcome = self.solve(self.put("I.npy", np.eye(int(height[1]))), path)
        self.assert_failed(outcome, "invalid_input")
        self.assertRegex(outcome.errors[0], re.escape(str(path)) + where)

    def check_read(self, path, expected):
        """As B, with the identity for A, so that X is what was read."""
        outcome = self.solve(self.put("I.npy", np.eye(len(expected))), path, "-o", "X.npy")
        self.assert_solved(outcome)
        np.testing.assert_array_equal(read_matrix(self.folder / "X.npy"), expected)

    def check_format(self, path):
        twin = path.with_stem(path.stem + "_general")
        if path.parent.name == "invalid":
            self.check_refused(path, r":\d+: \S")
        elif path.suffix == ".npy" and np.load(path).ndim not in (1, 2):
            self.check_refused(path, r": the array has \d dimensions")
        elif not np.isfinite(read_matrix(path)).all():
            self.check_refused(path, " has a NaN or an infinity in row")
        else:
            self.check_read(path, read_matrix(twin if twin.exists() else path))

    def test_formats(self):
        for entry in self.entries("format/"):
            with self.subTest(entry["file"]):
                self.check_format(DATA / entry["file"])
