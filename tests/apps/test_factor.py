"""Factor once, and solve later."""

import contextlib
import os
import time

import numpy as np
from program_test import ProgramTest, generated, scaled_residual

KILLS = int(os.environ.get("LUSOLVE_TEST_KILLS", "3"))


class FactorTest(ProgramTest):
    def factor(self, *arguments, status="ok", **how):
        outcome = self.solve(*arguments, "-o", "A.lu", command="factor", **how)
        self.assert_solved(outcome, status)
        return outcome.report

    def solve_saved(self, *arguments, status="ok", **how):
        outcome = self.solve("--factors", "A.lu", *arguments, "-o", "X.npy", **how)
        self.assertEqual((outcome.code, outcome.report["status"]), (0, status), outcome.stderr)
        self.assertEqual("is ill-conditioned" in outcome.stderr, status != "ok")
        return outcome.report, np.load(self.folder / "X.npy")


class Saved(FactorTest):
    def test_factors_from_2x2_solve_on_1x3_in_other_blocks(self):
        for letter, options, trans in [
            ("d", [], "n"),
            ("z", ["--equilibrate"], "c"),
            ("s", ["--precision", "mixed"], "t"),
        ]:
            with self.subTest(letter):
                a, b = self.random((53, 53), letter), self.random((53, 3), letter)
                a *= np.logspace(0, 2, 53, dtype="f4")[:, None]
                made = self.factor(self.put("A.npy", a), "--block", 8, *options, grid="2x2")
                os.remove(self.folder / "A.npy")
                arguments = [self.put("B.npy", b), "--block", 5, "--trans", trans]
                used, x = self.solve_saved(*arguments, grid="1x3")
                self.assertLess(scaled_residual(a if trans == "n" else a.conj().T, x, b), 16)
                self.assertEqual((used["residual"], used["info"], used["tflops"]), (None,) * 3)
                self.assertAlmostEqual(used["rcond"] / made["rcond"], 1, 2)
                for key in ["type", "precision", "equilibrate", "rcond_is_rough"]:
                    self.assertEqual(used[key], made[key], key)

    def test_with_the_matrix_the_residual_is_checked(self):
        a, b = self.put("A.npy", self.random((30, 30))), self.put("B.npy", self.random(30))
        self.factor(a)
        for arguments in [["--matrix", a, b], [b, "--matrix", a], [a, b], [a, b, "--refine"]]:
            report, x = self.solve_saved(*arguments)
            self.assertLess(report["residual"], 16)
            self.assertEqual(x.shape, (30,))
        np.testing.assert_allclose(self.solve_saved("--matrix", a)[1], 1)

        other = ["--factors", "A.lu", "--matrix", self.put("other.npy", self.random((30, 30)))]
        for command, more in [("solve", [b]), ("invert", []), ("factor", [])]:
            outcome = self.solve(*other, *more, "-o", "wrong.npy", command=command)
            self.assert_failed(outcome, "inaccurate", "backward error")
        self.assertNotIn("wrong.npy", self.files())

    def test_without_room_for_a_copy_all_is_still_checked(self):
        tight = [*generated(1500), "--block", 32, "--memory", "33M"]
        outcome = self.solve(*tight, "-o", "A.lu", command="factor")
        self.assert_solved(outcome)
        self.assertIn("generated again", outcome.stderr)
        report, x = self.solve_saved(*tight)
        self.assertLess(report["residual"], 16)
        np.testing.assert_allclose(x, 1)

    def test_an_inverse(self):
        a = self.random((20, 20))
        self.factor(self.put("A.npy", a))
        np.testing.assert_allclose(self.solve_saved(command="invert")[1] @ a, np.eye(20), atol=1e-9)

    def test_the_warning_and_the_determinant_survive(self):
        self.factor(self.put("A.npy", np.diag([-1, 1e-20])), status="ill_conditioned")
        report, _ = self.solve_saved(self.put("B.npy", np.ones(2)), status="ill_conditioned")
        self.assertEqual(report["log_determinant"]["sign"], [-1, 0])
        self.assertAlmostEqual(report["log_determinant"]["log_abs"], np.log(1e-20))

    def test_mixed_precision_saves_native_factors_of_a_double_type(self):
        report = self.factor(*generated(40), "--precision", "mixed")
        self.assertIn("must work without A", report["fallback"])
        report, x = self.solve_saved(*generated(40))
        self.assertEqual(report["precision"], "native")
        np.testing.assert_allclose(x, 1, rtol=1e-11)


class Refusals(FactorTest):
    def test_bad_factors_are_not_saved(self):
        growing = np.eye(80) - np.tri(80, k=-1)
        growing[:, -1] = self.rng.uniform(0.5, 1, 80)
        for source, status in [
            (generated(9, "zero-row"), "singular"),
            ([self.put("A.npy", growing)], "inaccurate"),
        ]:
            self.assert_failed(self.solve(*source, "-o", "A.lu", command="factor"), status)
            self.assertEqual(self.files(), ["A.npy"])

    def test_a_solution_that_is_not_finite_is_never_ok(self):
        self.factor(self.put("A.npy", 1e-200 * np.eye(2)))
        b = self.put("B.npy", np.full(2, 1e200))
        self.assert_failed(
            self.solve("--factors", "A.lu", b, "-o", "X.npy"), "inaccurate", "finite"
        )
        self.assertNotIn("X.npy", self.files())

    def test_what_does_not_go_with_the_factors(self):
        self.factor(*generated(4))
        b = self.put("B.npy", np.ones(4))
        for arguments, phrase in [
            ([], "need a right-hand side"),
            ([b, "--refine"], "--refine needs A"),
            ([b, "--type", "s"], "of type d, not s"),
            ([b, "-o", "A.lu"], "would overwrite the --factors file"),
            ([b, b, "--matrix", b], "one file too many"),
            ([b, *generated(5)], "is 5x5, but the matrix of A.lu is 4x4"),
            ([self.put("long.npy", np.ones(5))], "must have 4 rows"),
            ([self.put("z.npy", np.ones(4, complex))], "the factors are real"),
        ]:
            with self.subTest(arguments):
                outcome = self.solve("--factors", "A.lu", *arguments)
                self.assert_failed(outcome, "invalid_input", phrase)


class Kill(FactorTest):
    def is_writing(self):
        with contextlib.suppress(FileNotFoundError):
            return any(path.stat().st_size for path in self.folder.glob(".lusolve-*"))

    def start_writing(self):
        for path in self.folder.glob(".lusolve-*"):
            path.unlink()
        job = self.start_solve(*generated(500), "-o", "A.lu", command="factor", grid="2x2")
        while job.process.poll() is None and not self.is_writing():
            time.sleep(0.0002)
        return job

    def test_the_name_always_holds_a_whole_file(self):
        """Each kill falls between the hidden file's creation and a little after its renaming."""
        saved = self.folder / "A.lu"
        job = self.start_writing()
        begun = time.monotonic()
        job.wait_until(saved.exists, "the factors")
        seconds = time.monotonic() - begun
        self.assert_solved(job.finish())
        np.testing.assert_allclose(self.solve_saved(*generated(500))[1], 1)
        whole = saved.read_bytes()

        cut_short = 0
        for fraction in [0, *self.rng.uniform(0, 1.2, KILLS - 1)]:
            saved.write_bytes(b"older")
            job = self.start_writing()
            time.sleep(fraction * seconds)
            job.kill()
            job.finish()
            self.assertTrue(saved.read_bytes() in (b"older", whole))
            cut_short += saved.read_bytes() == b"older"
        print(f"\n{cut_short} of {KILLS} kills came before the rename", flush=True)
