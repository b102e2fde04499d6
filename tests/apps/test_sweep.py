"""The promise of a default solve, on seeded hard systems whose exact solutions are known.

LUSOLVE_TEST_SYSTEMS sets how many there are on one rank; 2x2 gets a tenth as many.
"""

import os
from collections import Counter

import numpy as np
from hard_systems import Maker, exact_solution
from scipy.linalg import get_lapack_funcs
from serve_test import ServeTest, lines_of, reports_in

COUNT = int(os.environ.get("LUSOLVE_TEST_SYSTEMS", "600"))
BATCH = 200


def error_of(x, exact):
    """Of the worst column, over its largest entry."""
    sizes = np.maximum(abs(exact).max(axis=0), np.finfo(float).tiny)
    return np.nan_to_num(abs(x - exact).max(axis=0) / sizes, nan=np.inf).max()


def backward_error(a, x, b):
    """Of the worst equation."""
    a, x, b = (array.astype(np.clongdouble) for array in (a, x, b))
    terms = abs(a) @ abs(x) + abs(b)
    return (abs(b - a @ x) / np.where(terms == 0, 1, terms)).max()


def gesvx(a, b):
    """LAPACK's solution, or None if it meets a zero pivot."""
    *_, x, _, _, _, info = get_lapack_funcs("gesvx", (a,))(a, b)
    return x if info in (0, len(a) + 1) else None


class Sweep(ServeTest):
    def request(self, seed, a, b):
        """Every third system is stored transposed, and every fifth is solved in mixed precision."""
        trans = "nnc"[seed // 24 % 3]
        return {
            "matrix": self.put(f"{seed}-A.npy", a if trans == "n" else a.conj().T),
            "rhs": self.put(f"{seed}-B.npy", b),
            "output": f"{seed}-X.npy",
            "trans": trans,
            "precision": "mixed" if seed % 5 == 4 else "native",
        }

    def fault(self, a, b, report, output):
        """What is wrong with an outcome, if anything."""
        exact, lapacks = exact_solution(a, b), gesvx(a, b)
        if report["status"] != "ok":
            if report["status"] not in ("singular", "ill_conditioned") or output.exists():
                return report["message"]
            is_easy = exact is not None and lapacks is not None and error_of(lapacks, exact) <= 1e-4
            return f"gesvx solves it: {report['message']}" if is_easy else None
        if exact is None:
            return "a singular system is solved"
        x = np.load(output)
        error = error_of(x, exact)
        if error > min(1e-3, 10 * report["forward_error"]):
            return f"the error is {error:.1e}, and {report['forward_error']:.1e} is reported"
        least = 2 * np.finfo(x.dtype).eps
        usual = least if lapacks is None else max(least, backward_error(a, lapacks, b))
        if backward_error(a, x, b) > 2 * usual:
            return f"the backward error is {backward_error(a, x, b):.1e}; gesvx has {usual:.1e}"
        return None

    def sweep(self, seeds, *arguments, **how):
        faults, statuses = [], Counter()
        for first in range(0, len(seeds), BATCH):
            systems = {seed: Maker(seed).system() for seed in seeds[first : first + BATCH]}
            requests = [self.request(seed, *system) for seed, system in systems.items()]
            jobs = self.put("jobs.jsonl", lines_of(requests))
            reports = reports_in(self.start_serve(jobs, *arguments, **how).finish().stdout)
            for (seed, system), report in zip(systems.items(), reports, strict=True):
                statuses[report["status"]] += 1
                if fault := self.fault(*system, report, self.folder / f"{seed}-X.npy"):
                    faults.append(f"seed {seed}, {Maker(seed).kind} {report['type']}: {fault}")
        print(dict(statuses))
        self.assertFalse(faults, "\n".join(["", *faults]))
        self.assertGreater(statuses["ok"], len(seeds) / 2)
        self.assertGreater(statuses["ill_conditioned"], 0)

    def test_saved_factors_alone_keep_three_digits_or_refuse(self):
        systems = [Maker(seed).system() for seed in range(COUNT // 4)]
        requests = []
        for seed, (a, b) in enumerate(systems):
            save = {"op": "factor", "output": f"{seed}.lu", "allow-ill-conditioned": True}
            use = {"factors": f"{seed}.lu", "output": f"{seed}-X.npy"}
            requests += [
                save | {"matrix": self.put(f"{seed}-A.npy", a)},
                use | {"rhs": self.put(f"{seed}-B.npy", b)},
            ]
        reports = reports_in(
            self.start_serve(self.put("jobs.jsonl", lines_of(requests))).finish().stdout
        )
        solved = [seed for seed, report in enumerate(reports[1::2]) if report["status"] == "ok"]
        for seed in solved:
            exact = exact_solution(*systems[seed])
            self.assertIsNotNone(exact, seed)
            error = error_of(np.load(self.folder / f"{seed}-X.npy"), exact)
            self.assertLessEqual(error, 1e-3, seed)
        self.assertGreater(len(solved), len(systems) / 3)

    def test_on_one_rank(self):
        self.sweep(range(COUNT), "--block", 8)

    def test_on_four_ranks(self):
        self.sweep(range(COUNT, COUNT + COUNT // 10), "--grid", "2x2", "--block", 4, ranks=4)
