"""A solve that PyTorch can differentiate, any number of times, with one factorization."""

from collections.abc import Callable
from typing import Any

import torch

graph_is_kept = getattr(torch._C._autograd, "_get_current_graph_task_keep_graph", lambda: True)


class Solve(torch.autograd.Function):  # type: ignore[misc]
    """X = `solve(B, transposed)`, which has the factors of A. A is None if it is a constant."""

    @staticmethod
    def forward(
        ctx: Any,
        A: torch.Tensor | None,
        B: torch.Tensor,
        transposed: bool,
        solve: Callable[[torch.Tensor, bool], torch.Tensor],
    ) -> torch.Tensor:
        X = solve(B, transposed).detach()  # from the array that it is a view of
        ctx.save_for_backward(A, X)  # so that PyTorch refuses an A that has changed since
        ctx.transposed, ctx.solve = transposed, solve
        return X

    @staticmethod
    def backward(ctx: Any, G: torch.Tensor) -> tuple[torch.Tensor | None, ...]:
        A, X = ctx.saved_tensors
        conjugate = G.conj().resolve_conj().resolve_neg()
        if G.isfinite().all():
            of_b = Solve.apply(A, conjugate, not ctx.transposed, ctx.solve).conj()
        else:  # for the caller to find, as a scaler of gradients does
            of_b = torch.full_like(G, torch.nan)
        if not graph_is_kept():
            del ctx.solve  # and with it the factors, which a loss that is kept would hold
        if not ctx.needs_input_grad[0]:
            return None, of_b, None, None
        of_a = (-of_b @ X.mH).to(A.device)
        return of_a.mT if ctx.transposed else of_a, of_b, None, None
