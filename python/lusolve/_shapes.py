"""NumPy's rules for the types and shapes of a system, which reduce it to matrices of one type."""

import math
from collections.abc import Callable
from typing import Literal, TypeAlias

import numpy as np
from numpy.linalg import LinAlgError

from ._arrays import NUMPY, Kind, as_array, kind_of, name_of, type_name, working_type
from ._blocks import Blocks, Operand, entries, entrywise

Trans: TypeAlias = Literal["N", "T", "H", "C", 0, 1, 2]
"""What stands for A: A itself, its transpose, or (H, C or 2) its conjugate transpose."""

LETTERS: dict[object, str] = {"N": "N", "T": "T", "H": "H", "C": "H", 0: "N", 1: "T", 2: "H"}


def as_operand(x: object, name: str) -> Operand:
    operand = entrywise(lambda local: as_array(local, name), x)
    if isinstance(operand, Blocks) and (len(operand.shape) != 2 or operand.local.ndim != 2):
        raise ValueError(f"the blocks of {name} and their shape must have two dimensions")
    return operand


def as_square(A: object, *, may_be_stack: bool) -> Operand:
    operand = as_operand(A, "A")
    shape = tuple(operand.shape)
    if len(shape) < 2 or shape[-1] != shape[-2] or (len(shape) > 2 and not may_be_stack):
        stack = " or a stack of them" if may_be_stack else ""
        raise LinAlgError(f"A has the shape {shape}, but it must be a square matrix{stack}")
    return operand


def as_right_hand_sides(b: object, n: int) -> Operand:
    operand = as_operand(b, "b")
    shape = tuple(operand.shape)
    if not shape or shape[-min(len(shape), 2)] != n:
        raise ValueError(
            f"b has the shape {shape}, but for this A it must be ({n},), ({n}, k) or (..., {n}, k)"
        )
    return operand


def kind_of_solution(kind_of_a: Kind, b: Operand) -> Kind:
    kind = kind_of(entries(b))
    return kind_of_a if kind is NUMPY else kind


def common_type(**operands: Operand) -> str:
    return name_of(np.result_type(*(working_type(entries(x), it) for it, x in operands.items())))


def cast(x: Operand, dtype: str, kind: Kind | None = None) -> Operand:
    """`kind` is for an array of NumPy to become. One that lacks the type gives way to NumPy."""
    own = kind_of(entries(x))
    kind = kind or own
    if not kind.has_type(dtype):
        return entrywise(lambda local: NUMPY.cast(own.to_numpy(local), dtype), x)
    return entrywise(lambda local: kind.adopt(own.cast(local, dtype)), x)


def is_complex(x: Operand) -> bool:
    return type_name(entries(x)).startswith("complex")


def with_trans(trans: Trans, b: Operand, solve: Callable[[Operand, bool], Operand]) -> Operand:
    """`solve(b, transposed)` does not conjugate."""
    letter = LETTERS.get(trans.upper() if isinstance(trans, str) else trans)
    if letter is None:
        raise ValueError(f"trans is {trans!r}, but it must be 'N', 'T' or 'H', or 0, 1 or 2")
    if letter != "H" or not is_complex(b):
        return solve(b, letter != "N")
    conj = kind_of(entries(b)).conj
    return entrywise(conj, solve(entrywise(conj, b), True))


def as_columns(b: Operand, solve: Callable[[Operand], Operand]) -> Operand:
    """A vector is one column, and the matrices of a stack go side by side."""
    if len(b.shape) == 2:
        return solve(b)
    if len(b.shape) == 1:
        return solve(b[:, None])[:, 0]
    xp = kind_of(b).xp
    rows_first = xp.moveaxis(b, -2, 0)
    X = solve(rows_first.reshape(b.shape[-2], math.prod(rows_first.shape[1:])))
    return xp.moveaxis(X.reshape(rows_first.shape), 0, -2)


def for_each_system(
    A: Operand, b: Operand, solve: Callable[[Operand, Operand, int, int], Operand]
) -> Operand:
    """Stacks are broadcast against each other, and solved one matrix at a time.

    `solve(A, B, number, count)` is also told which of how many that is.
    """
    if len(A.shape) == 2:
        return as_columns(b, lambda B: solve(A, B, 0, 1))
    if isinstance(b, Blocks):
        raise ValueError("blocks of b cannot go with a stack of matrices")
    if len(b.shape) == 1:
        return for_each_system(A, b[:, None], solve)[..., 0]
    stacks = tuple(A.shape[:-2]), tuple(b.shape[:-2])
    try:
        stack = np.broadcast_shapes(*stacks)
    except ValueError:
        raise ValueError("A is a stack of {}, but b one of {}".format(*stacks)) from None
    kind = kind_of(b)
    A, b = (kind_of(x).xp.broadcast_to(x, (*stack, *x.shape[-2:])) for x in (A, b))
    solutions = []
    for number, index in enumerate(np.ndindex(stack)):
        try:
            solutions.append(solve(A[index], b[index], number, math.prod(stack)))
        except ValueError as error:
            error.add_note(f"The matrix is number {list(index)} of the stack.")
            raise
    if solutions:
        return kind.xp.stack(solutions).reshape(b.shape)
    return A @ b if kind_of(A) == kind else kind.copy(b)  # empty, but with a gradient for A
