#!/usr/bin/env python3
"""Times `lusolve.solve` beside PyTorch's and CuPy's on one GPU, from call to result.

Each case is a type and an order, such as z16384. With "numpy:" before it, A and x are on the host.
The contenders get the same random row-major A, run once untimed, and then take turns.
"""

import argparse
import statistics
import time
from collections.abc import Callable
from typing import Any

import cupy
import torch

import lusolve

TYPES = {"s": torch.float32, "d": torch.float64, "c": torch.complex64, "z": torch.complex128}
CASES = ["d512", "z512", "d16384", "d32768", "z32768", "numpy:z16384"]

Contenders = dict[str, Callable[[], Any]]


def on_device(A: Any, b: Any) -> Contenders:
    cupy_a, cupy_b = cupy.from_dlpack(A), cupy.from_dlpack(b)
    return {
        "lusolve, PyTorch in": lambda: lusolve.solve(A, b, progress=False),
        "lusolve, CuPy in": lambda: lusolve.solve(cupy_a, cupy_b, progress=False),
        "torch.linalg.solve": lambda: torch.linalg.solve(A, b),
        "cupy.linalg.solve": lambda: cupy.linalg.solve(cupy_a, cupy_b),
    }


def from_host(A: Any, b: Any) -> Contenders:
    return {
        "lusolve": lambda: lusolve.solve(A, b, progress=False),
        "cupy.linalg.solve": lambda: cupy.linalg.solve(cupy.asarray(A), cupy.asarray(b)).get(),
    }


def seconds_of(solve: Callable[[], Any]) -> float:
    torch.cuda.synchronize()
    start = time.perf_counter()
    solve()
    torch.cuda.synchronize()
    return time.perf_counter() - start


def run(case: str, columns: int, repeats: int) -> None:
    place, _, name = case.rpartition(":")
    dtype, n = TYPES[name[0]], int(name[1:])
    A, b = (torch.randn(n, k, dtype=dtype, device="cuda") for k in (n, columns))
    contenders = from_host(A.cpu().numpy(), b.cpu().numpy()) if place else on_device(A, b)
    residuals = {
        who: float((A @ torch.as_tensor(solve(), device="cuda") - b).norm() / b.norm())
        for who, solve in contenders.items()
    }
    times: dict[str, list[float]] = {who: [] for who in contenders}
    for _ in range(repeats if n > 4096 else 50 * repeats):
        for who, solve in contenders.items():
            times[who].append(1e3 * seconds_of(solve))
    for who, found in times.items():
        spread = f"({min(found):.2f} to {max(found):.2f})"
        median = statistics.median(found)
        print(f"{case:13} {who:20} {median:8.2f} ms {spread:22} residual {residuals[who]:.0e}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cases", nargs="*", default=CASES)
    parser.add_argument("--nrhs", type=int, default=1)
    parser.add_argument("--repeats", type=int, default=3)
    arguments = parser.parse_args()
    torch.manual_seed(0)
    print(torch.cuda.get_device_name(), "PyTorch", torch.__version__, "CuPy", cupy.__version__)
    for case in arguments.cases:
        run(case, arguments.nrhs, arguments.repeats)
        torch.cuda.empty_cache()
        cupy.get_default_memory_pool().free_all_blocks()


if __name__ == "__main__":
    main()
