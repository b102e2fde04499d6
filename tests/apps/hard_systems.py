"""Seeded small systems that are hard for LU, and their exact solutions."""

from decimal import Decimal, localcontext

import numpy as np
from program_test import DTYPES

DIGITS = 160
to_decimal = np.vectorize(Decimal, otypes=[object])


def exact_solution(a, b):
    """By elimination in DIGITS digits, rounded to double precision. None if A is singular."""
    if np.iscomplexobj(a):
        parts = exact_solution(
            np.block([[a.real, -a.imag], [a.imag, a.real]]), np.vstack([b.real, b.imag])
        )
        return None if parts is None else parts[: len(a)] + 1j * parts[len(a) :]
    n = len(a)
    with localcontext(prec=DIGITS):
        m = to_decimal(np.hstack([a, b]).astype(float))
        sizes = abs(m[:, :n])  # of the terms of each entry, to tell cancellation from smallness
        for k in range(n):
            p = k + np.argmax(abs(m[k:, k]) * (abs(m[k:, k]) > sizes[k:, k] / 10 ** (DIGITS - 30)))
            if abs(m[p, k]) <= sizes[p, k] / 10 ** (DIGITS - 30):
                return None
            m[[k, p]], sizes[[k, p]] = m[[p, k]], sizes[[p, k]]
            rows = k + 1 + np.flatnonzero(m[k + 1 :, k])
            terms = np.outer(m[rows, k] / m[k, k], m[k, k:])
            m[rows, k:] -= terms
            sizes[rows, k:] += abs(terms[:, : n - k])
        x = m[:, n:]
        for k in reversed(range(n)):
            x[k] = (x[k] - m[k, k + 1 : n] @ x[k + 1 :]) / m[k, k]
    return x.astype(float)


class Maker:
    """Each kind gives A and a solution, in double precision."""

    KINDS = ("graded", "nearly_singular", "singular", "growth", "sparse", "wide_x")

    def __init__(self, seed):
        self.rng = np.random.default_rng(seed)
        self.kind = self.KINDS[seed % len(self.KINDS)]
        self.letter = "sdcz"[seed // len(self.KINDS) % 4]
        self.digits = 7 if self.letter in "sc" else 16
        self.n = int(self.rng.integers(2, 21))

    def system(self):
        """A and B in the type. B is consistent, or else random."""
        a, x = getattr(self, self.kind)()
        consistent = self.kind == "wide_x" or self.rng.random() < 0.6
        b = a @ x if consistent else self.random(x.shape) * abs(a).max(axis=1, keepdims=True)
        return a.astype(DTYPES[self.letter]), b.astype(DTYPES[self.letter])

    def random(self, shape):
        values = self.rng.standard_normal(shape)
        return values + 1j * self.rng.standard_normal(shape) if self.letter in "cz" else values

    def columns(self, n=None):
        return self.random((n or self.n, self.rng.choice([1, 1, 1, 2, 6])))

    def units(self, n=None):
        reach = self.rng.uniform(0, 0.9 * self.digits)
        return 10 ** self.rng.uniform(-reach, reach, (n or self.n, 1))

    def in_units(self, a):
        """Of the equations, the unknowns, both or neither."""
        rows, columns = (self.units(len(a)) ** self.rng.integers(2) for _ in range(2))
        return rows * a * columns.T, self.columns(len(a)) / columns ** self.rng.integers(2)

    def graded(self):
        return self.in_units(self.random((self.n, self.n)))

    def nearly_singular(self):
        u, v = (np.linalg.qr(self.random((self.n, self.n)))[0] for _ in range(2))
        fall = np.linspace(0, 1, self.n) ** self.rng.choice([0.01, 1, 100])
        a = u * 10 ** (-self.rng.uniform(self.digits - 7, self.digits + 3) * fall) @ v
        return self.in_units(a) if self.rng.random() < 0.3 else (a, self.columns())

    def singular(self):
        rank = self.n - int(self.rng.choice([1, 1, self.n // 2]))
        left, right = (np.round(4 * self.random((self.n, rank))) for _ in range(2))
        return left @ right.T * 2 ** np.round(np.log2(self.units())), np.round(9 * self.columns())

    def growth(self):
        n = 2 * int(self.rng.integers(5, 36))
        if self.rng.random() < 0.5:  # Wilkinson's
            a = np.eye(n) - np.tril(np.ones((n, n)), -1) * self.rng.choice([1, 0.99, 0.7])
            a[:, -1] = 1
        else:  # Wright's, from multiple shooting
            step = self.rng.uniform(0.3, 0.9)
            block = np.exp(-step / 6) * np.array(
                [[np.cosh(step), np.sinh(step)], [np.sinh(step), np.cosh(step)]]
            )
            a = np.eye(n) - np.kron(np.eye(n // 2, k=-1), block / max(block.max(), 1))
            a[:2, -2:] = np.eye(2)
        return a * (1j if self.letter in "cz" else 1), self.columns(n)

    def sparse(self):
        kept = self.rng.random((self.n, self.n)) < self.rng.uniform(0, 0.3)
        kept[np.arange(self.n), self.rng.permutation(self.n)] = True
        sizes = 10 ** (self.rng.uniform(-1, 1, kept.shape) * self.rng.uniform(0, self.digits / 4))
        return self.in_units(self.random(kept.shape) * kept * sizes)

    def wide_x(self):
        a, x = self.sparse() if self.rng.random() < 0.5 else self.graded()
        return a, x * self.units() ** 0.7
