"""The way into autograd, for callers who may not have PyTorch."""

from collections.abc import Callable

from ._arrays import Torch, kind_of
from ._blocks import Blocks, Operand, entries


def needs_gradient(x: Operand) -> bool:
    local = entries(x)
    if not kind_of(local).needs_gradient(local):
        return False
    if isinstance(x, Blocks):
        raise ValueError("blocks have no gradient; detach them")
    return True


def differentiable(
    A: Operand, B: Operand, transposed: bool, solve: Callable[[Operand, bool], Operand]
) -> Operand:
    """`solve(B, transposed)`, as a function of B, and of A if that is a tensor."""
    from ._autograd import Solve

    if not isinstance(kind_of(B), Torch):
        raise ValueError("A needs a gradient, so b must be a whole tensor too")
    return Solve.apply(A if isinstance(kind_of(A), Torch) else None, B, transposed, solve)
