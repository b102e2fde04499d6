"""The progress bar."""

import sys
import time
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from typing import Any, TypeAlias

Observer: TypeAlias = Callable[[float], object]

Progress: TypeAlias = bool | Observer
"""Whether long calls show a bar on a terminal; or a function to tell the fraction that is done."""

QUIET_SECONDS = 1


class Bar:
    """A short call pays for nothing but its clock."""

    def __init__(self) -> None:
        self._start = time.monotonic()
        self._bar: Any = None

    def __call__(self, done: float) -> None:
        if self._bar is not None:
            self._bar.update(done - self._bar.n)
        elif time.monotonic() - self._start > QUIET_SECONDS:
            from tqdm import tqdm

            layout = "lusolve: {percentage:3.0f}%|{bar}| {remaining} left"
            self._bar = tqdm(total=1, initial=done, leave=False, bar_format=layout)

    def close(self) -> None:
        if self._bar is not None:
            self._bar.close()


def for_part(whole: Observer | None, number: int, count: int) -> Observer | None:
    return None if whole is None else lambda done: whole((number + done) / count)


@contextmanager
def observing(progress: Progress, rank: int) -> Iterator[Observer | None]:
    if callable(progress):
        yield progress
    elif progress and rank == 0 and sys.stderr is not None and sys.stderr.isatty():
        bar = Bar()
        try:
            yield bar
        finally:
            bar.close()
    else:
        yield None
