"""Starts the program as a user would, under a time limit, and leaves no process behind.

The environment chooses what is tested:
  LUSOLVE_PROGRAM       the program (build/bin/lusolve)
  LUSOLVE_MPIEXEC       the launcher (mpirun)
  LUSOLVE_TEST_BACKEND  cpu (the default) or cuda
"""

import contextlib
import json
import os
import signal
import subprocess
import time
from dataclasses import dataclass
from pathlib import Path

ROOT = Path(__file__).resolve().parents[2]
PROGRAM = Path(os.environ.get("LUSOLVE_PROGRAM", ROOT / "build/bin/lusolve")).resolve()
MPIEXEC = os.environ.get("LUSOLVE_MPIEXEC", "mpirun")
BACKEND = os.environ.get("LUSOLVE_TEST_BACKEND", "cpu")
TIME_LIMIT = 120

ENVIRONMENT = dict(
    line.split("=", 1)
    for line in (ROOT / "tests/environment.txt").read_text().splitlines()
    if line[:1].isupper()
)

# Each rank starts as a shell that leaves its process id, runs the test's prelude, and becomes
# the program.
RANK_SCRIPT = """rank=${{OMPI_COMM_WORLD_RANK:-${{PMI_RANK:-0}}}}; echo $$ >"{logs}/pid.$rank"
{prelude}
exec "$@"
"""


@dataclass
class Outcome:
    code: int
    stdout: str
    stderr: str
    report: dict | None

    @property
    def errors(self):
        """The messages that the program printed as errors."""
        marker = "lusolve: error: "
        return [line.split(marker)[1] for line in self.stderr.splitlines() if marker in line]


class Job:
    """A launch in `folder`, with its report and output in `logs`.

    Without `ranks` there is no launcher. `prelude` is shell code that each rank runs first, with
    its number in $rank and its command in "$@". Unless the launcher is `patient`, it saves the
    two seconds for which it would let the ranks of a failed job live.
    """

    def __init__(self, arguments, folder, logs, ranks=None, prelude="", patient=False, stdin=None):
        self.logs = logs
        self.report = logs / "report.json"
        launcher = [MPIEXEC, "-np", str(ranks)] if ranks else []
        shell = ["bash", "-c", RANK_SCRIPT.format(logs=logs, prelude=prelude), "rank"]
        haste = {} if patient else {"OMPI_MCA_odls_base_sigkill_timeout": "0"}
        # Launches that share a folder for Open MPI's files remove it under each other.
        own_folder = {"OMPI_MCA_orte_tmpdir_base": str(logs)}
        with open(logs / "stdout", "wb") as stdout, open(logs / "stderr", "wb") as stderr:
            self.process = subprocess.Popen(
                [*launcher, *shell, PROGRAM, *map(str, arguments)],
                cwd=folder,
                env=ENVIRONMENT | haste | own_folder | os.environ,
                stdin=stdin or subprocess.DEVNULL,
                stdout=stdout,
                stderr=stderr,
                start_new_session=True,
            )

    def text(self, stream):
        return (self.logs / stream).read_text(errors="replace")

    def wait_until(self, condition, what, seconds=TIME_LIMIT):
        deadline = time.monotonic() + seconds
        while not condition():
            if time.monotonic() > deadline:
                raise AssertionError(f"waited {seconds} s for {what}:\n{self.text('stderr')}")
            time.sleep(0.01)

    def reach(self, condition, what):
        """Waits for something that must happen while the job runs."""
        self.wait_until(lambda: condition() or self.process.poll() is not None, what)
        assert self.process.poll() is None, f"the job ended before {what}:\n{self.text('stderr')}"

    def reach_factorization(self):
        """The last note before it says whether a copy of A is kept."""
        self.reach(lambda: "copy of A" in self.text("stderr"), "the factorization")

    def run_for(self, seconds):
        end = time.monotonic() + seconds
        self.reach(lambda: time.monotonic() > end, f"{seconds} s more")

    def pid(self, rank):
        return int((self.logs / f"pid.{rank}").read_text())

    def signal_rank(self, rank, number):
        os.kill(self.pid(rank), number)

    def finish(self, seconds=TIME_LIMIT):
        self.wait_until(lambda: self.process.poll() is not None, "the job to end", seconds)
        self.wait_until(lambda: not self.processes(), "the last rank to go", 10)
        report = json.loads(self.report.read_bytes()) if self.report.exists() else None
        code, stdout, stderr = self.process.returncode, self.text("stdout"), self.text("stderr")
        if "gave up after the timeout" in stderr and "BAD TERMINATION" in stdout:
            # Outside MPI, MPICH's launcher may report how it killed the other ranks.
            code = 6 if code in (signal.SIGKILL, 6 | signal.SIGKILL) else code
            stdout = stdout.partition("\n=====")[0]
        return Outcome(code, stdout, stderr, report)

    def processes(self):
        """The live processes of the session that this job began."""
        found = []
        for stat in Path("/proc").glob("[0-9]*/stat"):
            with contextlib.suppress(OSError, IndexError):
                state, _, _, session = stat.read_bytes().rsplit(b")", 1)[1].split()[:4]
                if int(session) == self.process.pid and state != b"Z":
                    found.append(int(stat.parent.name))
        return found

    def kill(self):
        for pid in self.processes():
            with contextlib.suppress(ProcessLookupError):
                os.kill(pid, signal.SIGKILL)
        self.process.wait()
