"""The factors of a matrix."""

import os
from functools import cached_property
from typing import Any, NamedTuple

import numpy as np

from ._arrays import Kind, kind_of, require_single_range, working_type
from ._blocks import Blocks, Operand, entries, entrywise
from ._gradients import differentiable, needs_gradient
from ._rank import Form, Rank
from ._ranks import Kept, Ranks
from ._shapes import (
    Trans,
    as_columns,
    as_right_hand_sides,
    cast,
    is_complex,
    kind_of_solution,
    with_trans,
)

Path = str | bytes | os.PathLike[str] | os.PathLike[bytes]


def absolute(path: Path) -> bytes:
    """Workers do not follow the caller from folder to folder."""
    name = os.fsencode(path)
    if b"\0" in name:
        raise ValueError("the path has a null byte")
    return name if os.path.isabs(name) else os.path.join(os.getcwdb(), name)


class LogDeterminant(NamedTuple):
    sign: np.inexact[Any]
    logabsdet: np.floating[Any]


class Factors:
    """P A = L U, from `factor` or `load`. They take the devices' memory until they are dropped.

    Without A they cannot refine, so they promise less than `lusolve.solve`: they refuse only a
    result that is not finite or may have no right digit.
    """

    def __init__(self, context: object, ranks: Ranks, kept: Kept, form: Form, kind: Kind) -> None:
        self._context = context  # which closes when it is dropped
        self._ranks, self._kept, self._form, self._kind = ranks, kept, form, kind

    @property
    def shape(self) -> tuple[int, int]:
        return self._form.blocks.shape if self._form.blocks else self._form.local_shape

    @property
    def dtype(self) -> np.dtype[Any]:
        return np.dtype(self._form.dtype)

    @cached_property
    def rcond(self) -> float:
        """An estimate of the reciprocal of A's condition number, in the 1-norm."""
        self._ranks.begin_call()
        return self._ranks.run(Rank.rcond, None, self._kept.key)

    def solve(self, b: Operand, trans: Trans = "N") -> Operand:
        """The x of A x = b, in the precision of the factors. b is as for `lusolve.solve`."""
        self._ranks.begin_call()
        b = as_right_hand_sides(b, self.shape[0])
        given = working_type(entries(b), "b")
        if self._form.dtype in ("float32", "complex64") and given in ("float64", "complex128"):
            if isinstance(b, Blocks):
                raise ValueError(
                    f"the factors are {self.dtype}; give blocks of b in that precision"
                )
            require_single_range(b, "b", "scale it, or factor in double precision")
        kind = kind_of_solution(self._kind, b)

        def solve(b: Operand) -> Operand:
            return with_trans(
                trans,
                cast(b, self._form.dtype, kind),
                lambda b, transposed: as_columns(b, lambda B: self._solve(B, transposed)),
            )

        with kind.current():
            if is_complex(b) and self.dtype.kind != "c":
                real = solve(entrywise(lambda x: x.real, b))
                imaginary = solve(entrywise(lambda x: x.imag, b))
                x = entrywise(lambda x: x + 1j * entries(imaginary), real)
            else:
                x = solve(b)
            return entrywise(kind.adopt, x)

    def inv(self) -> Operand:
        """The inverse of A, as the kind of array that A was."""
        self._ranks.begin_call()
        with self._kind.current():
            X = self._ranks.run(Rank.invert, None, self._kept.key, self._form)
            return entrywise(self._kind.adopt, X)

    def slogdet(self) -> LogDeterminant:
        """The determinant is `sign * exp(logabsdet)`, as for `numpy.linalg.slogdet`."""
        self._ranks.begin_call()
        sign, log_abs = self._ranks.run(Rank.log_determinant, None, self._kept.key)
        sign_in_type = self.dtype.type(sign if self.dtype.kind == "c" else sign.real)
        return LogDeterminant(sign_in_type, sign_in_type.real.dtype.type(log_abs))

    def save(self, path: Path) -> None:
        """Writes a file, whole or not at all, for `load` or the program's `--factors`."""
        self._ranks.begin_call()
        self._ranks.run(Rank.save, None, self._kept.key, absolute(path))

    def __repr__(self) -> str:
        return "<lusolve.Factors of a {}x{} matrix of {}>".format(*self.shape, self.dtype)

    def __reduce__(self) -> str:
        raise TypeError("factors cannot be pickled or copied; use save and lusolve.load")

    def _solve(self, B: Operand, transposed: bool) -> Operand:
        kind = kind_of(entries(B))
        if needs_gradient(B):
            return differentiable(None, B, transposed, self._solve)
        reachable = self._ranks.within_reach(B)
        X = self._ranks.run(Rank.substitute, None, self._kept.key, reachable, transposed)
        return entrywise(kind.adopt, X)
