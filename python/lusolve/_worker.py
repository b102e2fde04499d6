"""A worker: one rank, which does what its parent asks and does not outlive it.

The parent sends the settings, and then ("run", task, arguments), ("stop",), ("drop", key) or
("quit",). A worker sends ("rank", number), ("alive",), ("progress", fraction), ("lost", diagnosis),
and for the settings and each run ("result", value) or ("error", exception).
"""

import os
import signal
import sys
import threading
import time
from collections.abc import Callable
from contextlib import suppress
from functools import partial
from queue import SimpleQueue
from typing import Any, NoReturn

from . import _core, _wire
from ._options import Settings, context_options
from ._rank import Rank, Seat

HEARTBEAT_SECONDS = 0.25


class Worker:
    def __init__(self, address: bytes) -> None:
        self._parent = _wire.new_socket()
        self._parent.connect(address)
        if _wire.peer_process(self._parent) is None:
            sys.exit("the socket is another user's")
        self._orders: SimpleQueue[Any] = SimpleQueue()
        self._rank: Rank | None = None
        for duty in self._listen, self._beat:
            threading.Thread(target=self._or_exit, args=[duty], daemon=True).start()

    def serve(self) -> None:
        world, number = _core.start_mpi()
        self._tell("rank", number)
        self._answer(self._open, self._orders.get(), world, number)
        while self._obey(*self._orders.get()):
            pass
        self._rank = None
        _core.stop_mpi()

    def _open(self, settings: Settings, world: int, number: int) -> Seat:
        if settings.shares_gpus:  # which NCCL allows only to ranks on different hosts
            os.environ["NCCL_HOSTID"] = f"lusolve-worker-{number}"
        options = context_options(settings, number, before_abort=partial(self._tell, "lost"))
        self._rank = Rank(_core.Session(world, options), all_want_results=False)
        if number == 0:
            self._rank.session.progress = partial(self._tell, "progress")
        return self._rank.seat

    def _obey(self, order: str, *details: Any) -> bool:
        if order == "run":
            task, arguments = details
            self._answer(task, self._rank, *arguments)
        elif order == "drop" and self._rank:
            self._rank.kept.pop(details[0], None)
        return order != "quit"

    def _answer(self, task: Callable[..., object], *arguments: object) -> None:
        try:
            self._tell("result", task(*arguments))
        except BaseException as error:
            self._tell("error", error)

    def _tell(self, *message: object) -> None:
        _wire.send(self._parent, message)

    def _listen(self) -> None:
        """A "run" comes only once the last is answered, so a "stop" is for the one before it."""
        while True:
            order = _wire.receive(self._parent, copy=False)
            if self._rank and order[0] in ("run", "stop"):
                self._rank.session.set_stopping(order[0] == "stop")
            self._orders.put(order)
            del order  # and its shared memory

    def _beat(self) -> None:
        while True:
            self._tell("alive")
            time.sleep(HEARTBEAT_SECONDS)

    @staticmethod
    def _or_exit(duty: Callable[[], None]) -> NoReturn:
        try:
            with suppress(EOFError, ConnectionError):
                duty()
        except BaseException as error:
            print(f"lusolve: a worker has failed: {error!r}", file=sys.stderr, flush=True)
        finally:
            os._exit(1)


if __name__ == "__main__":
    signal.signal(signal.SIGINT, signal.SIG_DFL)
    Worker(bytes.fromhex(sys.argv[1])).serve()
    os._exit(0)
