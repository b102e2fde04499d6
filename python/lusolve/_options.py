"""Keyword arguments, and what they are to the library."""

from collections.abc import Callable
from dataclasses import dataclass
from enum import Enum
from typing import Literal, TypedDict, TypeVar

from . import _core

Choice = TypeVar("Choice", bound=Enum)


class Options(TypedDict, total=False):
    """How A is factored. The first choice of each is the default, and so is False."""

    precision: Literal["native", "mixed"]
    pivoting: Literal["partial", "tournament", "none"]
    products: Literal["auto", "native", "emulated"]
    equilibrate: bool
    allow_ill_conditioned: bool


@dataclass(frozen=True)
class Settings:
    """Of a context. `gpus` has one for each worker, or is empty for the library to choose."""

    backend: str
    gpus: tuple[int, ...]
    grid: tuple[int, int] | None
    order: str
    timeout: float
    memory: float

    @property
    def shares_gpus(self) -> bool:
        return len(set(self.gpus)) < len(self.gpus)


def choose(choices: type[Choice], argument: str, name: object) -> Choice:
    if not isinstance(name, str) or name not in choices.__members__:
        known = ", ".join(map(repr, choices.__members__))
        raise ValueError(f"{argument} is {name!r}, but it must be one of {known}")
    return choices[name]


def factor_options(options: Options) -> _core.FactorOptions:
    native = _core.FactorOptions()
    for name, value in options.items():
        if name not in Options.__optional_keys__:
            known = ", ".join(Options.__annotations__)
            raise TypeError(f"there is no option {name!r}, only {known}")
        default = getattr(native, name)
        if isinstance(default, Enum):
            setattr(native, name, choose(type(default), name, value))
        elif value in (True, False):
            setattr(native, name, bool(value))
        else:
            raise ValueError(f"{name} is {value!r}, but it must be True or False")
    return native


def context_options(
    settings: Settings, rank: int = 0, before_abort: Callable[[str], None] | None = None
) -> _core.ContextOptions:
    native = _core.ContextOptions()
    native.backend = choose(_core.Backend, "backend", settings.backend)
    native.order = choose(_core.Order, "order", settings.order)
    native.timeout = settings.timeout
    native.memory = settings.memory
    native.share_gpus = settings.shares_gpus
    if settings.gpus:
        native.gpu = settings.gpus[rank]
    if settings.grid is not None:
        native.grid = _core.Grid(*settings.grid)
    if before_abort is not None:
        native.before_abort(before_abort)
    return native
