"""Systems with a known, random solution, and systems with none."""

import numpy as np
from job import BACKEND, ROOT
from program_test import DTYPES, ProgramTest, generated, read_matrix, scaled_residual


class Solutions(ProgramTest):
    def check_random_x(self, grid, letter, store=np.asarray, suffix="npy", n=137):
        a, x = self.random((n, n), letter), self.random((n, 19), letter)
        b = a @ x
        files = self.put(f"A.{suffix}", store(a)), self.put(f"B.{suffix}", store(b))
        outcome = self.solve(*files, "-o", "X.npy", "--type", letter, "--block", 16, grid=grid)
        self.assert_solved(outcome)
        found = np.load(self.folder / "X.npy")
        self.assertEqual((found.dtype, found.shape), (x.dtype, x.shape))
        self.assertLess(scaled_residual(a, found, b), 1)
        self.assertLess(abs(found - x).max(), 30 * np.linalg.cond(a) * np.finfo(x.dtype).eps)

    def test_all_types_on_a_2x2_grid(self):
        for letter in DTYPES:
            with self.subTest(letter):
                self.check_random_x("2x2", letter)

    def test_other_grids(self):
        for grid, letter in zip(["1x1", "1x2", "2x1", "2x3", "3x2"], "zscdz", strict=True):
            with self.subTest(grid):
                self.check_random_x(grid, letter, store=np.asfortranarray)

    def test_text(self):
        self.check_random_x("2x2", "z", suffix="mtx.gz")
        self.check_random_x("2x1", "s", suffix="mtx")

    def test_big_endian(self):
        self.check_random_x("1x2", "c", store=lambda array: array.astype(">c8"))

    def test_a_file_of_many_tiles(self):
        self.check_random_x("2x1", "d", n=1500)

    def test_ranks_that_own_nothing(self):
        self.check_random_x("2x2", "d", n=1)

    def test_a_vector_gives_a_vector(self):
        a, x = self.rng.integers(-9, 9, (30, 30)), self.random(30)
        self.assert_solved(
            self.solve(self.put("A.npy", a), self.put("b.npy", a @ x), "-o", "x.npy")
        )
        np.testing.assert_allclose(np.load(self.folder / "x.npy"), x, atol=1e-10)

    def test_without_b_the_solution_is_ones(self):
        a = self.put("A.npy", self.random((50, 50)))
        self.assert_solved(self.solve(a, "-o", "x.npy", "--block", 8, grid="2x2"))
        np.testing.assert_allclose(np.load(self.folder / "x.npy"), np.ones(50), atol=1e-10)

    def test_the_type_loses_nothing_of_either_file(self):
        for of_a, of_b, expected in ["sss", "sdd", "scc", "dcz", "zsz"]:
            with self.subTest(of_a + of_b):
                a, b = self.random((5, 5), of_a), self.random(5, of_b)
                outcome = self.solve(self.put("A.npy", a), self.put("b.npy", b), "-o", "x.npy")
                self.assertEqual(outcome.report["type"], expected)
                self.assertLess(scaled_residual(a, np.load(self.folder / "x.npy"), b), 2)

    def test_empty_systems(self):
        for n, nrhs in [(0, 1), (7, 0)]:
            with self.subTest(n=n, nrhs=nrhs):
                arguments = [*generated(n), "--nrhs", nrhs, "-o", "X.npy"]
                self.assert_solved(self.solve(*arguments, grid="2x2"))
                self.assertEqual(np.load(self.folder / "X.npy").shape, (n, nrhs))

    def test_a_block_larger_than_the_matrix(self):
        self.assert_solved(self.solve(*generated(20), "--block", 2**63 - 1, grid="2x2"))

    def test_the_seed_alone_decides_a_generated_system(self):
        def solution(seed, grid):
            arguments = [*generated(60), "--nrhs", 2, "--seed", seed, "--block", 8, "-o", "X.npy"]
            self.assert_solved(self.solve(*arguments, grid=grid))
            return np.load(self.folder / "X.npy")

        first = solution(5, "2x2")
        self.assertEqual(solution(5, "2x2").tobytes(), first.tobytes())
        np.testing.assert_allclose(solution(5, None), first, atol=1e-9)
        self.assertGreater(abs(solution(6, None) - first).max(), 0.01)

    def test_the_example(self):
        a, b = ROOT / "examples/circuit.mtx", ROOT / "examples/sources.mtx"
        self.assert_solved(self.solve(a, b, "-o", "x.mtx", "--block", 2, grid="2x2"))
        expected = [[10], [4], [6], [-14]]
        np.testing.assert_allclose(read_matrix(self.folder / "x.mtx"), expected, atol=1e-12)


class NoSolution(ProgramTest):
    def test_the_precheck_names_a_zero_row_or_column(self):
        for what in ["row", "column"]:
            outcome = self.solve(*generated(100, f"zero-{what}"), "--block", 16, grid="2x2")
            self.assert_failed(outcome, "singular", f"{what} 51 is all zeros")
            self.assertIsNone(outcome.report["info"])

    def test_without_the_precheck_a_zero_row_gives_the_last_pivot(self):
        arguments = [*generated(100, "zero-row"), "--block", 16, "--no-precheck"]
        outcome = self.solve(*arguments, grid="2x2")
        self.assert_failed(outcome, "singular", "column 100")
        self.assertEqual(outcome.report["info"], 100)

    def test_a_matrix_of_ones(self):
        outcome = self.solve(self.put("A.mtx", np.ones((3, 3))))
        self.assert_failed(outcome, "singular", "column 2")
        self.assertEqual(outcome.report["info"], 2)

    def test_rounding_to_single_is_refused_if_a_whole_row_or_column_underflows(self):
        a, b = self.put("A.npy", np.array([[1, 1e-50], [0, 1]])), np.array([[1, 1e-40], [0, 2e-50]])
        self.assert_solved(self.solve(a, "--type", "s"))
        for name in "B.npy", "B.mtx":
            self.assert_solved(self.solve(a, self.put(name, b)))
            outcome = self.solve(a, name, "--type", "s", "--block", 1, grid="1x2")
            self.assert_failed(outcome, "invalid_input", f"{name}: column 2 is subnormal")
        self.assert_failed(self.solve("B.npy", "--type", "c"), "invalid_input", "column 2 is")
        outcome = self.solve(self.put("A.npy", np.diag([1, 1e-50])), "--type", "c")
        self.assert_failed(outcome, "singular", "row 2 is all zeros", "zero only in type c")
        outcome = self.solve(self.put("A.npy", np.eye(2)), self.put("B.npy", b**2), "--type", "s")
        self.assert_failed(outcome, "invalid_input", "B.npy: column 2 is zero once it is rounded")
        self.assert_solved(self.solve("A.npy", self.put("B.npy", np.zeros(2)), "--type", "s"))

    def test_a_solution_that_overflows_is_inaccurate(self):
        files = self.put("A.npy", 1e-300 * np.eye(2)), self.put("b.npy", np.full(2, 1e300))
        self.assert_failed(self.solve(*files), "inaccurate", "not finite")

    def test_nan_is_caught_without_the_precheck_too(self):
        a = self.random((40, 40))
        a[30, 7] = np.nan
        arguments = [self.put("A.npy", a), "--block", 8]
        outcome = self.solve(*arguments, grid="2x2")
        self.assert_failed(outcome, "invalid_input", "A.npy", "row 31, column 8")
        outcome = self.solve(*arguments, "--no-precheck", grid="2x2")
        self.assert_failed(outcome, "inaccurate", "not finite")


class Report(ProgramTest):
    def test_it_has_every_key(self):
        arguments = [*generated(200), "--nrhs", 3, "--type", "c", "--block", 32, "-o", "X.npy"]
        outcome = self.solve(*arguments, grid="2x2")
        self.assert_solved(outcome)
        report = outcome.report
        seconds, versions = report.pop("seconds"), report.pop("versions")
        self.assertEqual(
            list(seconds),
            ["read", "lock", "factor", "condition", "solve", "check", "write", "total"],
        )
        self.assertEqual(seconds.pop("lock"), 0)
        self.assertGreater(min(seconds.values()), 0)
        self.assertGreater(2 * seconds["total"], sum(seconds.values()))
        self.assertLessEqual({"lusolve", "mpi", "blas"}, set(versions))
        self.assertAlmostEqual(report.pop("tflops") * 1e12 * seconds["factor"] / 200**3, 8 / 3)
        self.assertGreater(report.pop("residual"), 0)
        self.assertEqual(report.pop("digits"), int(-np.log10(report.pop("forward_error"))))
        self.assertTrue(0 < report.pop("backward_error") < 2**-23)
        self.assertGreater(report.pop("rcond"), 0)
        self.assertEqual(list(report.pop("log_determinant")), ["sign", "log_abs"])
        self.assertGreater(report.pop("pivot_growth"), 1)
        self.assertEqual(list(report.pop("traffic")), ["factor", "solve"])
        self.assertIn("200x200", report.pop("message"))
        expected = {
            "status": "ok",
            "n": 200,
            "nrhs": 3,
            "type": "c",
            "backend": BACKEND,
            "transport": {"cpu": "mpi", "cuda": "nccl"}[BACKEND],
            "ranks": 4,
            "grid": "2x2",
            "block": 32,
            "pivot": "partial",
            "fitted": [],
            "precision": "native",
            "rcond_is_rough": False,
            "emulated_share": 0,
            "iterations": None,
            "fallback": None,
            "trans": "n",
            "equilibrate": False,
            "info": 0,
            "scaled": False,
            "shuffled": False,
            "streamed": False,
            "error_bounds": None,
        }
        self.assertEqual(report, expected)

    def test_one_rank_has_no_transport(self):
        report = self.solve(*generated(4)).report
        self.assertEqual((report["ranks"], report["grid"], report["transport"]), (1, "1x1", "none"))

    def test_odd_bytes_in_a_path_leave_it_valid(self):
        outcome = self.solve('a "b"\\ {}%s\t\udcff.npy')
        self.assert_failed(outcome, "invalid_input", 'a "b"\\ {}%s\t\ufffd.npy: cannot open')
