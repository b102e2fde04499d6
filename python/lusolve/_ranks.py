"""The ranks of a context, as its caller sees them."""

import itertools
import os
import signal
import threading
import traceback
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _core
from ._arrays import kind_of
from ._blocks import Blocks, Operand, entries, entrywise
from ._errors import WorkerError
from ._options import Settings, context_options
from ._progress import Observer, Progress, observing
from ._rank import Rank, Seat

Arguments = ParamSpec("Arguments")
Result = TypeVar("Result")


class Ranks(ABC):
    """Runs methods of `Rank` on all of them, for one thread at a time."""

    seat: Seat
    has_comm = False

    def __init__(self) -> None:
        self._process = os.getpid()
        self._lock = threading.RLock()
        self._is_busy = False
        self._is_closed = False
        self._unwanted: deque[int] = deque()

    @property
    def is_open(self) -> bool:
        return not self._is_closed and os.getpid() == self._process

    def run(
        self,
        task: Callable[Concatenate[Rank, Arguments], Result],
        progress: Progress,
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        try:
            with self._turn(), observing(progress, self.seat.rank) as observer:
                result: Result = self._run(task, arguments, observer)
                return result
        except WorkerError:
            self.close()
            raise
        finally:
            self._drop_unwanted()

    def within_reach(self, x: Operand) -> Operand:
        """A device array if the rank can use it where it lies. Otherwise one of NumPy."""
        if isinstance(x, Blocks):
            self.require_blocks()
        kind = kind_of(entries(x))
        is_in_parts = isinstance(x, Blocks) or self.seat.size == 1
        if kind.gpu is not None and kind.gpu == self.seat.gpu and is_in_parts:
            return x
        return entrywise(kind.to_numpy, x)

    def require_blocks(self) -> None:
        if not self.has_comm:
            raise ValueError("only a Context(comm=...) has blocks; give whole arrays")

    def release(self, key: int) -> None:
        """For the garbage collector, on any thread at any time."""
        self._unwanted.append(key)
        self._drop_unwanted()

    def close(self) -> None:
        if os.getpid() == self._process:
            with self._turn(even_if_closed=True):
                if not self._is_closed:
                    self._is_closed = True
                    self._close()

    @contextmanager
    def _turn(self, *, even_if_closed: bool = False) -> Iterator[None]:
        if os.getpid() != self._process:
            raise ValueError("the context was made before a fork; make another in this process")
        with self._lock:
            if self._is_busy:
                raise ValueError("a callback must not use the context that calls it")
            if self._is_closed and not even_if_closed:
                raise ValueError("the context is closed")
            try:
                self._is_busy = True
                yield
            finally:
                self._is_busy = False

    def _drop_unwanted(self) -> None:
        if self._unwanted and self.is_open and self._lock.acquire(blocking=False):
            try:
                while self._unwanted and not self._is_busy and not self._is_closed:
                    self._drop(self._unwanted.pop())
            finally:
                self._lock.release()

    @abstractmethod
    def _run(
        self, task: Callable[..., Any], arguments: tuple[Any, ...], observer: Observer | None
    ) -> Any: ...

    @abstractmethod
    def _drop(self, key: int) -> None: ...

    @abstractmethod
    def _close(self) -> None: ...


class Kept:
    """Names something that the ranks keep for as long as this lives."""

    _keys = itertools.count()

    def __init__(self, ranks: Ranks) -> None:
        self.key = next(self._keys)
        weakref.finalize(self, ranks.release, self.key).atexit = False


class ThisProcess(Ranks):
    """The caller is a rank itself: the only one, or one of an MPI job's."""

    def __init__(self, settings: Settings, comm: int | None) -> None:
        super().__init__()
        self._rank = Rank(_core.Session(comm, context_options(settings)), all_want_results=True)
        self.seat, self.has_comm = self._rank.seat, comm is not None

    def _run(
        self, task: Callable[..., Any], arguments: tuple[Any, ...], observer: Observer | None
    ) -> Any:
        session = self._rank.session
        session.set_stopping(False)
        session.progress = observer
        session.ends_on_sigint = (
            threading.current_thread() is threading.main_thread()
            and signal.getsignal(signal.SIGINT) is signal.default_int_handler
        )
        try:
            return task(self._rank, *arguments)
        except BaseException as error:
            # Or the traceback would hold device memory, and free it out of turn.
            traceback.clear_frames(error.__traceback__)
            raise
        finally:
            session.progress = None
            del session

    def _drop(self, key: int) -> None:
        self._rank.kept.pop(key, None)

    def _close(self) -> None:
        self._rank.kept.clear()
        del self._rank
