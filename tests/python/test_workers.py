"""The lives and deaths of workers."""

import os
import signal
import subprocess
import time

import numpy as np
import pytest
from systems import (
    LONG_ORDER,
    ON_GPU,
    assert_close,
    assert_end,
    open_files,
    parent_of,
    resident_bytes,
    script,
    system,
)

import lusolve


def with_launcher(workers):
    return [*workers, parent_of(workers[0])]


@pytest.mark.filterwarnings("ignore:gpus is 4")
def test_a_killed_worker_is_named_and_a_new_context_works():
    A, b = system(LONG_ORDER)
    killed = []

    def kill(_):
        if not killed:
            os.kill(context.worker_pids[2], signal.SIGKILL)
            killed.append(time.monotonic())

    with lusolve.Context(gpus=4) as context:
        assert context.backend == "cuda" or not ON_GPU
        processes = with_launcher(context.worker_pids)
        with pytest.raises(
            lusolve.WorkerError, match=rf"worker 2 \(process {processes[2]}\) has died"
        ):
            context.solve(A, b, progress=kill)
        assert time.monotonic() - killed[0] < 10
        assert_end(processes)
        assert context.closed

    A, b = system(700)
    with lusolve.Context(gpus=4) as context:
        processes = with_launcher(context.worker_pids)
        assert_close(context.solve(A, b), np.linalg.solve(A, b))
    assert_end(processes, seconds=0)


def test_one_that_dies_between_calls_is_named_too():
    with lusolve.Context(workers=3, backend="cpu") as context:
        processes = with_launcher(context.worker_pids)
        os.kill(processes[1], signal.SIGKILL)
        assert_end(processes)
        with pytest.raises(lusolve.WorkerError, match=r"worker 1 .* has died"):
            context.solve([[2]], [4])


def test_one_that_hangs_is_named():
    with lusolve.Context(workers=2, backend="cpu", timeout=3) as context:
        processes = with_launcher(context.worker_pids)
        os.kill(processes[1], signal.SIGSTOP)
        with pytest.raises(lusolve.WorkerError, match=r"^(worker|rank) 1 "):
            context.solve([[2]], [4])
        assert_end(processes)


@pytest.mark.parametrize("end", ["os.kill(os.getpid(), 9)", "pass"])
def test_none_outlives_its_parent(end):
    """Nor does a child of the parent's keep them alive."""
    code = f"""
        import os
        context = lusolve.Context(workers=2, backend="cpu")
        if os.fork() == 0:
            os._exit(len(sys.stdin.read()))
        print(*context.worker_pids, parent_of(context.worker_pids[0]))
        context.solve(*system(600), progress=lambda _: exec({end!r}))
    """
    with subprocess.Popen(script(code), stdin=subprocess.PIPE, stdout=subprocess.PIPE) as parent:
        processes = [int(word) for word in parent.stdout.readline().split()]
        assert len(processes) == 3
        assert parent.wait(60) == (0 if end == "pass" else -9)
        assert_end(processes)


def test_a_context_that_is_dropped_ends_them():
    with pytest.warns(RuntimeWarning, match="gpus is 99"):
        context = lusolve.Context(gpus=99, workers=2)
    processes = with_launcher(context.worker_pids)
    del context
    assert_end(processes, seconds=0)


def test_a_launcher_that_fails_is_quoted(tmp_path, monkeypatch):
    launcher = tmp_path / "mpiexec"
    monkeypatch.setenv("LUSOLVE_MPIEXEC", str(launcher))
    with pytest.raises(lusolve.ResourceError, match=f"there is no {launcher}"):
        lusolve.Context(workers=2)
    launcher.write_text("#!/bin/sh\necho no slots >&2\n")
    launcher.chmod(0o700)
    with pytest.raises(lusolve.WorkerError, match="did not start") as caught:
        lusolve.Context(workers=2)
    assert "no slots" in caught.value.__notes__[0]


def test_they_free_factors_and_shared_memory():
    A, _ = system(400)
    with lusolve.Context(workers=2, backend="cpu") as context:

        def measure(rounds):
            for _ in range(rounds):
                context.factor(A).inv()
            context.solve([[2]], [4])
            processes = ["self", *context.worker_pids]
            return sum(map(resident_bytes, processes)), sum(map(open_files, processes))

        before, after = measure(5), measure(30)
        assert after[0] - before[0] < 10 * A.nbytes
        assert after[1] <= before[1] + 2


def test_a_large_array_travels_in_pieces(workers, monkeypatch):
    monkeypatch.setattr(lusolve._wire, "BYTES_FOR_A_TASK", 10_001)
    A, B = system(100, columns=(90,))
    assert_close(workers.solve(A, B), np.linalg.solve(A, B))
