"""Matrices that exceed the memory of a context's devices."""

import numpy as np
import pytest
from systems import ON_GPU, assert_close, system

import lusolve

BACKEND = "cuda" if ON_GPU else "cpu"


@pytest.mark.parametrize("workers", [1, 2])
def test_they_are_streamed_in_any_order(workers):
    A, b = system(4000 if ON_GPU else 700)
    x = np.linalg.solve(A, b)
    with lusolve.Context(workers=workers, backend=BACKEND, memory=A.nbytes / 3) as context:
        for a in A, np.asfortranarray(A), np.repeat(A, 2, axis=1)[:, ::2]:
            assert_close(context.solve(a, b), x, 2000)
            assert_close(context.factor(a).solve(b), x, 2000)
            assert np.array_equal(a, A)
        with pytest.raises(lusolve.ResourceError, match="the context's memory is"):
            context.solve(A, A)


def test_a_host_without_room_is_an_error(workers, monkeypatch):
    monkeypatch.setattr(lusolve._core, "usable_host_memory", lambda: 1000)
    A, b = system(700)
    with pytest.raises(lusolve.ResourceError, match="sharing an array needs"):
        workers.solve(A, b)
    assert workers.solve([[2]], [4]) == 2
    with (
        lusolve.Context(workers=1, memory=A.nbytes / 3) as context,
        pytest.raises(lusolve.ResourceError, match="a copy of A to stream from needs"),
    ):
        context.factor(A)
