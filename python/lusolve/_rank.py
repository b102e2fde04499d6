"""What one rank does with 2-D arrays of one type, in the caller's process or in a worker."""

import os
import re
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from functools import partial
from typing import Any, NamedTuple, TypeVar

import numpy as np

from . import _core
from ._arrays import NUMPY, Array, Kind, kind_of, type_name
from ._blocks import Blocks, Operand, entries, entrywise, held_indices, sides
from ._errors import InaccurateError, ResourceError, require_host_memory
from ._options import Options, factor_options

Result = TypeVar("Result")

TYPES = {"s": "float32", "d": "float64", "c": "complex64", "z": "complex128"}

MOST_COPYING_THREADS = 16
BYTES_FOR_A_THREAD = 32 << 20
STREAMED_BLOCK = 1024


class Report(NamedTuple):
    """How far a solution can be trusted, in its worst column."""

    digits: int
    """That are right, counted from a column's largest entry."""
    forward_error: float
    """An estimated bound on max |x - exact x| / max |x|."""
    backward_error: float
    """The least relative change of entries that makes x exact."""
    steps: int
    """Of refinement."""
    precision: str
    """Of the factors that gave the solution: "native" or "mixed"."""

    @classmethod
    def of(cls, found: _core.SolveReport) -> "Report":
        errors = found.forward_error, found.backward_error
        return cls(found.digits, *errors, found.steps, found.precision.name)


@dataclass(frozen=True)
class Seat:
    """Where a rank is."""

    backend: str
    reason: str
    rank: int
    grid: tuple[int, int]
    place: tuple[int, int]
    gpu: int | None
    """Whose arrays it can use where they lie."""

    @property
    def size(self) -> int:
        return self.grid[0] * self.grid[1]


@dataclass(frozen=True)
class Form:
    """All of an operand but its entries."""

    kind: Kind
    dtype: str
    local_shape: tuple[int, int]
    blocks: Blocks | None = None

    @classmethod
    def of(cls, x: Operand) -> "Form":
        local = entries(x)
        blocks = replace(x, local=None) if isinstance(x, Blocks) else None
        return cls(kind_of(local), type_name(local), tuple(local.shape), blocks)

    def zeros(self) -> Operand:
        local = self.kind.zeros(self.local_shape, self.dtype)
        return replace(self.blocks, local=local) if self.blocks else local


def columns_of(x: Array, *, copy: bool = False) -> Array:
    """The transpose, with packed rows. So it is the array that LAPACK would take for `x`."""
    kind = kind_of(x)
    return x.T if not copy and kind.has_packed_lines(x, axis=0) else kind.copy(x.T)


@contextmanager
def rows_for_columns() -> Iterator[None]:
    """Mends what the library says of rows and columns of A, if it was given the transpose."""
    try:
        yield
    except ValueError as error:
        if re.search("(^|: )(A (has|is singular)|the (matrix is singular|pivot))", str(error)):
            other = {"row": "column", "column": "row"}
            error.args = (re.sub(r"(row|column)(?= \d)", lambda it: other[it[0]], str(error)),)
        raise


def require_finite(B: Operand) -> None:
    places = np.argwhere(~np.isfinite(kind_of(entries(B)).to_numpy(entries(B)))) + 1
    if len(places) > 0:
        where = "" if isinstance(B, Blocks) else " in row {}, column {}".format(*places[0])
        raise ValueError(f"b has a NaN or an infinity{where}") from None


class Rank:
    """Its methods are collective. A plain array is a whole matrix, the same on all ranks."""

    def __init__(self, session: _core.Session, *, all_want_results: bool) -> None:
        grid, computing = ((g.rows, g.cols) for g in (session.grid, session.computing_grid))
        gpu = session.gpu if grid == computing else None
        backend = session.backend.name, session.backend_reason
        self.seat = Seat(*backend, session.rank, grid, session.place, gpu)
        self.session = session
        self.kept: dict[int, Any] = {}
        self._roots = range(self.seat.size if all_want_results else 1)

    def solve(
        self, A: Operand, B: Operand, transposed: bool, options: Options
    ) -> tuple[Operand, Report]:
        native = factor_options(options)

        def solve(a: _core.Matrix, is_transpose: bool) -> tuple[Operand, _core.SolveReport]:
            return self._overwrite_copy(
                B, lambda b: self.session.solve(a, native, b, transposed != is_transpose)
            )

        X, report = self._on_matrix_or_transpose(A, solve)
        return X, Report.of(report)

    def factor_beside(self, key: int, A: Operand, options: Options) -> None:
        """Keeps A and its factors, for `solve_beside`."""
        native = factor_options(options)
        self.kept[key] = self._on_matrix_or_transpose(
            A, lambda a, is_transpose: (self.session.factor_beside(a, native), is_transpose)
        )

    def solve_beside(self, key: int, B: Operand, transposed: bool) -> tuple[Operand, Report]:
        lu, is_transpose = self.kept[key]
        X, report = self._overwrite_copy(
            B, lambda b: self.session.solve_beside(lu, b, transposed != is_transpose)
        )
        return X, Report.of(report)

    def factor(self, key: int, A: Operand, overwrite: bool, options: Options) -> None:
        native = factor_options(options)
        local = entries(A)
        is_a_copy = not isinstance(A, Blocks) and not self._can_wrap(A, axis=0)
        self.kept[key] = self._on_matrix(
            A,
            lambda a: self.session.factor(a, native, overwrite or is_a_copy),
            copy=overwrite and not kind_of(local).is_writable(local),
        )

    def load(self, key: int, path: bytes, options: Options) -> Form:
        letter = self.session.type_of_factors(path)
        self.kept[key] = self.session.load(path, letter, factor_options(options))
        n = self.session.order(self.kept[key])
        return Form(NUMPY, TYPES[letter], (n, n))

    def substitute(self, key: int, B: Operand, transposed: bool) -> Operand:
        lu = self.kept[key]
        return self._overwrite_copy(B, lambda b: self.session.substitute(lu, b, transposed))[0]

    def invert(self, key: int, form: Form) -> Operand:
        return self._overwrite_copy(form.zeros(), partial(self.session.invert, self.kept[key]))[0]

    def rcond(self, key: int) -> float:
        return self.session.rcond(self.kept[key])

    def log_determinant(self, key: int) -> tuple[complex, float]:
        return self.session.log_determinant(self.kept[key])

    def save(self, key: int, path: bytes) -> None:
        self.session.save(self.kept[key], path)

    def _can_wrap(self, whole: Array, axis: int) -> bool:
        return self.seat.size == 1 and kind_of(whole).has_packed_lines(whole, axis)

    def _on_matrix_or_transpose(
        self, A: Operand, work: Callable[[_core.Matrix, bool], Result]
    ) -> Result:
        """A row-major array needs no copy to stand for its transpose, of which `work` is told."""
        if isinstance(A, Blocks) or self._can_wrap(A, axis=0) or not self._can_wrap(A, axis=1):
            return self._on_matrix(A, lambda a: work(a, False))
        with rows_for_columns():
            return work(self._wrap(A, A), True)

    def _on_matrix(
        self, A: Operand, work: Callable[[_core.Matrix], Result], *, copy: bool = False
    ) -> Result:
        """The copy of a host array goes to the devices, or else is streamed from the host."""
        if not isinstance(A, np.ndarray) or (self._can_wrap(A, axis=0) and not copy):
            return work(self._wrap(columns_of(entries(A), copy=copy), A))
        with suppress(ResourceError):
            return work(self._spread(A))
        return work(self._spread_over_hosts(A))

    def _overwrite_copy(
        self, B: Operand, work: Callable[[_core.Matrix], Result]
    ) -> tuple[Operand, Result]:
        try:
            return self._work_on_copy(B, work)
        except InaccurateError:
            require_finite(B)
            raise

    def _work_on_copy(
        self, B: Operand, work: Callable[[_core.Matrix], Result]
    ) -> tuple[Operand, Result]:
        if isinstance(B, Blocks) or self.seat.size == 1:
            columns = columns_of(entries(B), copy=True)
            result = work(self._wrap(columns, B))
            return entrywise(lambda _: columns.T, B), result
        matrix = self._spread(B)
        result = work(matrix)
        columns = np.empty(B.T.shape if self.seat.rank in self._roots else (0, 0), B.dtype)
        for root in self._roots:
            self.session.gather(matrix, columns, root)
        return columns.T, result

    def _wrap(self, columns: Array, like: Operand) -> _core.Matrix:
        shape, block = (columns.shape[1], columns.shape[0]), (1, 1)
        if isinstance(like, Blocks):
            self._check_local_shapes(like)
            shape, block = like.shape, sides(like.block)
        return self.session.wrap(kind_of(columns).export(columns), shape, block)

    def _spread(self, whole: Array) -> _core.Matrix:
        return self._filled(self.session.zeros_like(whole), whole)

    def _spread_over_hosts(self, whole: Array) -> _core.Matrix:
        rooms = self.session.all_gather([_core.usable_host_memory()])
        require_host_memory("a copy of A to stream from", whole.nbytes, min(rooms)[0])
        block = sides(min(STREAMED_BLOCK, len(whole) // (16 * self.seat.size) + 1))
        rows, cols = held_indices(whole.shape, block, self.seat.grid, self.seat.place)
        columns = np.empty((len(cols), len(rows)), whole.dtype)
        return self._filled(self.session.wrap(columns, whole.shape, block), whole)

    def _filled(self, matrix: _core.Matrix, whole: Array) -> _core.Matrix:
        """In one pass, whatever the strides."""
        threads = min(len(os.sched_getaffinity(0)), whole.nbytes // BYTES_FOR_A_THREAD)
        self.session.fill(matrix, whole, min(threads // self.seat.size, MOST_COPYING_THREADS))
        return matrix

    def _check_local_shapes(self, blocks: Blocks) -> None:
        """Fails on all ranks, if on any."""
        indices = held_indices(blocks.shape, blocks.block, self.seat.grid, self.seat.place)
        mine = [*blocks.local.shape, *map(len, indices)]
        for rank, (rows, cols, *right) in enumerate(self.session.all_gather(mine)):
            if [rows, cols] != right:
                raise ValueError(
                    f"rank {rank} gives {rows}x{cols} local entries, but it holds "
                    f"{right[0]}x{right[1]} of that matrix; see Context.indices"
                )
