"""The functions that need no context. They make theirs when first needed, and keep them."""

import math
import os
import threading
from collections.abc import Callable
from functools import cache
from typing import Unpack

import numpy as np

from . import _core
from ._arrays import Array, kind_of, working_type
from ._blocks import entries
from ._context import Context
from ._factors import Factors, Path
from ._options import Options
from ._progress import Progress
from ._rank import Report
from ._shapes import Trans, as_square

# A host matrix below this share of a GPU's memory is spared the workers' start, and a copy to them.
SHARE_FOR_ALL_GPUS = 1 / 4


class Contexts:
    def __init__(self) -> None:
        self._lock = threading.Lock()
        self._made: dict[object, Context] = {}

    def on(self, gpus: tuple[int, ...] | None, workers: int | None) -> Context:
        with self._lock:
            known = self._made.get((gpus, workers))
            if known is None or known.closed:
                known = self._made[gpus, workers] = Context(gpus, workers=workers)
            return known


contexts = Contexts()
os.register_at_fork(after_in_child=contexts.__init__)  # type: ignore[misc]


@cache
def most_bytes_for_one_gpu() -> float:
    memories = [gpu.memory for gpu in _core.usable_gpus()]
    return SHARE_FOR_ALL_GPUS * min(memories) if len(memories) > 1 else math.inf


def context_for_host_matrix(nbytes: int) -> Context:
    return contexts.on(None, None if nbytes > most_bytes_for_one_gpu() else 1)


def context_for(A: Array, b: Array = None) -> Context:
    for x in A, b:
        if (gpu := kind_of(x).gpu) is not None:
            return contexts.on((gpu,), 1)
    return context_for_host_matrix(
        A.shape[-1] ** 2 * np.dtype(working_type(entries(A), "A")).itemsize
    )


def solve(
    A: Array,
    b: Array,
    *,
    trans: Trans = "N",
    overwrite_a: bool = False,
    progress: Progress = True,
    report: Callable[[Report], object] | None = None,
    **options: Unpack[Options],
) -> Array:
    """The x of A x = b, right to at least three digits. Or it raises `numpy.linalg.LinAlgError`.

    A is square, or a stack of square matrices. b is a vector, a matrix or a stack of matrices.
    They are arrays of NumPy, CuPy, PyTorch or JAX, or lists, and x is of the same kind.

    trans:       "T" solves with the transpose of A, and "H" with its conjugate transpose.
    overwrite_a: As in SciPy, a permission only. The checks need A, so it stays as it is.
    progress:    False for no bar on a terminal, or a function to tell the fraction that is done.
    report:      A function to give the `Report` of each solution.
    options:     See `Options`.
    """
    A = as_square(A, may_be_stack=True)
    return context_for(A, b).solve(
        A, b, trans=trans, overwrite_a=overwrite_a, progress=progress, report=report, **options
    )


def factor(
    A: Array, *, overwrite_a: bool = False, progress: Progress = True, **options: Unpack[Options]
) -> Factors:
    """The LU factors of a square A. Raises `SingularError` at a zero pivot.

    With `overwrite_a` they may take A's memory, which must then be left alone while they are used.
    """
    A = as_square(A, may_be_stack=False)
    return context_for(A).factor(A, overwrite_a=overwrite_a, progress=progress, **options)


def load(path: Path, *, allow_ill_conditioned: bool = False) -> Factors:
    """The factors that `Factors.save` or the program's `factor` wrote, on any devices."""
    context = context_for_host_matrix(os.path.getsize(path) if os.path.isfile(path) else 0)
    return context.load(path, allow_ill_conditioned=allow_ill_conditioned)
