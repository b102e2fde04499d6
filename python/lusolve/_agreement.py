"""Keeps the ranks of an MPI job in the same call, with the same whole arrays."""

import zlib

import numpy as np

from . import _core

ROWS_AT_A_TIME = 256


def checksum(arguments: tuple[object, ...]) -> int:
    total = 0
    for x in arguments:
        if isinstance(x, np.ndarray):
            for top in range(0, len(x), ROWS_AT_A_TIME):
                total = zlib.crc32(x[top : top + ROWS_AT_A_TIME].tobytes(), total)
    return total


def agree(session: _core.Session, call: int, arguments: tuple[object, ...]) -> None:
    """Collective. A rank whose call has failed alone waits here, in its next, for the others."""
    mine = [call, checksum(arguments)]
    while True:
        calls, sums = zip(*session.all_gather(mine), strict=True)
        if call < max(calls):
            raise ValueError(f"this call has failed on rank {calls.index(max(calls))}")
        if call == min(calls):
            break
    for rank, theirs in enumerate(sums):
        if theirs != sums[0]:
            raise ValueError(
                f"ranks 0 and {rank} give whole arrays that differ; broadcast them, or give Blocks"
            )
