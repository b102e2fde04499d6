"""Dense linear systems on the GPUs of a machine, or on its cores, with checked results.

x = lusolve.solve(A, b)    # NumPy, CuPy, PyTorch or JAX in; the same kind out
lu = lusolve.factor(A)     # for many solves, the determinant, the inverse or a file
"""

from . import _core
from ._blocks import Blocks
from ._context import Context
from ._default import factor, load, solve
from ._errors import (
    IllConditionedError,
    InaccurateError,
    ResourceError,
    SingularError,
    WorkerError,
)
from ._factors import Factors
from ._options import Options
from ._rank import Report

__version__ = _core.version

__all__ = [
    "Blocks",
    "Context",
    "Factors",
    "IllConditionedError",
    "InaccurateError",
    "Options",
    "Report",
    "ResourceError",
    "SingularError",
    "WorkerError",
    "factor",
    "load",
    "solve",
]
