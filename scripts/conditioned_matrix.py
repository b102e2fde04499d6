#!/usr/bin/env python3
"""Writes a dense matrix with a given condition number: conditioned_matrix.py N CONDITION A.npy

It is a random circulant, whose singular values are the sizes of its Fourier coefficients. They fall
geometrically, so that rounding meets trouble at every scale and not in a few directions only.
"""

import sys
from pathlib import Path

import numpy as np


def write(n: int, condition: float, path: Path) -> None:
    random = np.random.default_rng(0)
    sizes = random.permutation(np.geomspace(1, 1 / condition, n // 2 + 1))
    phases = np.exp(2j * np.pi * random.random(sizes.size))
    phases[[0, -1]] = 1  # those that a real matrix must have real
    twice = np.tile(np.fft.irfft(sizes * phases, n), 2)
    with path.open("wb") as file:
        header = {"descr": twice.dtype.str, "fortran_order": True, "shape": (n, n)}
        np.lib.format.write_array_header_1_0(file, header)
        for j in range(n):
            file.write(twice[n - j : 2 * n - j].data)


if __name__ == "__main__":
    if len(sys.argv) != 4:
        sys.exit(__doc__)
    write(int(sys.argv[1]), float(sys.argv[2]), Path(sys.argv[3]))
