"""--products: what runs on the tensor cores, and what the report says of it."""

import numpy as np
from job import BACKEND
from program_test import ProgramTest, generated, read_matrix

FORCED = ["--products", "emulated", "--block", 16]


class Products(ProgramTest):
    def test_small_systems_stay_native(self):
        for options in [], ["--products", "native"]:
            outcome = self.solve(*generated(200), *options)
            self.assert_solved(outcome)
            self.assertEqual(outcome.report["emulated_share"], 0)

    def test_emulated_solutions_are_right_and_repeat(self):
        for letter, grid in ("s", None), ("d", "2x2"), ("c", None), ("z", "1x2"):
            with self.subTest(letter):
                a, b = self.random((130, 130), letter), self.random((130, 20), letter)
                files = self.put("A.npy", a), self.put("B.npy", b)
                for name in "X.npy", "again.npy":
                    outcome = self.solve(*files, "-o", name, *FORCED, grid=grid)
                    self.assert_solved(outcome)
                    self.assertGreater(outcome.report["emulated_share"], 0.5)
                x = read_matrix(self.folder / "X.npy")
                np.testing.assert_array_equal(x, read_matrix(self.folder / "again.npy"))
                exact = np.linalg.solve(a.astype(complex), b)
                self.assertLess(abs(x - exact).max(), 1e4 * np.finfo(x.dtype).eps * abs(x).max())

    def test_inverse(self):
        a = self.random((100, 100), "z")
        self.assert_solved(self.invert(self.put("A.npy", a), "-o", "X.npy", *FORCED))
        np.testing.assert_allclose(a @ read_matrix(self.folder / "X.npy"), np.eye(100), atol=1e-12)

    def test_mixed_precision_refines_unguarded_factors(self):
        for letter in "dz":
            outcome = self.solve(*generated(150), "--type", letter, "--precision", "mixed", *FORCED)
            self.assert_solved(outcome)
            self.assertIsNone(outcome.report["fallback"])
            self.assertGreater(outcome.report["emulated_share"], 0.5)

    def test_singular_input_is_reported(self):
        for kind in "zero-row", "zero-column":
            outcome = self.solve(*generated(100, kind), "--no-precheck", *FORCED)
            self.assert_failed(outcome, "singular", "exactly zero")

    def test_a_system_without_room_for_the_scratch_runs_natively(self):
        arguments = [*generated(300), "--type", "z", *FORCED]
        tight = self.solve(*arguments, "--memory", "6M")
        self.assert_solved(tight)
        self.assertEqual(tight.report["emulated_share"], 0)
        self.assertGreater(self.solve(*arguments).report["emulated_share"], 0.5)

    def test_helmholtz_is_the_combined_field_operator(self):
        """A constant density on the unit sphere is an eigenfunction, with a known eigenvalue."""
        n = 1500 if BACKEND == "cpu" else 6000
        outcome = self.invert(*generated(n, "helmholtz"), "--type", "z", "-o", "X.npy")
        self.assert_solved(outcome)
        k = 2 * np.pi / (10 * np.sqrt(4 * np.pi / n))
        single = np.exp(1j * k) * np.sin(k) / k
        double = np.exp(1j * k) * (np.cos(k) - np.sin(k) / k) - 0.5
        densities = read_matrix(self.folder / "X.npy").sum(axis=1)
        self.assertLess(abs(np.median(densities * (0.5 + double - 1j * k * single)) - 1), 0.1)

    def test_bad_kind(self):
        outcome = self.solve(*generated(10), "--products", "int8")
        self.assert_failed(outcome, "invalid_input", "--products", "auto", "native")
