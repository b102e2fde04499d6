"""Runs a ScaLAPACK program under mpirun."""

import dataclasses
import os
import pathlib
import subprocess
import tempfile
import time

MPIRUN = os.environ.get("LUSOLVE_MPIRUN", "mpirun")
HANG_SECONDS = 240


@dataclasses.dataclass
class Job:
    exit_code: int
    stdout: str
    stderr: str
    seconds: float

    def lines(self, start):
        """The drop-in's lines that begin so."""
        return [line for line in self.stderr.splitlines() if line.startswith(f"lusolve: {start}")]


def run(ranks, command, settings, files=None):
    """The settings reach the ranks only. The files, by name, are in their working folder."""
    settings = dict(settings)
    if "LD_PRELOAD" in settings and "LD_PRELOAD" in os.environ:
        settings["LD_PRELOAD"] += ":" + os.environ["LD_PRELOAD"]
    exports = ["env", *(f"{name}={value}" for name, value in settings.items())]
    with tempfile.TemporaryDirectory(prefix="lusolve-") as folder:
        for name, text in (files or {}).items():
            pathlib.Path(folder, name).write_text(text)
        # Launches that share a session folder race to create and remove it.
        environment = dict(os.environ, TMPDIR=folder, OMPI_MCA_btl_vader_backing_directory=folder)
        launch = ["timeout", "-k", "10", HANG_SECONDS, MPIRUN, "-np", ranks, *exports, *command]
        start = time.monotonic()
        done = subprocess.run(
            [str(word) for word in launch],
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            capture_output=True,
            text=True,
            check=False,
        )
        return Job(done.returncode, done.stdout, done.stderr, time.monotonic() - start)
