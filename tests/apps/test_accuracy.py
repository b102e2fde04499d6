"""Systems that plain LU gets wrong, under default options."""

from pathlib import Path

import numpy as np
from program_test import ProgramTest, read_matrix, scaled_residual

FIXTURES = Path(__file__).resolve().parents[1] / "fixtures"
GRIDS = ({}, {"grid": "2x2"})
TOLERANCES = {
    "units": 1e-13,
    "tridiagonal": 1e-13,
    "wilkinson": 1e-13,
    "shooting": 1e-13,
    "hilbert10": 1e-3,
    "hilbert6-single": 1e-3,
}


def case(name, part):
    return next((FIXTURES / "solve").glob(f"{name}-{part}.*"))


class Accuracy(ProgramTest):
    def assert_right(self, outcome, exact, tolerance):
        self.assertEqual((outcome.code, outcome.report["status"]), (0, "ok"), outcome.stderr)
        x = np.load(self.folder / "X.npy")
        error = abs(x - exact.reshape(x.shape)).max() / abs(exact).max()
        self.assertLessEqual(error, min(tolerance, 10 * outcome.report["forward_error"]))
        self.assertGreaterEqual(outcome.report["digits"], 3)
        self.assertRegex(outcome.stdout, rf"digits +{outcome.report['digits']} ")

    def test_hard_systems_are_solved(self):
        for name, tolerance in TOLERANCES.items():
            for how in GRIDS:
                with self.subTest(name, **how):
                    outcome = self.solve(case(name, "A"), case(name, "b"), "-o", "X.npy", **how)
                    self.assert_right(outcome, np.load(case(name, "x")), tolerance)
                    self.assertEqual(outcome.report["shuffled"], name in ("wilkinson", "shooting"))

    def test_singular_systems_leave_no_x(self):
        for how in GRIDS:
            outcome = self.solve(
                case("hilbert20", "A"), case("hilbert20", "b"), "-o", "X.npy", **how
            )
            self.assert_failed(
                outcome,
                "ill_conditioned",
                "singular to working precision",
                "--allow-ill-conditioned",
            )
            outcome = self.solve(case("rank-two", "A"), case("rank-two", "b"), "-o", "X.npy", **how)
            self.assert_failed(
                outcome, "singular" if outcome.code == 3 else "ill_conditioned", "singular"
            )
        self.assertEqual(self.files(), [])

    def test_every_command_refuses_unless_it_is_allowed(self):
        for command, output in (("solve", "X.npy"), ("invert", "Y.npy"), ("factor", "A.lu")):
            arguments = (case("hilbert20", "A"), "-o", output)
            self.assert_failed(self.solve(*arguments, command=command), "ill_conditioned")
            self.assertNotIn(output, self.files())
            outcome = self.solve(*arguments, "--allow-ill-conditioned", command=command)
            self.assert_solved(outcome, "ill_conditioned")
            self.assertIn(output, self.files())
        a = np.load(case("hilbert20", "A"))
        self.assertLess(scaled_residual(a, np.load(self.folder / "X.npy"), a.sum(axis=1)), 16)
        outcome = self.solve("--factors", "A.lu", case("hilbert20", "b"))
        self.assert_failed(outcome, "ill_conditioned", "for its factors alone", "--matrix")

    def test_saved_factors_keep_their_scales_and_their_shuffle(self):
        for name in ("units", "tridiagonal", "wilkinson", "shooting"):
            with self.subTest(name):
                self.assert_solved(
                    self.solve(case(name, "A"), "-o", "A.lu", command="factor", grid="1x2")
                )
                for given in ([], ["--matrix", case(name, "A")]):
                    outcome = self.solve(
                        "--factors", "A.lu", *given, case(name, "b"), "-o", "X.npy"
                    )
                    self.assert_right(outcome, np.load(case(name, "x")), 1e-12)

    def test_shuffled_factors_give_the_inverse_the_determinant_and_transposed_solves(self):
        a = read_matrix(case("wilkinson", "A"))
        b = np.load(case("wilkinson", "b"))
        q, r = np.linalg.qr(a)
        inverse = np.linalg.solve(r, q.T)
        for how in GRIDS:
            outcome = self.invert(case("wilkinson", "A"), "-o", "X.npy", "--block", 7, **how)
            self.assert_right(outcome, inverse, 1e-13)
            determinant = outcome.report["log_determinant"]
            self.assertEqual(determinant["sign"], [1, 0])
            self.assertAlmostEqual(determinant["log_abs"], (len(a) - 1) * np.log(2))
            outcome = self.solve(
                case("wilkinson", "A"), case("wilkinson", "b"), "--trans", "t", "-o", "X.npy", **how
            )
            self.assert_solved(outcome)
            np.testing.assert_allclose(np.load(self.folder / "X.npy"), inverse.T @ b, atol=1e-12)

    def test_a_is_read_again_where_there_is_no_room_for_a_copy(self):
        n = 1500
        a = np.eye(n) - np.tril(np.ones((n, n)), -1) / 8
        a[:, -1] = 1
        x = np.round(9 * self.random((n, 2)))
        a *= 2.0 ** self.rng.integers(-40, 40, (n, 1))
        files = (self.put("A.npy", a), self.put("B.npy", a @ x), "-o", "X.npy", "--block", 64)
        for how, memory in zip(GRIDS, ("32M", "14M"), strict=True):
            outcome = self.solve(*files, "--memory", memory, **how)
            self.assertIn("it will be read again", outcome.stderr)
            self.assert_right(outcome, x, 1e-11)
            self.assertTrue(outcome.report["scaled"] and outcome.report["shuffled"])

    def test_units_beyond_the_range_of_the_type_give_the_right_x_or_none(self):
        for a in np.diag([1e200, 1e-200]), np.diag([1e25, 1e-25]).astype(np.float32):
            matrix, b = self.put("A.npy", a), self.put("b.npy", a.diagonal())
            self.assert_solved(self.solve(matrix, "-o", "A.lu", command="factor"))
            for source in [matrix], ["--factors", "A.lu"]:
                self.assert_right(self.solve(*source, b, "-o", "X.npy"), np.ones(2), 1e-6)
                outcome = self.solve(*source, b, "-o", "X.npy", "--trans", "t")
                if outcome.code == 0:
                    self.assert_right(outcome, np.ones(2), 1e-6)
                else:
                    self.assert_failed(outcome, "ill_conditioned")
        a = np.array([[1e20, 1e-20], [1e20, 3e-20]], np.float32)
        self.assert_solved(self.solve(self.put("A.npy", a), command="factor"))

    def test_entries_near_the_largest_float(self):
        a = np.float32(4e35) * np.array([[1, -1], [1, -1.03125]], np.float32)
        b = np.array([0, -1e38], np.float32)
        exact = np.linalg.solve(a.astype(float), b.astype(float))
        self.assertAlmostEqual(exact[0], 8e3, delta=1)
        for how in GRIDS:
            outcome = self.solve(self.put("A.npy", a), self.put("b.npy", b), "-o", "X.npy", **how)
            self.assert_right(outcome, exact, 1e-6)
