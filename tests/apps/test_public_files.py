"""Files that other people wrote, from the folder that LUSOLVE_TEST_DATA names."""

import csv
import os
import re
import unittest
from pathlib import Path

import numpy as np
from program_test import read_matrix, scaled_residual
from serve_test import ServeTest

DATA = os.environ.get("LUSOLVE_TEST_DATA") and Path(os.environ["LUSOLVE_TEST_DATA"]).resolve()
EPSILON = 2**-53
ALLOW = "--allow-ill-conditioned"
INVALID = "invalid_input"
GRIDS = ["2x2", "1x2", "2x1", "1x1"]


@unittest.skipUnless(DATA, "LUSOLVE_TEST_DATA is not set: the public matrices are not tested")
class PublicFiles(ServeTest):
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
        entries = self.entries("systems/")
        requests = [{"matrix": str(DATA / entry["file"])} for entry in entries]
        reports = self.serve(requests, "--precision", "mixed", ALLOW, status="singular")
        for entry, report in zip(entries, reports, strict=True):
            with self.subTest(entry["file"]):
                if int(entry["getrf_info"]) > 0:
                    self.assertEqual(report["status"], "singular")
                else:
                    self.assertIn(report["status"], ("ok", "ill_conditioned"), report["message"])
                    self.assertLess(report["residual"], 0.2)

    def test_systems_that_are_streamed(self):
        """With a quarter of a rank's share, or else with the least that the refusal asks for."""
        entries = self.entries("systems/")
        for grid, ranks in [("1x1", 1), ("2x2", 4), ("1x3", 3)]:
            client = self.connect("--grid", grid, ALLOW, ranks=ranks)
            for entry in entries:
                with self.subTest(entry["file"], grid=grid):
                    self.check_streamed(client, entry, ranks)
            client.close()

    def check_streamed(self, client, entry, ranks):
        request = {"matrix": str(DATA / entry["file"])}
        (usual,) = client.ask(request)
        memory = usual["n"] ** 2 * {"d": 8, "z": 16}[usual["type"]] / ranks / 4
        (report,) = client.ask(request | {"memory": memory})
        while needs := re.search(r"needs ([\d.]+) ([KM])iB", report["message"]):
            memory = max(
                memory * 1.01, (float(needs[1]) + 0.01) * {"K": 2**10, "M": 2**20}[needs[2]]
            )
            (report,) = client.ask(request | {"memory": memory})
        if int(entry["getrf_info"]) > 0:
            self.assertEqual(report["status"], "singular")
            return
        self.assertIn(report["status"], ("ok", "ill_conditioned"), report["message"])
        self.assertTrue(report["streamed"])
        self.assertLess(report["residual"], 0.2)
        if float(entry["rcond_1"]) > EPSILON:
            self.assertEqual(report["status"], "ok")
            self.assertTrue(0.1 < report["rcond"] / usual["rcond"] < 10)

    def test_a_sparse_and_a_complex_system_on_2x2(self):
        for name in ["west0479.mtx", "maxwell_electric_field_boundary.npy"]:
            with self.subTest(name):
                self.check_system(*self.entries(f"systems/{name}"), "2x2")

    def identity(self, n):
        return self.put(f"I{n}.npy", np.eye(n))

    def refusal_of(self, path):
        """What the message must say after the name, or None for a file that is read."""
        if path.parent.name == "invalid":
            return r":\d+: \S"
        if path.suffix == ".npy" and np.load(path).ndim not in (1, 2):
            return r": the array has \d dimensions"
        return None if np.isfinite(read_matrix(path)).all() else " has a NaN or an infinity in row"

    def paths(self):
        return [DATA / entry["file"] for entry in self.entries("format/")]

    def test_formats_that_are_refused(self):
        """As B, beside an identity of its height, so that its shape is not the reason."""
        paths = [path for path in self.paths() if self.refusal_of(path)]
        requests = [{"matrix": self.identity(1), "rhs": str(path)} for path in paths]
        for request, report in zip(requests, self.serve(requests, status=INVALID), strict=True):
            if height := re.search(r"the right-hand side is (\d+)x", report["message"]):
                request["matrix"] = self.identity(int(height[1]))
        for path, report in zip(paths, self.serve(requests, status=INVALID), strict=True):
            self.assertEqual(report["status"], INVALID, path)
            self.assertRegex(report["message"], re.escape(str(path)) + self.refusal_of(path))

    def test_formats_that_are_read(self):
        """As B, with the identity for A, so that X is what was read."""
        requests, expected = [], []
        for k, path in enumerate(path for path in self.paths() if not self.refusal_of(path)):
            twin = path.with_stem(path.stem + "_general")
            expected.append(read_matrix(twin if twin.exists() else path))
            identity = self.identity(len(expected[-1]))
            requests.append({"matrix": identity, "rhs": str(path), "output": f"X{k}.npy"})
        self.serve(requests)
        for request, matrix in zip(requests, expected, strict=True):
            found = read_matrix(self.folder / request["output"])
            np.testing.assert_array_equal(found, matrix, err_msg=request["rhs"])
