"""Ranks in processes of their own. The caller is none of them, so it survives their end."""

import os
import signal
import socket
import threading
import time
import weakref
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from dataclasses import dataclass, replace
from multiprocessing.connection import wait
from typing import Any

import numpy as np

from . import _wire
from ._errors import WorkerError
from ._launcher import Launcher
from ._options import Settings
from ._progress import Observer
from ._ranks import Ranks

TICK_SECONDS = 0.1
LEAST_SECONDS_TO_START = 60
LEAST_SECONDS_OF_SILENCE = 1  # several heartbeats

sockets: weakref.WeakSet[socket.socket] = weakref.WeakSet()


def close_sockets() -> None:
    """Workers end when theirs does, so the child of a fork must not hold it open."""
    for inherited in list(sockets):
        inherited.close()


os.register_at_fork(after_in_child=close_sockets)


@dataclass
class Link:
    connection: socket.socket
    process: int
    rank: int | None = None
    is_working: bool = False
    answer: tuple[str, Any] = ("result", None)

    def __str__(self) -> str:
        name = "a worker" if self.rank is None else f"worker {self.rank}"
        return f"{name} (process {self.process})"


def contiguous(x: object) -> object:
    return x.copy(order="K") if isinstance(x, np.ndarray) and not x.flags.forc else x


@contextmanager
def interrupts_deferred() -> Iterator[None]:
    usual = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(usual):
        yield
        return
    pending = []
    signal.signal(signal.SIGINT, lambda *details: pending.append(details))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, usual)
        for details in pending:
            usual(*details)


class Workers(Ranks):
    """A thread listens to each, so that no interrupt of the caller's can lose a message."""

    def __init__(self, settings: Settings, count: int) -> None:
        super().__init__()
        self._timeout = max(settings.timeout or float("inf"), LEAST_SECONDS_OF_SILENCE)
        self._links: list[Link] = []
        self._news = threading.Condition()
        self._done = 0.0
        self._loss: str | None = None
        with _wire.new_socket() as listener:
            sockets.add(listener)
            listener.bind("")
            listener.listen(count)
            self._launcher = Launcher(count, listener.getsockname())
            try:
                self._accept(listener, count)
                self.seat = replace(self._ask(settings), gpu=None)
            except BaseException:
                self._abandon()
                raise

    @property
    def is_open(self) -> bool:
        return super().is_open and self._loss is None

    @property
    def processes(self) -> list[int]:
        return [link.process for link in self._links]

    def _accept(self, listener: socket.socket, count: int) -> None:
        deadline = time.monotonic() + max(self._timeout, LEAST_SECONDS_TO_START)
        while len(self._links) < count:
            if self._launcher.has_ended() or time.monotonic() > deadline:
                self._lose("the workers did not start")
            self._check()
            if wait([listener], TICK_SECONDS):
                connection, _ = listener.accept()
                sockets.add(connection)
                if (process := _wire.peer_process(connection)) is None:
                    connection.close()
                    continue
                self._links.append(Link(connection, process))
                threading.Thread(target=self._listen, args=self._links[-1:], daemon=True).start()

    def _run(
        self, task: Callable[..., Any], arguments: tuple[Any, ...], observer: Observer | None
    ) -> Any:
        return self._ask(("run", task, tuple(map(contiguous, arguments))), observer)

    def _ask(self, order: object, observer: Observer | None = None) -> Any:
        self._await_answers()  # to a call that was interrupted
        try:
            with _wire.packed(order) as send_to, interrupts_deferred():
                self._start_all(send_to)
            self._await_answers(observer)
        except BaseException:
            self._tell_all("stop")
            raise
        self._links.sort(key=lambda link: link.rank or 0)
        answers = [link.answer for link in self._links]
        for link in self._links:
            link.answer = "result", None
        for outcome, value in answers:
            if outcome == "error":
                raise value
        return answers[0][1]

    def _start_all(self, send_to: Callable[[socket.socket], object]) -> None:
        self._done = 0.0
        try:
            for link in self._links:
                link.is_working = True
                with suppress(ConnectionError):  # which its listener reports
                    send_to(link.connection)
        except BaseException:
            self._lose("a call reached only some of the workers")
            raise

    def _await_answers(self, observer: Observer | None = None) -> None:
        told = 0.0
        while True:
            with self._news:
                is_over = not any(link.is_working for link in self._links)
                if not is_over and self._loss is None and (not observer or told == self._done):
                    self._news.wait(TICK_SECONDS)
            self._check()
            if observer and told != self._done:
                observer(told := self._done)
            if is_over:
                return

    def _check(self) -> None:
        if self._loss is not None:
            error = WorkerError(self._loss)
            if output := self._abandon():
                error.add_note(f"The workers' last output:\n{output}")
            raise error

    def _listen(self, link: Link) -> None:
        """It counts ticks and not the time, so that a suspended job can resume."""
        ticks = 0
        try:
            while ticks * TICK_SECONDS < self._timeout:
                ticks += 1
                if wait([link.connection], TICK_SECONDS):
                    ticks = 0
                    self._hear(link, *_wire.receive(link.connection, copy=True))
            self._lose(f"{link} has been silent for {self._timeout:g} s")
        except (EOFError, ConnectionError):
            self._lose(f"{link} has died")
        except Exception as error:
            self._lose(f"the answer of {link} cannot be read: {error!r}")

    def _hear(self, link: Link, subject: str, value: Any = None) -> None:
        with self._news:
            match subject:
                case "rank":
                    link.rank = value
                case "progress":
                    self._done = value
                case "lost":
                    self._lose(value)
                case "result" | "error":
                    link.answer = subject, value
                    link.is_working = False
            self._news.notify_all()

    def _lose(self, cause: str) -> None:
        """The first loss is the cause of the others."""
        with self._news:
            self._loss = self._loss or cause
            self._news.notify_all()

    def _tell_all(self, *order: object) -> None:
        for link in self._links:
            with suppress(OSError):
                _wire.send(link.connection, order)

    def _drop(self, key: int) -> None:
        self._tell_all("drop", key)

    def _close(self) -> None:
        if self._loss is None:
            self._tell_all("quit")
            self._launcher.wait()
        self._abandon()

    def _abandon(self) -> str:
        """Returns their last output."""
        self._is_closed = True
        for link in self._links:
            with suppress(OSError):
                link.connection.shutdown(socket.SHUT_RDWR)
        output = self._launcher.end()
        for link in self._links:
            link.connection.close()
        return output
