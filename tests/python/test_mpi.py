"""A context on the caller's communicator."""

import sys

from systems import HERE, run

from lusolve._launcher import find_mpiexec


def test_ranks_solve_with_their_own_blocks():
    done = run([find_mpiexec(), "-n", "4", sys.executable, "-m", "mpi4py", HERE / "ranks.py"])
    assert done.stdout.split() == ["done"] * 4
