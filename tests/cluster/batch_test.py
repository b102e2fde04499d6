"""What the tests of the scripts in configs/slurm share."""

import json

import numpy as np
from job import PROGRAM, ROOT
from program_test import ProgramTest, generated, read_matrix, scaled_residual

SCRIPTS = ROOT / "configs/slurm"
SETTINGS = {"LUSOLVE": str(PROGRAM), "LUSOLVE_CONFIGS": str(ROOT / "configs")}

# Blocks of 1 make a system of modest size take minutes.
ENDLESS = [*generated(8000), "--block", 1]


class BatchTest(ProgramTest):
    def put_system(self):
        """Returns the arguments that solve it. One name has a space, which the script must keep."""
        self.a, self.b = self.random((200, 200)), self.random((200, 2))
        return [self.put("A.npy", self.a), self.put("my B.npy", self.b), "-o", "X.npy"]

    def assert_solution(self, name="X.npy"):
        self.assertLess(scaled_residual(self.a, read_matrix(self.folder / name), self.b), 1)

    def report_of(self, job_id):
        return json.loads((self.folder / f"lusolve-{job_id}.json").read_bytes())

    def put_list(self, quick, slow):
        """Writes jobs.jsonl, and returns its ids. The slow jobs come last; see `hasten`."""
        self.put_system()
        order = 8000
        entries = "".join(f"{i} {i} 1\n" for i in range(1, order + 1))
        banner = "%%MatrixMarket matrix coordinate real general"
        jobs = [
            {"id": f"quick{i}", "matrix": "A.npy", "rhs": "my B.npy", "output": f"X{i}.npy"}
            for i in range(quick)
        ]
        for i in range(slow):
            matrix = self.put(f"slow{i}.mtx", f"{banner}\n{order} {order} {order}\n{entries}")
            jobs.append({"id": f"slow{i}", "matrix": matrix, "block": 1})
        self.put("jobs.jsonl", "".join(json.dumps(job | {"op": "solve"}) + "\n" for job in jobs))
        return [job["id"] for job in jobs]

    def hasten(self, slow):
        """Makes that slow job quick, between runs."""
        self.put(f"slow{slow}.mtx", np.eye(4))


def solved_ids(log):
    """Of the reports in a job's log, in order."""
    lines = [line for line in log.splitlines(keepends=True) if line.endswith("}\n")]
    reports = [json.loads(line) for line in lines if line.startswith("{")]
    return [report["id"] for report in reports if report["status"] == "ok"]
