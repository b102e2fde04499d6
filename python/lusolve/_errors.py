"""The library's statuses, as exceptions."""

from numpy.linalg import LinAlgError


class SingularError(LinAlgError):
    """A has a zero row, column or pivot."""

    __module__ = "lusolve"


class InaccurateError(LinAlgError):
    """The solution is not finite, or does not satisfy the equations."""

    __module__ = "lusolve"


class IllConditionedError(LinAlgError):
    """Too few digits of the solution can be had."""

    __module__ = "lusolve"


class ResourceError(RuntimeError):
    """Memory or disk has run out, or a GPU is missing or has failed."""

    __module__ = "lusolve"


class WorkerError(RuntimeError):
    """A worker or rank has died or gone silent. Its context is of no more use."""

    __module__ = "lusolve"


def require_host_memory(what: str, size: int, room: int) -> None:
    """Linux would grant more than the room, and then kill the interpreter."""
    if size > room:
        raise ResourceError(
            f"{what} needs {size / 2**30:.2f} GiB, but the host has {room / 2**30:.2f} GiB free"
        )


BY_STATUS: dict[int, type[BaseException]] = {
    2: ValueError,
    3: SingularError,
    4: InaccurateError,
    5: ResourceError,
    6: WorkerError,
    7: KeyboardInterrupt,
    8: IllConditionedError,
}
