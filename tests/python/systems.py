"""What the tests share."""

import os
import subprocess
import sys
import textwrap
import time
from pathlib import Path

import numpy as np

TYPES = ["float32", "float64", "complex64", "complex128"]
HERE = Path(__file__).parent
FIXTURES = HERE.parent / "fixtures"
ON_GPU = os.environ.get("LUSOLVE_TEST_BACKEND") == "cuda"

# Its factorization has many steps, and lasts long enough to be disturbed.
LONG_ORDER = 12000 if ON_GPU else 2500


def random(rng, shape, dtype="float64"):
    x = rng.standard_normal(shape)
    if np.dtype(dtype).kind == "c":
        x = x + 1j * rng.standard_normal(shape)
    return x.astype(dtype)


def system(n, dtype="float64", columns=(), seed=0):
    """A has a condition number near 10, and needs pivoting."""
    rng = np.random.default_rng(seed)
    A = random(rng, (n, n), dtype)
    A[rng.permutation(n), np.arange(n)] += 3 * np.sqrt(n) + 2
    return A, random(rng, (n, *columns), dtype)


def hilbert(n):
    return 1 / (np.arange(n)[:, None] + np.arange(n) + 1)


def apply(A, trans):
    return {"N": A, "T": A.swapaxes(-1, -2), "H": A.conj().swapaxes(-1, -2)}[trans]


def assert_close(found, expected, epsilons=200):
    assert found.shape == expected.shape
    tolerance = epsilons * np.finfo(found.dtype).eps * np.abs(expected).max(initial=0)
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance, equal_nan=False)


def script(code):
    """The command that runs it in a new interpreter."""
    prelude = f"import sys; sys.path.append({str(HERE)!r}); import lusolve; from systems import *\n"
    return [sys.executable, "-u", "-c", prelude + textwrap.dedent(code)]


def run(command, **options):
    done = subprocess.run(
        command, capture_output=True, text=True, timeout=120, check=False, **options
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def is_running(process):
    try:
        status = Path(f"/proc/{process}/stat").read_text()
    except OSError:
        return False
    return status.rpartition(")")[2].split()[0] != "Z"


def parent_of(process):
    return int(Path(f"/proc/{process}/stat").read_text().rpartition(")")[2].split()[1])


def assert_end(processes, seconds=10):
    deadline = time.monotonic() + seconds
    while any(map(is_running, processes)) and time.monotonic() < deadline:
        time.sleep(0.05)
    assert not [process for process in processes if is_running(process)]


def resident_bytes(process="self"):
    return int(Path(f"/proc/{process}/statm").read_text().split()[1]) * os.sysconf("SC_PAGESIZE")


def open_files(process="self"):
    return len(os.listdir(f"/proc/{process}/fd"))
