"""The C++ interface. Matrices and factors must be used and freed by one thread at a time."""

from collections.abc import Callable
from enum import Enum

version: str
mpiexec: str

class Backend(Enum):
    auto = 0
    cuda = 1
    cpu = 2

class Order(Enum):
    by_column = 0
    by_row = 1
    by_host = 2

class Precision(Enum):
    native = 0
    mixed = 1

class Pivoting(Enum):
    partial = 0
    tournament = 1
    none = 2

class Products(Enum):
    auto = 0
    native = 1
    emulated = 2

class Grid:
    def __init__(self, rows: int, cols: int, /) -> None: ...
    rows: int
    cols: int

class ContextOptions:
    backend: Backend
    grid: Grid | None
    order: Order
    timeout: float
    memory: float
    gpu: int | None
    share_gpus: bool
    def before_abort(self, tell: Callable[[str], None], /) -> None: ...

class FactorOptions:
    precision: Precision
    pivoting: Pivoting
    products: Products
    equilibrate: bool
    allow_ill_conditioned: bool

class Gpu:
    number: int
    memory: int

class SolveReport:
    digits: int
    forward_error: float
    backward_error: float
    steps: int
    precision: Precision

class Matrix: ...
class Lu: ...
class CheckedLu: ...

class Session:
    def __init__(self, comm: int | None, options: ContextOptions, /) -> None: ...
    ends_on_sigint: bool
    progress: Callable[[float], object] | None
    rank: int
    backend: Backend
    backend_reason: str
    gpu: int | None
    grid: Grid
    computing_grid: Grid
    place: tuple[int, int]
    def set_stopping(self, stopping: bool, /) -> None: ...
    def all_gather(self, values: list[int], /) -> list[list[int]]: ...
    def wrap(
        self, columns: object, shape: tuple[int, int], block: tuple[int, int], /
    ) -> Matrix: ...
    def zeros_like(self, whole: object, /) -> Matrix: ...
    def fill(self, matrix: Matrix, whole: object, threads: int, /) -> None: ...
    def gather(self, matrix: Matrix, columns: object, root: int, /) -> None: ...
    def solve(
        self, A: Matrix, options: FactorOptions, B: Matrix, transposed: bool, /
    ) -> SolveReport: ...
    def factor_beside(self, A: Matrix, options: FactorOptions, /) -> CheckedLu: ...
    def solve_beside(self, lu: CheckedLu, B: Matrix, transposed: bool, /) -> SolveReport: ...
    def factor(self, A: Matrix, options: FactorOptions, in_place: bool, /) -> Lu: ...
    def type_of_factors(self, path: bytes, /) -> str: ...
    def load(self, path: bytes, letter: str, options: FactorOptions, /) -> Lu: ...
    def substitute(self, lu: Lu, B: Matrix, transposed: bool, /) -> None: ...
    def invert(self, lu: Lu, X: Matrix, /) -> None: ...
    def order(self, lu: Lu, /) -> int: ...
    def rcond(self, lu: Lu, /) -> float: ...
    def log_determinant(self, lu: Lu, /) -> tuple[complex, float]: ...
    def save(self, lu: Lu, path: bytes, /) -> None: ...

def usable_gpus() -> list[Gpu]: ...
def usable_host_memory() -> int: ...
def new_memory_file() -> int: ...
def start_mpi() -> tuple[int, int]: ...
def stop_mpi() -> int: ...
