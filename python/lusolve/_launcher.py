"""Starts workers on this host, under the MPI that lusolve was built with."""

import os
import shutil
import subprocess
import sys
import tempfile
from contextlib import suppress

from . import _core
from ._errors import ResourceError

# Of a job or an allocation that the caller runs in. The workers are no part of it.
FOREIGN = ("OMPI_", "PMI", "PRTE_", "HYDRA_", "MPI_LOCAL", "SLURM_", "PBS_", "LSB_", "SGE_", "PE_")

# Any number of ranks, unbound, as any user, with all traffic on shared memory and loopback.
ON_THIS_HOST = {
    "NCCL_COMM_BLOCKING": "0",
    "NCCL_IB_DISABLE": "1",
    "NCCL_SOCKET_IFNAME": "lo",
    # Open MPI 4 and 5
    "OMPI_ALLOW_RUN_AS_ROOT": "1",
    "OMPI_ALLOW_RUN_AS_ROOT_CONFIRM": "1",
    "OMPI_MCA_async_mpi_finalize": "1",
    "OMPI_MCA_btl": "self,vader",
    "OMPI_MCA_hwloc_base_binding_policy": "none",
    "OMPI_MCA_odls_base_sigkill_timeout": "0",
    "OMPI_MCA_oob_tcp_if_include": "lo",
    "OMPI_MCA_plm": "isolated",
    "OMPI_MCA_pml": "ob1",
    "OMPI_MCA_rmaps_base_oversubscribe": "1",
    "PRTE_MCA_hwloc_default_binding_policy": "none",
    "PRTE_MCA_rmaps_default_mapping_policy": ":oversubscribe",
    # MPICH, on UCX or libfabric
    "FI_SOCKETS_IFACE": "lo",
    "FI_TCP_IFACE": "lo",
    "HYDRA_IFACE": "lo",
    "HYDRA_LAUNCHER": "fork",
    "UCX_TLS": "self,sm",
}

SECONDS_TO_END = 5


def find_mpiexec() -> str:
    chosen = os.environ.get("LUSOLVE_MPIEXEC")
    for name in [chosen] if chosen else [_core.mpiexec, "mpiexec"]:
        if found := shutil.which(name):
            return found
    raise ResourceError(
        f"workers need MPI's launcher, but there is no {chosen or _core.mpiexec}; "
        "name it in LUSOLVE_MPIEXEC"
    )


def environment(count: int) -> dict[str, str]:
    own = {name: value for name, value in os.environ.items() if not name.startswith(FOREIGN)}
    threads = {"OPENBLAS_NUM_THREADS": str(max(len(os.sched_getaffinity(0)) // count, 1))}
    return threads | own | ON_THIS_HOST | {"PYTHONPATH": os.pathsep.join(map(str, sys.path))}


class Launcher:
    """In a session of its own, so that Ctrl-C reaches the caller alone."""

    def __init__(self, count: int, address: bytes) -> None:
        worker = [sys.executable, "-P", "-m", "lusolve._worker", address.hex()]
        command = [find_mpiexec(), "-n", str(count), *worker]
        self._errors = tempfile.TemporaryFile()  # noqa: SIM115
        self._process = subprocess.Popen(
            command,
            env=environment(count),
            stdin=subprocess.DEVNULL,
            stderr=self._errors,
            start_new_session=True,
        )

    def has_ended(self) -> bool:
        return self._process.poll() is not None

    def wait(self) -> None:
        with suppress(subprocess.TimeoutExpired):
            self._process.wait(SECONDS_TO_END)

    def end(self) -> str:
        """Returns the last of what it and the workers wrote to stderr."""
        for ask_to_end in self._process.terminate, self._process.kill:
            ask_to_end()
            self.wait()
        if self._errors.closed:
            return ""
        with self._errors as errors:
            errors.seek(max(errors.seek(0, os.SEEK_END) - 2000, 0))
            return errors.read().decode(errors="replace").strip()
