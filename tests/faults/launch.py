"""Launches fault_scenario under mpirun, and collects what became of it."""

import dataclasses
import os
import pathlib
import subprocess
import tempfile
import time

RANKS = 4
OLDER_OUTPUT = b"an older output"
HANG_SECONDS = 60


@dataclasses.dataclass
class Launch:
    exit_code: int  # None if it hung
    log: str
    output: bytes  # what is under the final name
    finished: float

    def events(self, name):
        """The (rank, time, details) of each line that fault_scenario told under that name."""
        rows = [line.split(" ", 3) for line in self.log.splitlines()]
        return [(int(row[1]), float(row[2]), row[3]) for row in rows if row[0] == name]

    def diagnoses(self):
        """What lusolve printed before MPI_Abort."""
        return [line for line in self.log.splitlines() if line.startswith("lusolve: ")]

    def points(self):
        """How many points were passed, by (site, rank)."""
        return {
            (text.split()[0], rank): int(text.split()[1]) for rank, _, text in self.events("points")
        }


def launch(mpirun, program, timeout, faults=(), single=False):
    with tempfile.TemporaryDirectory(prefix="lusolve-") as name:
        folder = pathlib.Path(name)
        (folder / "X.npy").write_bytes(OLDER_OUTPUT)
        # Launches that share a session folder race to create and remove it.
        environment = dict(os.environ, TMPDIR=name, OMPI_MCA_btl_vader_backing_directory=name)
        if single:
            environment["LUSOLVE_TEST_THREADS"] = "single"
        with open(folder / "log", "ab") as log:
            job = subprocess.Popen(
                [mpirun, "-np", str(RANKS), program, name, str(timeout), *faults],
                env=environment,
                stdin=subprocess.DEVNULL,
                stdout=log,
                stderr=log,
            )
        exit_code = wait_or_end(job)
        return Launch(
            exit_code,
            (folder / "log").read_text(errors="replace"),
            (folder / "X.npy").read_bytes(),
            time.monotonic(),
        )


def wait_or_end(job):
    try:
        return job.wait(HANG_SECONDS)
    except subprocess.TimeoutExpired:
        job.terminate()  # mpirun then ends its ranks
    try:
        job.wait(10)
    except subprocess.TimeoutExpired:
        job.kill()
    return None
