#!/usr/bin/env python3
"""The rows of the table in docs/failures.md that end a process, each under an mpirun of its own."""

import argparse
import concurrent.futures
import dataclasses
import os
import random
import re
import sys

from launch import OLDER_OUTPUT, RANKS, launch

FOR_EVER = 1000
RANK_LOST = 6


@dataclasses.dataclass
class Scenario:
    name: str
    faults: list
    check: object  # (scenario, launch, timeout) -> what is wrong
    says: str = ""  # a pattern
    single: bool = False  # at MPI_THREAD_SINGLE
    timeout: float = None
    may_finish: bool = False  # the fault may come after the output has its name


def aborts(scenario, run, timeout):
    if run.exit_code != RANK_LOST:
        yield f"the exit code is {run.exit_code}"
    if len(run.diagnoses()) != 1 or not re.search(scenario.says, run.diagnoses()[0]):
        yield f"there is not exactly one diagnosis, with '{scenario.says}'"
    if run.events("finalizing"):
        yield "a rank was so far inside MPI_Finalize that mpirun might have hung"
    yield from within(timeout + 10, run, run.finished)


def dies(_scenario, run, timeout):
    if run.exit_code == 0:
        yield "the exit code is 0"
    yield from within(timeout + 10, run, run.finished)


def returns(scenario, run, _timeout):
    """The library leaves the job to the caller, who here ends it in good order."""
    ends = run.events("ended")
    outcomes = {text for _, _, text in ends}
    if run.exit_code != 0:
        yield f"the exit code is {run.exit_code}"
    if len(ends) != RANKS - 1 or len(outcomes) != 1 or not re.search(scenario.says, min(outcomes)):
        yield f"the ranks that stayed did not all end with one '{scenario.says}'"
    else:
        yield from within(5, run, max(time for _, time, _ in ends))


def lets_go(_scenario, run, timeout):
    """MPI_Finalize holds the ranks for a while, but neither for ever nor by ending the job."""
    if run.exit_code != 0:
        yield f"the exit code is {run.exit_code}"
    left_at = {rank: time for rank, time, _ in run.events("left")}
    held = [time - left_at[rank] for rank, time, _ in run.events("finalizing") if rank in left_at]
    if len(held) != RANKS - 1 or any(abs(seconds - 2 * timeout - 10) > 2 for seconds in held):
        yield f"the ranks were held for {held} s"


def within(seconds, run, end):
    took = end - max(time for _, time, _ in run.events("struck"))
    if took > seconds:
        yield f"it took {took:.1f} s, not {seconds} at most"


def fault(kind, site, rank, point, seconds=0):
    return f"{kind} {site} {rank} {point} {seconds}"


def silent(rank):
    return rf"^lusolve: rank {rank}( \(\S+\))? has been silent for"


def absent(rank):
    return f"^lusolve: rank {rank} did not join"


def left(rank):
    return rf"^rank_lost: rank {rank} \(\S+\) left after"


def rows(points):
    """One scenario for each way in which the table ends a process."""

    def halfway(kind, site, rank, seconds=0):
        return fault(kind, site, rank, points[site, rank] // 2, seconds)

    return [
        Scenario("rank 0 is stopped", [halfway("stop", "transfer", 0)], aborts, silent(0)),
        Scenario("rank 1 skips a call", [halfway("delay", "gap", 1, FOR_EVER)], aborts, silent(1)),
        Scenario("rank 0 never calls", [fault("delay", "gap", 0, 0, FOR_EVER)], aborts, absent(0)),
        Scenario(
            "rank 2 finalizes early", [halfway("finalize", "gap", 2)], returns, left(2), timeout=60
        ),
        Scenario("rank 3 is killed", [halfway("kill", "transfer", 3)], dies),
    ]


def corners(points, timeout):
    def last(kind, site, rank, seconds=0, back=1):
        return fault(kind, site, rank, points[site, rank] - back, seconds)

    stop_two = [fault("stop", "gap", rank, 5) for rank in (0, 2)]
    others_leave = [last("leave", "gap", rank) for rank in (1, 2, 3)]
    return [
        Scenario(
            "rank 0 works on long after the others have come to MPI_Finalize",
            [last("delay", "gap", 0, 2 * timeout + 15), *others_leave],
            lets_go,
            may_finish=True,
        ),
        Scenario(
            "rank 1 is stopped, while rank 3 is in MPI_Finalize",
            [fault("stop", "gap", 1, 5), fault("finalize", "gap", 3, 5)],
            aborts,
            silent(1),
        ),
        Scenario(
            "rank 3 finalizes, and never joins", [fault("finalize", "gap", 3, 0)], aborts, absent(3)
        ),
        Scenario(
            "rank 0 finalizes before the output has its name",
            [last("finalize", "gap", 0, back=2)],
            returns,
            left(0),
            timeout=60,
        ),
        Scenario(
            "rank 1 is gone before rank 2 comes",
            [fault("finalize", "gap", 1, 5), fault("delay", "gap", 2, 5, 2.5)],
            returns,
            left(1),
            timeout=60,
        ),
        Scenario(
            "rank 0 skips the teardown",
            [last("delay", "gap", 0, FOR_EVER)],
            aborts,
            silent(0) + ".* during teardown",
            may_finish=True,
        ),
        Scenario(
            "rank 3 is stopped, rank 0 is gone, and rank 1 is slow to abort",
            [last("stop", "message", 3, back=2), fault("delay", "report", 1, 0, 1)],
            aborts,
            silent(3),
            may_finish=True,
        ),
        Scenario(
            "rank 2 is stopped in the first round",
            [fault("stop", "message", 2, 1)],
            aborts,
            silent(2),
        ),
        Scenario("two ranks are stopped", stop_two, aborts, r"rank 0 \S+, rank 2 \S+ ha"),
        Scenario(
            "rank 1 is stopped after its vote, while rank 0 works on",
            [fault("delay", "setup", 0, 2, 30), fault("late_stop", "setup", 1, 2, 0.5)],
            aborts,
            silent(1),
        ),
        Scenario("rank 0 is killed as it writes", [last("kill", "message", 0, back=18)], dies),
        Scenario(
            "MPI fails in the middle of a vote",
            [fault("error", "message", 1, 7)],
            aborts,
            r"rank 1 \S+ MPI failed",
        ),
        Scenario(
            "aborting the channel sticks",
            [fault("error", "transfer", 1, 3), fault("delay", "abort", 2, 0, FOR_EVER)],
            aborts,
            r"injected transfer error; then rank 2 \S+ could not abort",
        ),
        Scenario(
            "a kernel outlasts the timeout at MPI_THREAD_SINGLE",
            [fault("delay", "kernel", 2, 5, 10 * timeout)],
            aborts,
            silent(2),
            single=True,
        ),
    ]


def sample(points, count, seed):
    """Faults at seeded points of the whole run, every third at MPI_THREAD_SINGLE."""
    generator = random.Random(seed)
    kinds = [
        ("stop", "message"),
        ("kill", "message"),
        ("stop", "transfer"),
        ("error", "message"),
        ("finalize", "gap"),
    ]
    for number in range(count):
        kind, site = kinds[number % len(kinds)]
        rank = number % RANKS
        text = fault(kind, site, rank, generator.randrange(1, points[site, rank] - 1))
        check, says = {
            "stop": (aborts, silent(rank)),
            "kill": (dies, ""),
            "error": (aborts, rf"rank {rank}\b.* MPI failed"),
            "finalize": (returns, left(rank)),
        }[kind]
        yield Scenario(
            text, [text], check, says, single=number % 3 == 2, may_finish=site == "message"
        )


def play(scenario, options, clean):
    timeout = scenario.timeout or options.timeout
    run = launch(options.mpirun, options.program, timeout, scenario.faults, scenario.single)
    strikes = [time for _, time, _ in run.events("struck")]
    if run.exit_code is None or len(strikes) != len(scenario.faults):
        wrong = ["it hung" if run.exit_code is None else "not every fault struck"]
    else:
        wrong = list(scenario.check(scenario, run, timeout))
    if run.output != OLDER_OUTPUT and not (scenario.may_finish and run.output == clean.output):
        wrong.append("the older output is not intact")
    if wrong:
        print(
            f"FAILED {scenario.name} {scenario.faults}: {'; '.join(wrong)}\n{run.log}", flush=True
        )
    else:
        print(f"ok {run.finished - max(strikes):4.1f} s  {scenario.name}\n", end="", flush=True)
    return not wrong


def parse_options():
    on_gpu = os.environ.get("LUSOLVE_TEST_BACKEND") == "cuda"
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", help="the path of fault_scenario")
    parser.add_argument("--mpirun", default="mpirun")
    parser.add_argument(
        "--timeout",
        type=float,
        default=os.environ.get("LUSOLVE_TEST_TIMEOUT", "3" if on_gpu else "2"),
    )
    parser.add_argument("--jobs", type=int, default=3, help="launches at a time")
    parser.add_argument("--rows-only", action="store_true", help="no corners, and no sample")
    parser.add_argument("--sample", type=int, default=10)
    parser.add_argument("--seed", type=int, default=1)
    return parser.parse_args()


def main():
    options = parse_options()
    clean = launch(options.mpirun, options.program, 60)
    if clean.exit_code != 0 or [text for _, _, text in clean.events("ended")] != ["ok"] * RANKS:
        sys.exit(f"the run without faults failed:\n{clean.log}")
    scenarios = rows(clean.points())
    if not options.rows_only:
        scenarios += corners(clean.points(), options.timeout)
        scenarios += sample(clean.points(), options.sample, options.seed)
    with concurrent.futures.ThreadPoolExecutor(options.jobs) as pool:
        passed = list(pool.map(lambda scenario: play(scenario, options, clean), scenarios))
    print(f"{sum(passed)} of {len(passed)} scenarios passed")
    sys.exit(0 if all(passed) else 1)


if __name__ == "__main__":
    main()
