"""What the tests of the program share: a folder, launches, and checks of their outcomes."""

import gzip
import os
import tempfile
import unittest
from pathlib import Path

import numpy as np
from job import BACKEND, Job

HAS_HDF5 = os.environ.get("LUSOLVE_HAS_HDF5", "ON") == "ON"
DTYPES = {"s": np.float32, "d": np.float64, "c": np.complex64, "z": np.complex128}
EXIT_CODES = {
    "ok": 0,
    "invalid_input": 2,
    "singular": 3,
    "inaccurate": 4,
    "resource": 5,
    "rank_lost": 6,
    "interrupted": 7,
    "ill_conditioned": 8,
}


def generated(n, kind="random"):
    return ["--generate", kind, "-n", n]


def array_text(matrix):
    """A matrix as a Matrix Market array, with every digit."""
    values = matrix.flatten(order="F").tolist()
    if np.iscomplexobj(matrix):
        field, lines = "complex", [f"{value.real!r} {value.imag!r}" for value in values]
    else:
        field, lines = "real", [repr(value) for value in values]
    size = f"{matrix.shape[0]} {matrix.shape[1]}"
    return "\n".join([f"%%MatrixMarket matrix array {field} general", size, *lines, ""])


def read_matrix(path):
    """A 2-D array from a well-formed file, read without the program's help."""
    if path.suffix == ".npy":
        array = np.load(path)
        return array.reshape(-1, 1) if array.ndim == 1 else array
    text = gzip.decompress(path.read_bytes()) if path.suffix == ".gz" else path.read_bytes()
    banner, *lines = text.decode().lower().strip().splitlines()
    _, kind, form, field, symmetry = banner.split()
    size, *rows = (line.split() for line in lines if line.strip()[:1] not in ("", "%"))
    m, n = int(size[0]), int(size[1]) if kind == "matrix" else 1
    table = np.array(rows, dtype=float)

    if form == "coordinate":
        i, j, table = table[:, 0].astype(int) - 1, table[:, 1].astype(int) - 1, table[:, 2:]
    elif symmetry == "general":
        j, i = np.divmod(np.arange(m * n), m)
    else:
        j, i = np.triu_indices(n, 1 if symmetry == "skew-symmetric" else 0)
    values = 1.0 if field == "pattern" else table @ ([1, 1j] if field == "complex" else [1])
    matrix = np.zeros((m, n), complex if field == "complex" else float)
    np.add.at(matrix, (i, j), values)

    mirror = matrix.T - np.diag(matrix.diagonal()) if symmetry != "general" else 0 * matrix
    return matrix + {"skew-symmetric": -mirror, "hermitian": mirror.conj()}.get(symmetry, mirror)


def scaled_residual(a, x, b):
    """HPL's figure for the worst column, computed in double precision."""
    epsilon = np.finfo(x.dtype).eps / 2
    a, x, b = (array.astype(complex).reshape(len(a), -1) for array in (a, x, b))
    scale = abs(a).sum(axis=1).max() * abs(x).max(axis=0) + abs(b).max(axis=0)
    return (abs(b - a @ x).max(axis=0) / scale).max() / (epsilon * len(a))


class ProgramTest(unittest.TestCase):
    """Each test runs the program in an empty folder of its own."""

    def setUp(self):
        scratch = tempfile.TemporaryDirectory(prefix="lusolve-test-")
        self.addCleanup(scratch.cleanup)
        self.scratch = Path(scratch.name)
        self.folder = self.scratch / "work"
        self.folder.mkdir()
        self.rng = np.random.default_rng(1)

    def random(self, shape, letter="d"):
        values = self.rng.uniform(-1, 1, shape)
        if letter in "cz":
            values = values + 1j * self.rng.uniform(-1, 1, shape)
        return values.astype(DTYPES[letter])

    def put(self, name, contents):
        """Writes text, bytes or an array, the last in the format that the name implies."""
        path = self.folder / name
        if isinstance(contents, np.ndarray):
            if path.suffix == ".npy":
                np.save(path, contents)
                return name
            contents = array_text(contents)
        data = contents.encode() if isinstance(contents, str) else contents
        path.write_bytes(gzip.compress(data) if path.suffix == ".gz" else data)
        return name

    def files(self):
        return sorted(path.name for path in self.folder.iterdir())

    def new_logs(self):
        return Path(tempfile.mkdtemp(dir=self.scratch))

    def start(self, *arguments, logs=None, **how):
        """Starts the program with exactly these arguments."""
        job = Job(arguments, self.folder, logs or self.new_logs(), **how)
        self.addCleanup(job.kill)
        return job

    def start_solve(self, *arguments, command="solve", grid=None, logs=None, **how):
        """Starts a solve or an inversion with a report, on the back end under test."""
        logs = logs or self.new_logs()
        options = ["--backend", BACKEND, "--report", logs / "report.json"]
        if grid:
            rows, cols = grid.split("x")
            how = {"ranks": int(rows) * int(cols)} | how
            options += ["--grid", grid]
        return self.start(command, *options, *arguments, logs=logs, **how)

    def solve(self, *arguments, **how):
        return self.start_solve(*arguments, **how).finish()

    def invert(self, *arguments, **how):
        return self.solve(*arguments, command="invert", **how)

    def assert_solved(self, outcome, status="ok"):
        self.assertEqual((outcome.code, outcome.errors), (0, []), outcome.stderr)
        self.assertEqual((outcome.report["status"], outcome.report["info"]), (status, 0))
        warnings = outcome.stderr.count("is ill-conditioned")
        self.assertEqual(warnings, int(status == "ill_conditioned"), outcome.stderr)
        self.assertLess(outcome.report["residual"], 16)
        self.assertEqual(outcome.stdout.count("residual"), 1, outcome.stdout)

    def assert_error(self, outcome, status, *phrases):
        """The exit code of `status`, and one message with all the phrases."""
        self.assertEqual(outcome.code, EXIT_CODES[status], outcome.stderr)
        self.assertEqual(len(outcome.errors), 1, outcome.stderr)
        self.assertEqual(outcome.stdout, "")
        for phrase in phrases:
            self.assertIn(phrase, outcome.errors[0])

    def assert_failed(self, outcome, status, *phrases):
        """As `assert_error`, with a report that says the same."""
        self.assert_error(outcome, status, *phrases)
        self.assertEqual(outcome.report["status"], status)
        self.assertEqual(outcome.report["message"], outcome.errors[0])
