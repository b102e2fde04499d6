"""The grid, block and pivoting that a job takes where its defaults would not fit."""

import unittest

import numpy as np
from job import BACKEND
from program_test import generated
from serve_test import ServeTest


def choices(report):
    return [report[key] for key in ("grid", "block", "pivot", "fitted")]


@unittest.skipUnless(BACKEND == "cpu", "the sizes are those of its workspace")
class Fitting(ServeTest):
    def test_a_smaller_block_gives_the_bits_of_asking_for_it(self):
        """In blocks of 128 a rank needs 24 MiB."""
        system = [*generated(2100), "--memory", "22M"]
        fitted = self.solve(*system, "-o", "x.npy", ranks=2)
        self.assert_solved(fitted)
        self.assertEqual(choices(fitted.report), ["1x2", 64, "partial", ["block"]])
        self.assertEqual(fitted.stderr.count("taking --block 64 in place of 128"), 1)

        asked = self.solve(*system, "--block", 64, "-o", "y.npy", ranks=2)
        self.assertEqual(asked.report["fitted"], [])
        self.assertNotIn("to fit", asked.stderr)
        np.testing.assert_array_equal(*(np.load(self.folder / f) for f in ("x.npy", "y.npy")))

    def test_what_is_fixed_stays_and_the_pivots_change_last(self):
        system = {"generate": "random", "n": 2000}
        uneven = {**system, "block": 1000, "memory": "20M"}  # half of a 1x4 grid holds nothing
        tall = {**system, "grid": "4x1", "memory": 14.4e6}
        cases = [
            (system, False, ["1x4", 32, "partial", []]),
            (uneven, False, ["2x2", 1000, "partial", ["grid"]]),
            ({**uneven, "grid": "1x4"}, True, ["1x4", 1000, "partial", []]),
            (tall, False, ["4x1", 32, "partial", []]),
            ({**tall, "block": 64}, False, ["4x1", 64, "tournament", ["pivot"]]),
            ({**tall, "block": 64, "pivot": "partial"}, True, ["4x1", 64, "partial", []]),
            ({**system, "memory": "5M"}, True, ["1x4", 32, "partial", []]),
        ]
        reports = self.serve([request for request, _, _ in cases], ranks=4)
        for (request, streamed, chosen), report in zip(cases, reports, strict=True):
            self.assertEqual((report["streamed"], choices(report)), (streamed, chosen), request)
        self.assertRegex(self.outcome.stderr, "warning: .*--pivot tournament in place of partial")

    def test_each_kind_of_job_counts_its_own_matrices(self):
        """On a 1x4 grid a rank holds 15 MiB of each matrix, and on a 2x2 grid half of that."""
        system = {"generate": "random", "n": 2000}
        cases = [
            ({**system, "op": "factor", "memory": "20M", "output": "A.lu"}, "2x2"),
            ({"factors": "A.lu", "nrhs": 1, "memory": "20M"}, "1x4"),  # it needs no workspace
            ({**system, "op": "factor", "memory": "35M"}, "1x4"),
            ({**system, "op": "invert", "memory": "35M"}, "2x2"),
            ({**system, "op": "factor", "memory": "35M", "name": "f"}, "2x2"),
            ({"factors": "f", "nrhs": 1}, "2x2"),
        ]
        reports = self.serve([request for request, _ in cases], "--block", 1000, ranks=4)
        self.assertEqual([report["grid"] for report in reports], [grid for _, grid in cases])
