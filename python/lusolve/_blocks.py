"""Matrices of which each rank of an MPI job holds its own blocks."""

import operator
from collections.abc import Callable
from dataclasses import dataclass, replace
from typing import TypeAlias

import numpy as np

from ._arrays import Array


@dataclass(frozen=True, eq=False)
class Blocks:
    """A matrix in ScaLAPACK's block-cyclic layout, on the grid of a `Context(comm=...)`.

    `local` has this rank's entries: those in the rows and columns that `Context.indices` gives.
    `shape` is that of the whole matrix, and `block` the side, or the two sides, of a block.
    """

    local: Array
    shape: tuple[int, int]
    block: int | tuple[int, int]


Operand: TypeAlias = Array
"""An array, or `Blocks`."""


def entries(x: Operand) -> Array:
    """Those that this rank has."""
    return x.local if isinstance(x, Blocks) else x


def entrywise(function: Callable[[Array], Array], x: Operand) -> Operand:
    return replace(x, local=function(x.local)) if isinstance(x, Blocks) else function(x)


def sides(block: int | tuple[int, int]) -> tuple[int, int]:
    height, width = map(operator.index, np.broadcast_to(block, 2))
    if min(height, width) < 1:
        raise ValueError(f"the block is {height}x{width}, but it must be at least 1x1")
    return height, width


def held_indices(
    shape: tuple[int, int],
    block: int | tuple[int, int],
    grid: tuple[int, int],
    place: tuple[int, int],
) -> tuple[Array, Array]:
    if len(shape) != 2:
        raise ValueError(f"the shape is {shape}, but blocks need two dimensions, such as (n, 1)")
    rows, cols = (
        np.flatnonzero(np.arange(size) // side % processes == mine)
        for size, side, processes, mine in zip(shape, sides(block), grid, place, strict=True)
    )
    return rows, cols
