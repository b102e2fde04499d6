"""What differs between the arrays of NumPy, CuPy, PyTorch and JAX."""

import math
import sys
from contextlib import AbstractContextManager, nullcontext
from dataclasses import dataclass
from functools import lru_cache
from typing import Any, TypeAlias

import numpy as np

Array: TypeAlias = Any
"""An array of one of the four libraries. As an argument, also whatever `numpy.asarray` takes."""

DEFAULT_STREAM = 1  # in DLPack's terms. The library waits for it.


@dataclass(frozen=True)
class Kind:
    """NumPy's arrays. Each subclass stands for another library's arrays on one device."""

    device: Any = None
    gpu: int | None = None

    @property
    def xp(self) -> Any:
        return np

    def current(self) -> AbstractContextManager[object]:
        """Makes the device the one that new arrays and kernels go to."""
        return nullcontext()

    def has_type(self, name: str) -> bool:
        return True

    def check(self, x: Array, name: str) -> None:
        """Refuses an array whose entries are not all that there is to it."""

    def cast(self, x: Array, name: str) -> Array:
        """Plain entries of that type, which are `x` itself if it has them."""
        x = np.require(x, name, "A")
        is_a_field_of_records = any(stride % x.itemsize for stride in x.strides)
        return x.copy() if is_a_field_of_records else x

    def conj(self, x: Array) -> Array:
        return self.xp.conj(x)

    def copy(self, x: Array) -> Array:
        """Row by row, without gaps."""
        return x.copy(order="C")

    def zeros(self, shape: tuple[int, ...], name: str) -> Array:
        """To be read only."""
        return self.xp.broadcast_to(self.adopt(np.zeros((), name)), shape)

    def strides(self, x: Array) -> tuple[float, ...]:
        """In entries."""
        return tuple(stride / x.itemsize for stride in x.strides)

    def is_writable(self, x: Array) -> bool:
        return bool(x.flags.writeable)

    def note_write(self, x: Array) -> None:
        """Before the library changes it."""

    def needs_gradient(self, x: Array) -> bool:
        return False

    def to_numpy(self, x: Array) -> Array:
        return x

    def adopt(self, x: Array) -> Array:
        """From NumPy, or from this kind."""
        return x

    def export(self, x: Array) -> object:
        """For the library to use once the work on the caller's stream is done."""
        return x if self.gpu is None else x.__dlpack__(stream=DEFAULT_STREAM)

    def has_packed_lines(self, x: Array, axis: int) -> bool:
        """Whether BLAS could take `x` as it is, with its lines along `axis` for columns."""
        along, across = self.strides(x)[axis], self.strides(x)[1 - axis]
        length, count = x.shape[axis], x.shape[1 - axis]
        return (length < 2 or along == 1) and (count < 2 or (across >= length and across % 1 == 0))


class CuPy(Kind):
    @property
    def xp(self) -> Any:
        return sys.modules["cupy"]

    def current(self) -> AbstractContextManager[object]:
        return self.xp.cuda.Device(self.gpu)  # type: ignore[no-any-return]

    def cast(self, x: Array, name: str) -> Array:
        return x.astype(name, copy=False)

    def is_writable(self, x: Array) -> bool:
        return True

    def to_numpy(self, x: Array) -> Array:
        return x.get(order="A")

    def adopt(self, x: Array) -> Array:
        return self.xp.asarray(x)


class Torch(Kind):
    @property
    def xp(self) -> Any:
        return sys.modules["torch"]

    def current(self) -> AbstractContextManager[object]:
        return nullcontext() if self.gpu is None else self.xp.cuda.device(self.gpu)

    def check(self, x: Array, name: str) -> None:
        if x.layout != self.xp.strided:
            raise ValueError(f"{name} is sparse; give {name}.to_dense()")
        try:
            x.data_ptr()
        except RuntimeError:
            raise ValueError("torch.func cannot transform lusolve; use torch.autograd") from None
        if self.xp.autograd.forward_ad.unpack_dual(x).tangent is not None:
            raise ValueError(f"{name} has a tangent, but lusolve has only a backward pass")

    def note_write(self, x: Array) -> None:
        if not x.is_inference():
            self.xp.autograd.graph.increment_version(x)

    def cast(self, x: Array, name: str) -> Array:
        return x.to(getattr(self.xp, name)).resolve_conj().resolve_neg()

    def conj(self, x: Array) -> Array:
        return x.conj().resolve_conj()

    def copy(self, x: Array) -> Array:
        return x.clone(memory_format=self.xp.contiguous_format)

    def strides(self, x: Array) -> tuple[float, ...]:
        return tuple(x.stride())

    def is_writable(self, x: Array) -> bool:
        return not x.requires_grad

    def needs_gradient(self, x: Array) -> bool:
        return bool(x.requires_grad and self.xp.is_grad_enabled())

    def to_numpy(self, x: Array) -> Array:
        host = x.numpy(force=True)
        if not self.is_writable(x):
            host.flags.writeable = False
        return host

    def adopt(self, x: Array) -> Array:
        if isinstance(x, np.ndarray):
            is_shareable = x.flags.writeable and (x.flags.forc and min(x.strides, default=0) >= 0)
            x = self.xp.from_numpy(x if is_shareable else x.copy())
        return x.to(self.device)

    def export(self, x: Array) -> object:
        return super().export(x.detach())


class Jax(Kind):
    """The library writes only to copies that JAX has just made, and nobody else has seen."""

    @property
    def xp(self) -> Any:
        return sys.modules["jax"].numpy

    def has_type(self, name: str) -> bool:
        return bool(sys.modules["jax"].dtypes.canonicalize_dtype(name) == name)

    def cast(self, x: Array, name: str) -> Array:
        return x if x.dtype == name else x.astype(name)

    def copy(self, x: Array) -> Array:
        return x.copy()

    def strides(self, x: Array) -> tuple[float, ...]:
        return x.shape[1], 1

    def is_writable(self, x: Array) -> bool:
        return False

    def to_numpy(self, x: Array) -> Array:
        return np.asarray(x)

    def adopt(self, x: Array) -> Array:
        if not self.has_type(type_name(x)):
            require_single_range(x, "the result", "set jax_enable_x64")
        return sys.modules["jax"].device_put(x, self.device)


NUMPY = Kind()


def kind_of(x: object) -> Kind:
    """It imports no library: one that is not loaded has no arrays."""
    if isinstance(x, np.ndarray):
        return NUMPY
    if (torch := sys.modules.get("torch")) and isinstance(x, torch.Tensor):
        return Torch(x.device, x.device.index if x.is_cuda else None)
    if (cupy := sys.modules.get("cupy")) and isinstance(x, cupy.ndarray):
        return CuPy(gpu=x.device.id)
    if (jax := sys.modules.get("jax")) and isinstance(x, jax.Array):
        if isinstance(x, jax.core.Tracer):
            raise ValueError("JAX cannot trace lusolve; call it outside jit, vmap and grad")
        device, *others = x.devices()
        is_on_one_gpu = device.platform == "gpu" and not others
        return Jax(None if others else device, device.local_hardware_id if is_on_one_gpu else None)
    return NUMPY


def as_array(x: object, name: str) -> Array:
    if (kind := kind_of(x)) is not NUMPY:
        kind.check(x, name)
        return x
    if hasattr(x, "toarray") and hasattr(x, "nnz"):
        raise ValueError(f"{name} is sparse; give {name}.toarray()")
    if hasattr(x, "mask") and np.ma.is_masked(x):
        raise ValueError(f"{name} has masked entries; fill them in")
    return np.asarray(x)


def require_single_range(x: Array, name: str, advice: str) -> None:
    """For doubles that are to be rounded. As in the library, a column's largest entry counts."""
    if 0 in x.shape:
        return
    largest, single = kind_of(x).xp.amax(abs(x), max(x.ndim - 2, 0)), np.finfo("float32")
    too_small = (largest > 0) & (largest < float(single.tiny))
    too_large = (largest > float(single.max)) & (largest < math.inf)
    if (too_small | too_large).any():
        raise ValueError(f"a column of {name} is beyond the range of single precision; {advice}")


@lru_cache
def name_of(dtype: object) -> str:
    """NumPy works it out anew each time."""
    return str(getattr(dtype, "name", dtype)).removeprefix("torch.")


def type_name(x: Array) -> str:
    return name_of(x.dtype)


def working_type(x: Array, name: str) -> str:
    """As in `numpy.linalg`, integers count as float64. Half precision counts as single."""
    match type_name(x):
        case "float32" | "float64" | "complex64" | "complex128" as same:
            return same
        case "float16" | "bfloat16":
            return "float32"
        case "complex32":
            return "complex64"
        case whole if whole.startswith(("int", "uint", "bool")):
            return "float64"
        case other:
            raise ValueError(
                f"{name} has the type {other}; give integers, or real or complex numbers in at "
                "most double precision"
            )
