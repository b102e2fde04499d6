"""Output is exact, and appears whole or not at all."""

import signal

import numpy as np
from program_test import DTYPES, ProgramTest, generated, read_matrix
from serve_test import ServeTest

# Its inverse has 34 MiB, which take seconds to write as compressed text.
LARGE = [*generated(2100), "--block", 128]


class RoundTrips(ServeTest):
    def test_each_format_keeps_every_bit(self):
        requests, expected = [], []
        for letter, dtype in DTYPES.items():
            b = self.random((9, 3), letter) * 10.0 ** self.rng.integers(-30, 30, (9, 3))
            job = {"matrix": self.put("I.npy", np.eye(9)), "type": letter}
            previous = self.put(f"B{letter}.npy", b.astype(dtype))
            for name in [
                f"{letter}.mtx" if letter in "sz" else f"{letter}.mtx.gz",
                f"{letter}.npy",
            ]:
                requests.append(job | {"rhs": previous, "output": name})
                expected.append(b.astype(dtype))
                previous = name
        self.serve(requests, "--grid", "2x2", "--block", 2, ranks=4)
        for request, b in zip(requests, expected, strict=True):
            found = read_matrix(self.folder / request["output"]).astype(b.dtype)
            np.testing.assert_array_equal(found, b, err_msg=str(request))


class Refusals(ProgramTest):
    def test_an_unwritable_path_is_refused_before_any_work(self):
        (self.folder / "folder.npy").mkdir()
        for option, path, cause in [
            ("-o", "absent/X.npy", "No such file"),
            ("-o", "folder.npy", "is a directory"),
            ("-o", "X.txt", "unknown output format"),
            ("--trace", "absent/trace.json", "No such file"),
        ]:
            with self.subTest(path):
                outcome = self.solve(*generated(100), option, path, ranks=2)
                self.assert_failed(outcome, "invalid_input", path, cause)
                self.assertEqual(outcome.report["seconds"]["read"], 0)

    def test_an_unwritable_report(self):
        outcome = self.solve(*generated(4), "--report", "absent/report.json", "-o", "X.npy")
        self.assert_error(outcome, "invalid_input", "absent/report.json")
        self.assertEqual(self.files(), [])

    def test_an_input_is_never_overwritten(self):
        a = self.folder / self.put("A.npy", np.eye(2))
        (self.folder / "link.npy").symlink_to(a)
        for option in ["-o", "--report"]:
            outcome = self.solve("A.npy", option, "link.npy")
            self.assert_error(outcome, "invalid_input", "link.npy", "would overwrite")
            np.testing.assert_array_equal(np.load(a), np.eye(2))

    def test_nor_is_one_whose_option_is_misspelt(self):
        b = self.put("b.dat", "B")
        self.assertEqual(self.solve(*generated(4), f"--rsh={b}", "--report", b).code, 2)
        self.assertEqual((self.folder / b).read_text(), "B")

    def test_the_log_is_never_replaced(self):
        outcome = self.solve(*generated(4), "--report", "/dev/stderr")
        self.assert_error(outcome, "invalid_input", "would replace the file that stderr goes to")


class OlderOutput(ProgramTest):
    def setUp(self):
        super().setUp()
        self.older = self.folder / self.put("X.mtx.gz", "older")
        self.bytes = self.older.read_bytes()

    def assert_only_the_older_file_is_there(self):
        self.assertEqual(self.files(), [self.older.name])
        self.assertEqual(self.older.read_bytes(), self.bytes)

    def start_writing(self):
        job = self.start_solve(*LARGE, "-o", self.older, command="invert", grid="2x2")
        job.reach_factorization()
        job.reach(lambda: len(self.files()) > 1, "the hidden file")
        job.run_for(0.2)
        return job

    def test_success_replaces_it(self):
        self.assert_solved(self.solve(*generated(4), "-o", self.older))
        self.assertEqual(self.files(), [self.older.name])
        np.testing.assert_allclose(read_matrix(self.older), np.ones((4, 1)))

    def test_a_singular_matrix_keeps_it(self):
        outcome = self.solve(*generated(9, "zero-row"), "-o", self.older, grid="2x2")
        self.assert_failed(outcome, "singular")
        self.assert_only_the_older_file_is_there()

    def test_a_full_disk_keeps_it(self):
        self.older = self.older.rename(self.folder / "X.npy")
        # 32 MiB leaves room for the files behind MPI's and NCCL's shared memory.
        outcome = self.invert(*LARGE, "-o", "X.npy", grid="2x2", prelude="ulimit -f 32768")
        self.assert_failed(outcome, "resource", "rank 0 (", "X.npy: cannot write: File too")
        self.assert_only_the_older_file_is_there()

    def test_a_signal_while_writing_keeps_it(self):
        job = self.start_writing()
        job.signal_rank(2, signal.SIGTERM)
        self.assert_failed(job.finish(), "interrupted", "writing")
        self.assert_only_the_older_file_is_there()

    def test_killing_the_writer_keeps_it(self):
        job = self.start_writing()
        job.signal_rank(0, signal.SIGKILL)
        self.assertNotEqual(job.finish(10).code, 0)
        self.assertEqual(self.older.read_bytes(), self.bytes)


class Stdout(ProgramTest):
    def test_a_closed_pipe_does_not_undo_a_solve(self):
        outcome = self.solve(*generated(4), "-o", "X.npy", prelude="exec > >(true); wait $!")
        self.assertEqual((outcome.code, outcome.report["status"]), (0, "ok"))
        self.assertIn("cannot write to stdout: Broken pipe", outcome.stderr)
        self.assertEqual(self.files(), ["X.npy"])
