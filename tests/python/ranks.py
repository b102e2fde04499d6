"""For each rank of an mpi4py job of four, under `python -m mpi4py`, which aborts on a failure."""

import os

import numpy as np
import pytest
from mpi4py import MPI
from systems import ON_GPU, apply, assert_close, system

import lusolve

WORLD = MPI.COMM_WORLD


def own_blocks(context, whole, block, order="C"):
    rows, cols = context.indices(whole.shape, block)
    return lusolve.Blocks(whole[np.ix_(rows, cols)].copy(order), whole.shape, block)


def assert_holds(context, blocks, whole):
    assert blocks.shape == whole.shape
    assert_close(blocks.local, own_blocks(context, whole, blocks.block).local, 2000)


def solve_in_blocks(context):
    for dtype, block, order, trans in [
        ("float64", 16, "F", "N"),
        ("complex64", (5, 3), "C", "H"),
        ("complex128", 200, "C", "T"),
    ]:
        A, B = system(83, dtype, (7,))
        a, b = own_blocks(context, A, block, order), own_blocks(context, B, 4, order)
        X = np.linalg.solve(apply(A, trans), B)
        assert_holds(context, context.solve(a, b, trans=trans), X)
        assert_close(context.solve(a, B[:, 0], trans=trans), X[:, 0])
        assert_close(context.solve(A, B, trans=trans), X)
        assert_holds(context, a, A)
        assert_holds(context, b, B)

        lu = context.factor(a, overwrite_a=True)
        assert lu.shape == A.shape
        assert_holds(context, lu.solve(b, trans), X)
        assert_holds(context, lu.inv(), np.linalg.inv(A))
        assert lu.slogdet().logabsdet == pytest.approx(np.linalg.slogdet(A)[1], rel=1e-5)


def fail_together(context):
    A, b = system(20)
    a = own_blocks(context, A, 4)
    short = lusolve.Blocks(a.local[1:], a.shape, 4) if WORLD.rank == 3 else a
    with pytest.raises(ValueError, match="rank 3 gives"):
        context.solve(short, b)
    with pytest.raises(ValueError, match="the type"):
        context.factor(own_blocks(context, A.astype("f4" if WORLD.rank == 1 else "f8"), 4))
    with pytest.raises(ValueError, match="b has the shape" if WORLD.rank == 1 else "on rank 1"):
        context.solve(a, b[1:] if WORLD.rank == 1 else b)
    with pytest.raises(ValueError, match="ranks 0 and 2 give whole arrays that differ"):
        context.solve(a, b + (WORLD.rank == 2))
    assert_close(context.solve(a, 2 * b), np.linalg.solve(A, 2 * b))
    A[7] = 0
    with pytest.raises(lusolve.SingularError, match="row 8"):
        context.solve(own_blocks(context, A, 4), b)


def use_device_blocks():
    import cupy

    A, B = system(300, columns=(2,))
    with lusolve.Context(comm=MPI.COMM_SELF) as context:
        a, b = (lusolve.Blocks(cupy.asarray(x), x.shape, 32) for x in (A, B))
        assert_close(context.solve(a, b).local.get(), np.linalg.solve(A, B))


with lusolve.Context(comm=WORLD, grid=(2, 2), order="by_row", timeout=60) as context:
    rows, cols = context.indices((4, 6), (1, 2))
    assert (rows[0], cols[0]) == (WORLD.rank // 2, WORLD.rank % 2 * 2)
    assert context.backend == "cuda" or not ON_GPU
    solve_in_blocks(context)
    fail_together(context)
if ON_GPU:
    use_device_blocks()

# This one is left open, for the end of the interpreter to close before MPI's.
half = lusolve.Context(comm=WORLD.Split(WORLD.rank % 2), timeout=60)
A, b = system(30, seed=WORLD.rank % 2)
lu = half.factor(own_blocks(half, A, 4))
assert_close(lu.solve(b), np.linalg.solve(A, b))
os.write(1, b"done\n")
