"""Transposes, scaling, refinement, condition, determinant and inverse, against NumPy."""

import numpy as np
from program_test import DTYPES, ProgramTest, generated, scaled_residual

OPERATORS = {"n": lambda a: a, "t": lambda a: a.T, "c": lambda a: a.conj().T}


class ToolboxTest(ProgramTest):
    def solution(self, a, b, *options, grid="2x2"):
        """X, and the report."""
        files = self.put("A.npy", a), self.put("B.npy", b)
        outcome = self.solve(*files, "-o", "X.npy", "--block", 8, *options, grid=grid)
        self.assert_solved(outcome)
        return np.load(self.folder / "X.npy"), outcome.report

    def assert_determinant(self, report, a):
        sign, log_abs = np.linalg.slogdet(a.astype(complex))
        found, tolerance = report["log_determinant"], 1e4 * np.finfo(a.dtype).eps
        self.assertAlmostEqual(complex(*found["sign"]), sign, delta=tolerance)
        np.testing.assert_allclose(found["log_abs"], log_abs, rtol=1e-14, atol=tolerance)

    def assert_rcond(self, report, a):
        """The estimate of the inverse's norm is a lower bound."""
        ratio = report["rcond"] * np.linalg.cond(a.astype(complex), 1).real
        self.assertTrue(0.99 < ratio < 3, ratio)


class Transposes(ToolboxTest):
    def test_each_operator(self):
        for letter, trans, grid in zip(
            "sdczz", "tcctn", ["1x2", "2x1", "2x3", "2x2", None], strict=True
        ):
            with self.subTest(letter=letter, trans=trans):
                a, b = self.random((45, 45), letter), self.random((45, 11), letter)
                x, report = self.solution(a, b, "--trans", trans, grid=grid)
                self.assertEqual(report["trans"], trans)
                self.assertLess(scaled_residual(OPERATORS[trans](a), x, b), 1)
                self.assert_determinant(report, a)
                self.assert_rcond(report, a)

    def test_without_b_the_solution_is_ones(self):
        arguments = [*generated(30), "--type", "z", "--trans", "c", "--block", 4, "-o", "x.npy"]
        self.assert_solved(self.solve(*arguments, grid="2x2"))
        np.testing.assert_allclose(np.load(self.folder / "x.npy"), np.ones(30), atol=1e-10)


class Equilibration(ToolboxTest):
    def test_it_changes_rcond_but_not_x(self):
        a, b = np.array([[2, 2e20], [1, 1]]), np.array([2e20, 2])
        for options, least, most in [([], 0, 1e-19), (["--equilibrate"], 0.1, 1)]:
            x, report = self.solution(a, b, *options, grid=None)
            np.testing.assert_allclose(x, [1, 1])
            self.assertTrue(least < report["rcond"] < most, report["rcond"])
            self.assertEqual(report["equilibrate"], bool(options))

    def test_x_and_the_determinant_are_those_of_the_original(self):
        core, y = self.random((40, 40), "z"), self.random((40, 3), "z")
        rows, columns = 10.0 ** self.rng.integers(-8, 8, (2, 40, 1))
        a = rows * core * columns.T
        for trans, x in [("n", y / columns), ("c", y / rows)]:
            with self.subTest(trans):
                b = OPERATORS[trans](a) @ x
                found, report = self.solution(a, b, "--equilibrate", "--trans", trans)
                np.testing.assert_allclose(found, x, rtol=1e-7)
                self.assert_determinant(report, a)


class Refinement(ToolboxTest):
    def test_the_bounds_hold_for_each_column(self):
        for letter, options in [("s", ["--trans", "n"]), ("c", ["--trans", "c", "--equilibrate"])]:
            with self.subTest(letter):
                a, b = self.random((50, 50), letter), self.random((50, 3), letter)
                x, report = self.solution(a, b, "--refine", *options)
                exact = np.linalg.solve(OPERATORS[options[1]](a).astype(complex), b)
                errors = abs(x - exact).max(axis=0) / abs(x).max(axis=0)
                for error, bounds in zip(errors, report["error_bounds"], strict=True):
                    self.assertTrue(error < bounds["forward"] < 0.02, (error, bounds))
                    self.assertLess(bounds["backward"], 4 * 2**-24)

    def test_it_reaches_the_last_digit(self):
        a, x = np.round(99 * self.random((40, 40))), np.round(99 * self.random(40))
        found, report = self.solution(a, a @ (x + 100), "--refine")
        np.testing.assert_array_equal(found, x + 100)
        self.assertGreater(report["error_bounds"][0]["steps"], 0)


class Condition(ToolboxTest):
    def assert_refused(self, outcome):
        self.assert_failed(outcome, "singular" if outcome.code == 3 else "ill_conditioned")
        self.assertLess(outcome.report["rcond"], np.finfo(DTYPES[outcome.report["type"]]).eps / 2)

    def test_one_to_nine_is_refused(self):
        a = self.put("A.npy", np.arange(1, 10).reshape(3, 3))
        for letter in DTYPES:
            with self.subTest(letter):
                self.assert_refused(self.solve(a, "--type", letter))
                self.assert_refused(self.invert(a, "--type", letter, "--equilibrate"))
                self.assert_refused(self.solve(a, "--type", letter, "--block", 1, grid="2x2"))

    def test_a_duplicate_row_is_refused(self):
        for letter in DTYPES:
            for n, grid in [(3, None), (200, "2x2")]:
                with self.subTest(letter=letter, n=n):
                    arguments = [*generated(n, "duplicate-row"), "--type", letter, "--block", 16]
                    self.assert_refused(self.solve(*arguments, grid=grid))

    def test_a_right_solution_that_rests_on_last_digits_warns(self):
        a = self.put("A.npy", np.array([[1, 1], [1, 1 + 2**-23]]))
        for letter in "ds":
            outcome = self.solve(a, self.put("b.npy", np.array([2, 2])), "--type", letter)
            self.assert_solved(outcome)
            self.assertEqual("is nearly singular" in outcome.stderr, letter == "s")

    def test_a_determinant_past_the_largest_number(self):
        a = 1e200 * self.random((30, 30))
        options = ["--pivot", "partial", "--precision", "native"]
        _, report = self.solution(a, self.random(30), *options)
        self.assert_determinant(report, a)

    def test_a_singular_matrix_has_determinant_zero(self):
        report = self.solve(*generated(5, "zero-column")).report
        self.assertEqual(report["log_determinant"], {"sign": [0, 0], "log_abs": None})
        self.assertEqual(report["rcond"], 0)


class Inverse(ToolboxTest):
    def test_each_type(self):
        for letter, grid in zip(DTYPES, ["1x2", "2x3", "2x1", "2x2"], strict=True):
            with self.subTest(letter):
                a = self.random((61, 61), letter)
                options = ["-o", "X.npy", "--block", 8, f"--equilibrate={letter == 'z'}".lower()]
                outcome = self.invert(self.put("A.npy", a), *options, grid=grid)
                self.assert_solved(outcome)
                found, exact = np.load(self.folder / "X.npy"), np.linalg.inv(a.astype(complex))
                self.assertEqual(found.dtype, a.dtype)
                tolerance = 10 * np.linalg.cond(a) * np.finfo(a.dtype).eps * abs(exact).max()
                np.testing.assert_allclose(found, exact, rtol=0, atol=tolerance)
                self.assert_determinant(outcome.report, a)

    def test_orders_0_and_1(self):
        for n in [0, 1]:
            a = self.put("A.npy", 4 * np.eye(n))
            self.assert_solved(self.invert(a, "-o", "X.npy", grid="2x2"))
            np.testing.assert_array_equal(np.load(self.folder / "X.npy"), np.eye(n) / 4)

    def test_without_room_for_a_copy_a_is_generated_again(self):
        outcome = self.invert(*generated(1500), "--block", 32, "--memory", "50M")
        self.assert_solved(outcome)
        self.assertIn("generated again", outcome.stderr)

    def test_failures_leave_no_file(self):
        for a, status, phrase in [
            (np.ones((3, 3)), "singular", "column 2"),
            (1e-310 * np.eye(2), "inaccurate", "not finite"),
        ]:
            with self.subTest(phrase):
                outcome = self.invert(self.put("A.npy", a), "-o", "X.npy", grid="1x2")
                self.assert_failed(outcome, status, phrase)
                self.assertEqual(self.files(), ["A.npy"])

    def test_it_takes_no_right_hand_side(self):
        self.assert_failed(self.invert("A.npy", "B.npy"), "invalid_input", "B.npy")
