"""The ranks of a context, as its caller sees them."""

import itertools
import os
import signal
import threading
import traceback
import weakref
from abc import ABC, abstractmethod
from collections import deque
from collections.abc import Callable
from typing import Any, Concatenate, ParamSpec, TypeVar

from . import _core
from ._agreement import agree
from ._arrays import kind_of
from ._blocks import Blocks, Operand, entries, entrywise
from ._errors import WorkerError
from ._options import Settings, context_options
from ._progress import Observer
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
        self._calls = 0
        self._is_busy = False
        self._is_closed = False
        self._unwanted: deque[int] = deque()

    @property
    def is_open(self) -> bool:
        return not self._is_closed and os.getpid() == self._process

    def begin_call(self) -> None:
        """Comes before the checks of each of the caller's calls, which only some ranks may pass."""
        self._calls += 1

    def run(
        self,
        task: Callable[Concatenate[Rank, Arguments], Result],
        observer: Observer | None,
        *arguments: Arguments.args,
        **keywords: Arguments.kwargs,
    ) -> Result:
        def run_if_open() -> Any:
            if self._is_closed:
                raise ValueError("the context is closed")
            return self._run(task, arguments, observer)

        try:
            return self._in_turn(run_if_open)  # type: ignore[no-any-return]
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
        def close_once() -> None:
            if not self._is_closed:
                self._is_closed = True
                self._close()

        if os.getpid() == self._process:
            self._in_turn(close_once)

    def _in_turn(self, work: Callable[[], Result]) -> Result:
        """Not a context manager of contextlib's, which an interrupt could leave suspended."""
        if os.getpid() != self._process:
            raise ValueError("the context was made before a fork; make another in this process")
        with self._lock:
            if self._is_busy:
                raise ValueError("a callback must not use the context that calls it")
            try:
                self._is_busy = True
                return work()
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
        is_main = threading.current_thread() is threading.main_thread()
        is_usual = signal.getsignal(signal.SIGINT) is signal.default_int_handler
        session.ends_on_sigint = is_main and is_usual
        # Any other handler, such as asyncio's, runs only when Python does.
        session.progress = observer or ((lambda _: None) if is_main and not is_usual else None)
        try:
            if self.seat.size > 1:
                agree(session, self._calls, arguments)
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
