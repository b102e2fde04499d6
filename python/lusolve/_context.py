"""The devices that solve, and the calls that begin with a matrix."""

import operator
import warnings
import weakref
from collections.abc import Callable, Sequence
from functools import partial
from numbers import Real
from typing import Any, Literal, Self, Unpack

from . import _core
from ._arrays import NUMPY, Array, Torch, kind_of
from ._blocks import Operand, entries, entrywise, held_indices
from ._factors import Factors, Path, absolute
from ._gradients import differentiable, needs_gradient
from ._options import Options, Settings, context_options
from ._progress import Observer, Progress, for_part, observing
from ._rank import Form, Rank, Report
from ._ranks import Kept, Ranks, ThisProcess
from ._shapes import (
    Trans,
    as_right_hand_sides,
    as_square,
    cast,
    common_type,
    for_each_system,
    kind_of_solution,
    with_trans,
)
from ._workers import Workers


def count_of(value: Any, name: str) -> int:
    if not hasattr(value, "__index__") or value < 1:
        raise ValueError(f"{name} is {value!r}, but it must be a whole number from 1")
    return operator.index(value)


def deal_gpus(
    gpus: int | Sequence[int] | None, workers: int | None, backend: str
) -> tuple[int, tuple[int, ...]]:
    """The number of ranks, and the GPU of each unless the library is to choose."""
    if isinstance(gpus, Sequence) and not isinstance(gpus, str):
        if not gpus or backend == "cpu":
            raise ValueError(f"gpus is {gpus!r}, which does not go with backend={backend!r}")
        chosen = [operator.index(gpu) for gpu in gpus]
        count = len(chosen)
    else:
        usable = [] if backend == "cpu" else [gpu.number for gpu in _core.usable_gpus()]
        count = max(len(usable), 1) if gpus is None else count_of(gpus, "gpus")
        chosen = usable[:count]
        if gpus is not None and len(chosen) < count and backend != "cpu":
            instead = "the ranks share them, which is slow" if chosen else "the cores compute"
            message = f"gpus is {count}, but the number of usable GPUs is {len(chosen)}; {instead}"
            if chosen or backend != "cuda":
                warnings.warn(message, RuntimeWarning, stacklevel=3)
    count = count if workers is None else count_of(workers, "workers")
    if not chosen or (count == 1 and not isinstance(gpus, Sequence)):
        return count, ()
    return count, tuple(chosen[rank % len(chosen)] for rank in range(count))


class Context:
    """Some GPUs, or the cores, with the processes that drive them. Threads take turns with it.

    gpus:    How many to use, or their CUDA numbers. By default all; without any, the cores.
    workers: How many processes; by default one for each GPU. One is the caller's own. More are
             started, and end with the context.
    comm:    An mpi4py communicator to join instead. Every call is then collective, and `gpus` can
             only be a list of this rank's one GPU.
    grid:    The rows and columns of the process grid, which the ranks fill in `order`.
    timeout: The seconds for which a worker or rank may be silent. 0 waits for ever.
    memory:  The bytes that each rank may take of its device, if not all that are free.
    """

    def __init__(
        self,
        gpus: int | Sequence[int] | None = None,
        *,
        workers: int | None = None,
        comm: Any = None,
        backend: Literal["auto", "cuda", "cpu"] = "auto",
        grid: tuple[int, int] | None = None,
        order: Literal["by_column", "by_row", "by_host"] = "by_column",
        timeout: float = 300,
        memory: float | None = None,
    ) -> None:
        if comm is not None:
            if not hasattr(comm, "py2f"):
                raise ValueError(f"comm is {comm!r}, but it must be a communicator of mpi4py")
            if workers is not None or not (
                gpus is None or (isinstance(gpus, Sequence) and len(gpus) == 1)
            ):
                raise ValueError("with comm, the ranks are the workers, and gpus lists just one")
            workers = 1
        if not isinstance(timeout, Real) or not timeout >= 0:
            raise ValueError(f"the timeout is {timeout!r}; give seconds, or 0 to wait for ever")
        if memory is not None and (not isinstance(memory, Real) or not memory > 0):
            raise ValueError(f"memory is {memory!r}, but it must be a number of bytes")
        if grid is not None:
            if not isinstance(grid, Sequence) or len(grid) != 2:
                raise ValueError(f"grid is {grid!r}, but it must be (rows, columns)")
            grid = count_of(grid[0], "grid[0]"), count_of(grid[1], "grid[1]")
        count, dealt = deal_gpus(gpus, workers, backend)
        backend = "cuda" if dealt and backend == "auto" else backend
        settings = Settings(backend, dealt, grid, order, timeout, memory or 0)
        context_options(settings)  # to refuse what is wrong before any worker starts

        self._ranks: Ranks = (
            Workers(settings, count)
            if count > 1
            else ThisProcess(settings, None if comm is None else comm.py2f())
        )
        weakref.finalize(self, self._ranks.close)

    @property
    def backend(self) -> str:
        """Either "cuda" or "cpu"."""
        return self._ranks.seat.backend

    @property
    def grid(self) -> tuple[int, int]:
        return self._ranks.seat.grid

    @property
    def worker_pids(self) -> list[int]:
        """By rank. Empty if the caller's own process computes."""
        return self._ranks.processes if isinstance(self._ranks, Workers) else []

    @property
    def closed(self) -> bool:
        return not self._ranks.is_open

    def close(self) -> None:
        """Ends the workers, and frees the devices' memory with all factors in it."""
        self._ranks.close()

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self.close()

    def __reduce__(self) -> str:
        raise TypeError("a context cannot be pickled or copied")

    def __repr__(self) -> str:
        where = "a {}x{} grid".format(*self.grid)
        return f"<lusolve.Context on {where}: {self.backend}, since {self._ranks.seat.reason}>"

    def indices(self, shape: tuple[int, int], block: int | tuple[int, int]) -> tuple[Array, Array]:
        """The rows and the columns that this rank holds of `Blocks` with that shape and block."""
        self._ranks.require_blocks()
        return held_indices(shape, block, self.grid, self._ranks.seat.place)

    def solve(
        self,
        A: Operand,
        b: Operand,
        *,
        trans: Trans = "N",
        overwrite_a: bool = False,
        progress: Progress = True,
        report: Callable[[Report], object] | None = None,
        **options: Unpack[Options],
    ) -> Operand:
        """`lusolve.solve`, on this context."""
        self._ranks.begin_call()
        A = as_square(A, may_be_stack=True)
        b = as_right_hand_sides(b, A.shape[-1])
        dtype = common_type(A=A, b=b)
        kind = kind_of_solution(kind_of(entries(A)), b)

        def solve(transposed: bool, A: Operand, B: Operand, number: int, count: int) -> Operand:
            return self._solve(transposed, A, B, for_part(observer, number, count), report, options)

        with (
            kind_of(entries(A)).current(),
            kind.current(),
            observing(progress, self._ranks.seat.rank) as observer,
        ):
            A = cast(A, dtype)
            x = with_trans(
                trans,
                cast(b, dtype, kind),
                lambda b, transposed: for_each_system(A, b, partial(solve, transposed)),
            )
            return entrywise(kind.adopt, x)

    def factor(
        self,
        A: Operand,
        *,
        overwrite_a: bool = False,
        progress: Progress = True,
        **options: Unpack[Options],
    ) -> Factors:
        """`lusolve.factor`, on this context."""
        self._ranks.begin_call()
        A = as_square(A, may_be_stack=False)
        if needs_gradient(A):
            raise ValueError("factors have no gradient for A; use lusolve.solve, or A.detach()")
        kind, kept = kind_of(entries(A)), Kept(self._ranks)
        with kind.current(), observing(progress, self._ranks.seat.rank) as observer:
            if overwrite_a:
                kind.note_write(entries(A))
            A = self._ranks.within_reach(cast(A, common_type(A=A)))
            self._ranks.run(Rank.factor, observer, kept.key, A, overwrite_a, options)
        return Factors(self, self._ranks, kept, Form.of(A), kind)

    def load(self, path: Path, *, allow_ill_conditioned: bool = False) -> Factors:
        """`lusolve.load`, on this context."""
        self._ranks.begin_call()
        kept, options = Kept(self._ranks), Options(allow_ill_conditioned=allow_ill_conditioned)
        form = self._ranks.run(Rank.load, None, kept.key, absolute(path), options)
        return Factors(self, self._ranks, kept, form, NUMPY)

    def _solve(
        self,
        transposed: bool,
        A: Operand,
        B: Operand,
        observer: Observer | None,
        report: Callable[[Report], object] | None,
        options: Options,
    ) -> Operand:
        kind, reach = kind_of(entries(B)), self._ranks.within_reach

        def deliver(X: Operand, found: Report) -> Operand:
            if report is not None:
                report(found)
            return entrywise(kind.adopt, X)

        if not needs_gradient(A) and not needs_gradient(B):
            run = self._ranks.run
            return deliver(*run(Rank.solve, observer, reach(A), reach(B), transposed, options))

        if not isinstance(kind_of(A), Torch):  # whose changes autograd would not notice
            A = entrywise(kind_of(entries(A)).copy, A)
        kept = Kept(self._ranks)
        self._ranks.run(Rank.factor_beside, observer, kept.key, reach(A), options)

        def solve(B: Operand, transposed: bool) -> Operand:
            run = self._ranks.run  # through `self`, which must last until the backward pass
            return deliver(*run(Rank.solve_beside, None, kept.key, reach(B), transposed))

        return differentiable(A, B, transposed, solve)
