#!/usr/bin/env python3
"""Runs netlib's LU and inverse testers on 4 ranks, with the drop-in preloaded.

They exit with 0 whatever fails, so this reads their counts. The drop-in's log must show that it
made every call of theirs, on the back end that was asked for, and must add them up right.
"""

import argparse
import pathlib
import re
import sys

import job

TESTERS = [f"x{scalar}{kind}" for kind in ("lu", "inv") for scalar in "sdcz"]

# With netlib's own input: the tests, and the least number of calls that they make.
EXPECTED = {
    "lu": (240, {"getrf": 48, "getrs": 216}),
    "inv": (320, {"getrf": 64, "getri": 64}),
}


def larger_input(kind, sizes):
    """An input file for those orders on two grids, with what to expect of it."""
    orders = " ".join(map(str, sizes))
    head = ["'lusolve'", "'MPI'", "'unused'", 6]
    grids = [2, "2 1", "2 4", 1.0]
    if kind == "lu":
        rows = [*head, len(sizes), orders, orders, 1, 48, 1, 5, 1, 2, *grids, "T"]
    else:
        rows = [*head, 1, "'GEN'", len(sizes), orders, 1, 48, *grids]
    tests = 2 * len(sizes)
    return "".join(f"{row}\n" for row in rows), (tests, dict.fromkeys(EXPECTED[kind][1], tests))


def count(outcome, text):
    found = re.search(rf"(\d+) tests {outcome}", text)
    return int(found[1]) if found else None


def check(tester, options):
    """Prints the counts, and returns whether all is well."""
    scalar, kind = tester[1], tester[2:]
    input_name = f"{kind.upper()}.dat"
    if options.sizes:
        text, (tests, least_calls) = larger_input(kind, options.sizes)
    else:
        text, (tests, least_calls) = (options.folder / input_name).read_text(), EXPECTED[kind]
    settings = {
        "LD_PRELOAD": options.preload,
        "LUSOLVE_LOG": "info",
        "LUSOLVE_BACKEND": options.backend,
        "LUSOLVE_PRODUCTS": options.products,
        "LUSOLVE_MEMORY": options.memory,
        "ASAN_OPTIONS": "detect_leaks=0",
    }
    run = job.run(4, [options.folder / tester], settings, {input_name: text})

    outcomes = ["completed and passed", "completed and failed", "skipped"]
    counts = [count(outcome, run.stdout) for outcome in outcomes]
    calls = {
        name: sum(f", on {options.backend} " in line for line in run.lines(f"p{scalar}{name} "))
        for name in least_calls
    }
    print(f"{tester}: passed, failed, skipped {counts}; calls {calls}; {run.seconds:.1f} s")
    summary = "".join(run.lines("in all"))
    sums = re.findall(rf"(\d+) p{scalar}(\w+) \(on {options.backend}\)", summary)
    good = (
        run.exit_code == 0
        and counts == [tests, 0, 0]
        and all(calls[name] >= least for name, least in least_calls.items())
        and {name: int(number) for number, name in sums} == calls
        and (
            not options.memory or all("streamed" in line for line in run.lines(f"p{scalar}getrf "))
        )
        and len(run.lines("loaded")) == 1
        and sum(calls.values()) + 2 == len(run.lines(""))
    )
    if not good:
        print(f"FAILED with exit code {run.exit_code}", run.stdout, run.stderr, sep="\n")
    return good


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("preload", help="the value of LD_PRELOAD")
    parser.add_argument("folder", type=pathlib.Path, help="holds the testers, LU.dat and INV.dat")
    parser.add_argument("--testers", nargs="+", choices=TESTERS, default=TESTERS)
    parser.add_argument("--backend", choices=["cpu", "cuda"], default="cpu")
    parser.add_argument("--products", choices=["auto", "emulated"], default="auto")
    parser.add_argument("--memory", default="", help="a limit under which all must be streamed")
    parser.add_argument("--sizes", nargs="+", type=int, help="orders to test in place of netlib's")
    options = parser.parse_args()
    results = [check(tester, options) for tester in options.testers]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
