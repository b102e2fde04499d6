"""Factor once, and solve later."""

import contextlib
import os
import time

import numpy as np
from job import ROOT
from program_test import generated
from serve_test import ServeTest

KILLS = int(os.environ.get("LUSOLVE_TEST_KILLS", "2"))


class FactorTest(ServeTest):
    """Tests with many cases give them to one `serve`, which saves launches."""

    def factor(self, *arguments, **how):
        outcome = self.solve(*arguments, "-o", "A.lu", command="factor", **how)
        self.assert_solved(outcome)
        return outcome.report

    def solve_saved(self, *arguments, **how):
        outcome = self.solve("--factors", "A.lu", *arguments, "-o", "X.npy", **how)
        self.assertEqual((outcome.code, outcome.report["status"]), (0, "ok"), outcome.stderr)
        return outcome.report, np.load(self.folder / "X.npy")


class Saved(FactorTest):
    def test_factors_from_2x2_solve_on_1x3_in_other_blocks(self):
        cases = {
            "d": ({}, "n"),
            "z": ({"equilibrate": True}, "c"),
            "s": ({"precision": "mixed"}, "t"),
        }
        systems, factors, solves = {}, [], []
        for letter, (options, trans) in cases.items():
            a, b = self.random((53, 53), letter), self.random((53, 3), letter)
            a *= np.logspace(0, 2, 53, dtype="f4")[:, None]
            systems[letter] = a if trans == "n" else a.conj().T, f"X{letter}.npy", b
            matrix, rhs = self.put(f"A{letter}.npy", a), self.put(f"B{letter}.npy", b)
            factors.append({"op": "factor", "matrix": matrix, "output": letter, **options})
            solves.append(
                {"factors": letter, "rhs": rhs, "output": f"X{letter}.npy", "trans": trans}
            )
        all_made = self.serve(factors, "--grid", "2x2", "--block", 8, ranks=4)
        for request in factors:
            os.remove(self.folder / request["matrix"])
        all_used = self.serve(solves, "--grid", "1x3", "--block", 5, ranks=3)
        for system, made, used in zip(systems.values(), all_made, all_used, strict=True):
            self.assert_solves(*system)
            self.assertLess(made["residual"], 16)
            self.assertEqual((used["residual"], used["info"], used["tflops"]), (None,) * 3)
            self.assertAlmostEqual(used["rcond"] / made["rcond"], 1, 2)
            for key in ["type", "precision", "equilibrate", "rcond_is_rough"]:
                self.assertEqual(used[key], made[key], key)

    def test_with_the_matrix_the_residual_is_checked(self):
        matrix = self.random((30, 30))
        a, b = self.put("A.npy", matrix), self.put("B.npy", self.random(30))
        other = {"factors": "A.lu", "matrix": self.put("other.npy", matrix.T), "output": "no.npy"}
        wrong = [{"rhs": b}, {"op": "invert"}, {"op": "factor", "output": "no.lu"}]
        self.assert_refused(
            [(other | more, "inaccurate", "another matrix than other.npy") for more in wrong],
            before=[
                {"op": "factor", "matrix": a, "output": "A.lu"},
                {"factors": "A.lu", "matrix": a, "output": "ones.npy"},
                {"factors": "A.lu", "op": "invert", "output": "I.npy"},
            ],
        )
        self.assertFalse({"no.npy", "no.lu"} & set(self.files()))
        np.testing.assert_allclose(np.load(self.folder / "ones.npy"), 1)
        np.testing.assert_allclose(np.load(self.folder / "I.npy") @ matrix, np.eye(30), atol=1e-9)

        for arguments in [["--matrix", a, b], [b, "--matrix", a], [a, b, "--refine"]]:
            report, x = self.solve_saved(*arguments)
            self.assertLess(report["residual"], 16)
            self.assertEqual(x.shape, (30,))

    def test_without_room_for_a_copy_all_is_still_checked(self):
        tight = [*generated(1500), "--block", 32, "--memory", "33M"]
        outcome = self.solve(*tight, "-o", "A.lu", command="factor")
        self.assert_solved(outcome)
        self.assertIn("generated again", outcome.stderr)
        report, x = self.solve_saved(*tight)
        self.assertLess(report["residual"], 16)
        np.testing.assert_allclose(x, 1)

    def test_files_of_release_0_1_0_still_solve(self):
        a = [*generated(6, "graded"), "--seed", 1]
        for name, letter in {"plain": "d", "equilibrated": "z", "mixed": "s"}.items():
            with self.subTest(name):
                self.put("A.lu", (ROOT / f"tests/fixtures/factors-0.1.0/{name}.lu").read_bytes())
                b = self.put("B.npy", self.random(6, letter))
                _, alone = self.solve_saved(b, grid="1x2")
                report, checked = self.solve_saved(b, *a)
                self.assertLess(abs(alone - checked).max(), 1e-4 * abs(checked).max())
                self.assertEqual((report["type"], report["info"]), (letter, None))
                self.assertEqual(report["equilibrate"], name == "equilibrated")

    def test_the_condition_and_the_determinant_survive(self):
        self.factor(self.put("A.npy", np.diag([-1, 1e-20])))
        report, _ = self.solve_saved(self.put("B.npy", np.ones(2)))
        self.assertAlmostEqual(report["rcond"] / 1e-20, 1)
        self.assertEqual(report["log_determinant"]["sign"], [-1, 0])
        self.assertAlmostEqual(report["log_determinant"]["log_abs"], np.log(1e-20))

    def test_mixed_precision_saves_native_factors_of_a_double_type(self):
        a = {"generate": "random", "n": 40}
        made, used = self.serve(
            [
                {**a, "op": "factor", "precision": "mixed", "output": "A.lu"},
                {**a, "factors": "A.lu", "output": "X.npy"},
            ]
        )
        self.assertIn("must work without A", made["fallback"])
        self.assertEqual(used["precision"], "native")
        np.testing.assert_allclose(np.load(self.folder / "X.npy"), 1, rtol=1e-11)


class Refusals(FactorTest):
    def test_bad_factors_are_not_saved_and_replace_no_matrix(self):
        hilbert = 1 / np.add.outer(np.arange(20), np.arange(1, 21))
        save = {"op": "factor", "output": "A.lu"}
        good = {**save, "generate": "random", "n": 9}
        names = [self.put("A.npy", hilbert), "p.H5", "run.h5:/lu", "A.mtx.gz", "A.bin"]
        self.assert_refused(
            [
                ({**good, "generate": "zero-row"}, "singular", "row"),
                ({**save, "matrix": "A.npy"}, "ill_conditioned", "working precision"),
                *(({**good, "output": name}, "invalid_input", "such as .lu") for name in names),
            ]
        )
        self.assertEqual(self.files(), ["A.npy", "jobs.jsonl"])
        np.testing.assert_array_equal(np.load(self.folder / "A.npy"), hilbert)

    def test_what_does_not_go_with_the_factors(self):
        b = self.put("B.npy", np.ones(4))
        use = {"factors": "A.lu", "rhs": b, "output": "X.npy"}
        mistakes = [
            ({"rhs": None}, "need a right-hand side"),
            ({"refine": True}, "--refine needs A"),
            ({"type": "s"}, "of type d, not s"),
            ({"output": "A.lu"}, "would overwrite the --factors file"),
            ({"generate": "random", "n": 5}, "is 5x5, but the matrix of A.lu is 4x4"),
            ({"rhs": self.put("long.npy", np.ones(5))}, "must have 4 rows"),
            ({"rhs": self.put("z.npy", np.ones(4, complex))}, "the factors are real"),
        ]
        tiny = self.put("A.npy", 1e-200 * np.eye(4))
        self.assert_refused(
            [
                (use | {"rhs": self.put("huge.npy", np.full(4, 1e200))}, "inaccurate", "finite"),
                *((use | more, "invalid_input", phrase) for more, phrase in mistakes),
            ],
            before=[{"op": "factor", "matrix": tiny, "output": "A.lu"}],
        )
        self.assertNotIn("X.npy", self.files())
        outcome = self.solve("--factors", "A.lu", b, b, "--matrix", b)
        self.assert_failed(outcome, "invalid_input", "one file too many")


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
