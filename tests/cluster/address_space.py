#!/usr/bin/env python3
"""Runs commands under ever larger `ulimit -v`, until they succeed: address_space.py COMMAND...

Below that, each run must end in time, and say why. A command is one string, without a launcher.
"""

import argparse
import collections
import os
import re
import shlex
import subprocess
import sys

RESOURCE = 5
HANG_SECONDS = 20

# What the loader, OpenBLAS, MPI or the C++ run time says if it fails before any of our code runs.
OTHERS = re.compile(
    r"shared libraries|cannot allocate TLS|blas_thread_init|MPI_I(nit|NIT)|ORTE_ERROR|PMIX ERROR"
    r"|mca_base|opal_init|opal_show_help|shmem|UCX +ERROR"
)


def outcome(command, mib):
    script = f'ulimit -v {1024 * mib}; LD_DEBUG=files exec "$@"'
    limited = ["bash", "-c", script, "limited", *shlex.split(command)]
    environment = os.environ | {"OPENBLAS_NUM_THREADS": "2", "OMPI_MCA_ess_singleton_isolated": "1"}
    try:
        done = subprocess.run(
            limited, env=environment, capture_output=True, timeout=HANG_SECONDS, check=False
        )
        code, said = done.returncode, done.stderr.decode(errors="replace")
    except subprocess.TimeoutExpired as expired:
        code, said = None, (expired.stderr or b"").decode(errors="replace")
    has_started = "initialize program" in said  # cuBLAS can crash in its constructors
    said = re.sub(r"(?m)^ *\d+:\t.*\n", "", said)  # the loader's lines
    if code == 0:
        return "ok"
    if code == RESOURCE and said:
        return "resource"
    if not has_started or OTHERS.search(said):
        return "failed before lusolve ran"
    return f"FAILED at {mib} MiB, {'hung' if code is None else f'code {code}'}: {said[:300]}"


def loads(command, mib):
    """Whether the loader can map its libraries."""
    script = f'ulimit -v {1024 * mib}; LD_TRACE_LOADED_OBJECTS=1 exec "$0"'
    done = subprocess.run(
        ["bash", "-c", script, shlex.split(command)[0]], capture_output=True, check=False
    )
    return done.returncode == 0


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("commands", nargs="+")
    parser.add_argument("--step", type=int, default=10, help="in MiB")
    options = parser.parse_args()
    is_good = True
    for command in options.commands:
        counts = collections.Counter()
        first = next(mib for mib in range(20, 8192, 20) if loads(command, mib)) + 10
        for mib in range(first, first + 2048, options.step):
            counts[outcome(command, mib)] += 1
            if counts["ok"] * options.step >= 100:
                break
        print(f"{command}, from {first} to {mib} MiB:", *counts.items(), sep="\n  ", flush=True)
        failed = any(name.startswith("FAILED") for name in counts)
        is_good = is_good and counts["ok"] > 0 and counts["resource"] > 0 and not failed
    return 0 if is_good else 1


if __name__ == "__main__":
    sys.exit(main())
