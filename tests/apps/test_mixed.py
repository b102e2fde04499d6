"""--precision mixed: refined or fallen back, but never a worse answer."""

import numpy as np
from program_test import ProgramTest, generated, scaled_residual

MIXED = ["--precision", "mixed"]


class Mixed(ProgramTest):
    def solution(self, a, b, *options, grid="2x2"):
        """The report, after the answer has been checked."""
        files = self.put("A.npy", a), self.put("B.npy", b)
        outcome = self.solve(*files, "-o", "X.npy", "--block", 16, *MIXED, *options, grid=grid)
        self.assert_solved(outcome)
        self.assertEqual(outcome.report["precision"], "mixed")
        applied = a.conj().T if "c" in options else a
        self.assertLess(scaled_residual(applied, np.load(self.folder / "X.npy"), b), 0.1)
        return outcome.report

    def assert_mixed(self, report):
        facts = report["fallback"], report["log_determinant"], report["rcond_is_rough"]
        self.assertEqual(facts, (None, None, True))

    def assert_fell_back(self, report, reason):
        self.assertIn(reason, report["fallback"])
        self.assertIsNotNone(report["log_determinant"])
        self.assertFalse(report["rcond_is_rough"])

    def test_each_type(self):
        for letter, trans in zip("sdcz", "ncnc", strict=True):
            with self.subTest(letter):
                a, b = self.random((60, 60), letter), self.random((60, 3), letter)
                report = self.solution(a, b, "--trans", trans)
                self.assert_mixed(report)
                self.assertEqual(report["iterations"] > 0, letter in "dz")

    def test_entries_of_any_size(self):
        for letter, digits in [("d", 100), ("s", 15)]:
            with self.subTest(letter):
                rows, columns = np.logspace(-digits, digits, 60), np.logspace(digits, -digits, 60)
                core = self.random((60, 60), letter)
                a = (rows[:, None] * core * columns).astype(core.dtype)
                b = rows.astype(core.dtype)
                self.assert_mixed(self.solution(a, b, "--equilibrate"))
                self.assert_mixed(self.solution(a, b))

    def test_rcond_is_that_of_the_matrix_as_given(self):
        for letter in "dc":
            a = self.random((50, 50), letter) * np.logspace(0, 2, 50, dtype="f4")[:, None]
            report = self.solution(a, self.random(50, letter), grid=None)
            self.assertTrue(0.9 < report["rcond"] * np.linalg.cond(a, 1).real < 3, report["rcond"])

    def test_scaling_loses_neither_b_nor_a_column(self):
        for dtype, large, small, x in [
            ("f8", 1e200, 1, 1.2345678e-122),
            ("f8", 1e200, 1, 1e-150),
            ("f4", 1e30, 1, 1.2345678e-14),
            ("f8", 1e200, 1e-200, 1),
        ]:
            a = np.array([[large, small], [large, -small]], dtype)
            files = self.put("A.npy", a), self.put("B.npy", a[:, 1] * np.array(x, dtype))
            for options in [MIXED, ["--equilibrate"]]:
                with self.subTest(dtype=dtype, x=x, options=options):
                    outcome = self.solve(*files, "-o", "X.npy", *options)
                    self.assertEqual(outcome.code, 0, outcome.stderr)
                    np.testing.assert_allclose(np.load(self.folder / "X.npy"), [0, x], rtol=1e-6)

    def test_an_unknown_that_rests_on_tiny_terms_is_as_exact_as_native(self):
        for tiny in 1e-20, 1e-50:
            a, x = np.array([[1, 0, 0], [0, 1, 0], [0, 1, tiny]]), np.array([1, 0, 1.23456789])
            self.solution(a, a @ x, "--equilibrate", grid=None)
            np.testing.assert_allclose(np.load(self.folder / "X.npy"), x, rtol=1e-15)

    def test_an_ill_conditioned_matrix_falls_back(self):
        left, _, right = np.linalg.svd(self.random((120, 120)))
        a = left * np.logspace(0, -13, 120) @ right
        self.assert_fell_back(self.solution(a, a @ self.random(120)), "stalled")

    def test_a_copy_that_is_singular_falls_back(self):
        a = np.eye(40)
        a[:2, :2] = [[1, 1], [1, 1 + 1e-10]]
        self.assert_fell_back(self.solution(a, self.random(40)), "zero pivot in column 2")

    def test_a_fallback_that_ends_singular_is_reported(self):
        outcome = self.solve(self.put("A.npy", np.ones((2, 2))), *MIXED)
        self.assert_failed(outcome, "singular", "column 2")
        self.assertIn("single-precision copy has a zero pivot", outcome.report["fallback"])

    def test_refinement_to_the_last_digit_stays_mixed(self):
        report = self.solution(self.random((40, 40)), self.random(40), "--refine", grid=None)
        self.assert_mixed(report)
        self.assertLess(report["error_bounds"][0]["forward"], 1e-15)

    def test_many_right_hand_sides_and_inverses_are_native(self):
        report = self.solution(self.random((40, 40)), self.random((40, 30)), grid=None)
        self.assert_fell_back(report, "faster")
        outcome = self.invert(*generated(5), *MIXED)
        self.assert_solved(outcome)
        self.assert_fell_back(outcome.report, "faster")

    def test_a_matrix_without_room_for_its_copy_is_native(self):
        outcome = self.solve(*generated(1500), "--memory", "22M", *MIXED)
        self.assert_solved(outcome)
        self.assert_fell_back(outcome.report, "no room")

    def test_singular_input_is_never_ok(self):
        for letter in "sd":
            options = ["--type", letter, *MIXED]
            outcome = self.solve(*generated(50, "zero-column"), "--no-precheck", *options)
            self.assert_failed(outcome, "singular", "column 26 ")
            for nrhs in [[], ["--nrhs", 0]]:
                outcome = self.solve(*generated(200, "duplicate-row"), *nrhs, *options)
                self.assertIn(outcome.report["status"], ["singular", "ill_conditioned"])

    def test_the_benchmark_checks_its_answers(self):
        for kind in ["random", "near-singular"]:
            options = ["-n", 200, "--type", "s,z" if kind == "random" else "d", "--repeats", 2]
            job = self.start("bench", *options, "--generate", kind, *MIXED, "--no-peer", ranks=2)
            outcome = job.finish()
            self.assertEqual(outcome.code, 0, outcome.stderr)
            self.assertIn("residual", outcome.stdout)
