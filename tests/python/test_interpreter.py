"""The caller's process: its signals, threads, terminal and memory."""

import os
import pty
import signal
import subprocess
import sys
import threading
import time
from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from systems import LONG_ORDER, assert_close, open_files, resident_bytes, run, script, system

import lusolve


@pytest.fixture(scope="module")
def long_system():
    return system(LONG_ORDER)


def test_one_process_needs_no_mpi():
    code = """
        import ctypes, glob
        print(lusolve.solve([[2]], [4]))
        started = ctypes.c_int()
        ctypes.CDLL(lusolve._core.__file__).MPI_Initialized(ctypes.byref(started))
        children = "".join(open(path).read() for path in glob.glob("/proc/self/task/*/children"))
        print(started.value, repr(children), {"torch", "tqdm", "mpi4py"} & set(sys.modules))
    """
    done = run(script(code), env=os.environ | {"PATH": "", "LUSOLVE_MPIEXEC": "none"})
    assert (done.stdout, done.stderr) == ("[2.]\n0 '' set()\n", "")


def test_ctrl_c_ends_a_call_and_leaves_the_context_usable(context, long_system):
    """The signal comes from another thread, which could not run without the GIL."""
    kept = context.factor([[2]])
    fractions, begun = [], threading.Event()

    def interrupt():
        begun.wait()
        os.kill(os.getpid(), signal.SIGINT)

    def note(done):
        fractions.append(done)
        begun.set()

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        context.solve(*long_system, progress=note)
    assert fractions[-1] < 1
    assert kept.solve([4]) == 2


def test_ctrl_c_needs_no_callback_to_be_seen(alone, long_system):
    """The library fills this list without running any Python, and so any of its handlers."""
    fractions = []

    def interrupt():
        while not fractions:
            time.sleep(0.001)
        os.kill(os.getpid(), signal.SIGINT)

    threading.Thread(target=interrupt, daemon=True).start()
    with pytest.raises(KeyboardInterrupt):
        alone.solve(*long_system, progress=fractions.append)
    assert fractions[-1] < 1


def test_a_handler_of_the_callers_decides_for_itself(alone):
    signals = []
    usual = signal.signal(signal.SIGINT, lambda number, _: signals.append(number))
    try:
        x = alone.solve([[2]], [4], progress=lambda _: signal.raise_signal(signal.SIGINT))
    finally:
        signal.signal(signal.SIGINT, usual)
    assert (x, signals) == (2, [signal.SIGINT])


@pytest.mark.parametrize("workers", [1, 2])
def test_interrupts_at_any_moment_leave_the_context_usable(workers):
    code = f"""
        import os, random, signal, threading
        random.seed(0)
        context, tracebacks = lusolve.Context(workers={workers}, backend="cpu"), []
        for _ in range(300):
            try:
                threading.Timer(random.random() / 200, os.kill, [os.getpid(), 2]).start()
                while True:
                    assert context.solve([[2]], [4]) == 2
            except KeyboardInterrupt as interrupt:
                tracebacks.append(interrupt)  # as a notebook keeps them
    """
    run(script(code))


def test_a_daemon_thread_may_be_in_a_call_at_the_exit():
    code = """
        import threading, time
        def work():
            while True:
                try:
                    lusolve.Context(workers=1).solve(*system(50), progress=lambda _: None)
                except ValueError:
                    continue
        threading.Thread(target=work, daemon=True).start()
        time.sleep(0.3)
    """
    for _ in range(3):
        run(script(code))


def test_what_a_callback_raises_comes_out(context):
    A, b = system(300)
    with pytest.raises(ZeroDivisionError):
        context.solve(A, b, progress=lambda _: 1 / 0)
    with pytest.raises(ValueError, match="must not use the context"):
        context.solve(A, b, progress=lambda _: context.solve(A, b))
    assert_close(context.solve(A, b), np.linalg.solve(A, b))


def test_threads_take_turns(context):
    def work(seed):
        A, b = system(30 + seed, seed=seed)
        assert_close(context.factor(A).solve(b), np.linalg.solve(A, b))

    with ThreadPoolExecutor(4) as pool:
        list(pool.map(work, range(12)))


def test_the_child_of_a_fork_makes_its_own_context():
    code = """
        import os
        cores = lusolve.Context(backend="cpu")
        lu = cores.factor(system(1200)[0])
        if os.fork() == 0:
            try:
                lu.rcond
            except ValueError as error:
                print(error)
            print(lusolve.Context(backend="cpu").solve([[2]], [4]))
            sys.exit()
        print(os.wait()[1], lu.rcond > 0)
    """
    lines = run(script(code)).stdout.splitlines()
    assert "before a fork" in lines[0]
    assert lines[1:] == ["[2.]", "0 True"]


def test_a_bar_shows_on_a_terminal_alone():
    command = script("""
        lusolve._progress.QUIET_SECONDS = 0
        lusolve.solve(*system(300), progress=False)
        print("between", file=sys.stderr)
        lusolve.solve(*system(300))
    """)
    assert run(command).stderr == "between\n"
    screen, terminal = pty.openpty()
    with open(screen, "rb", buffering=0) as reader, open(terminal, "wb") as writer:
        subprocess.run(["stty", "cols", "80", "rows", "24"], stdin=writer, check=True)
        subprocess.run(command, stderr=writer, timeout=120, check=True)
        shown = reader.read(4096)
    assert shown.startswith(b"between")
    assert b"lusolve:" in shown
    assert b"%|" in shown


def test_ten_thousand_solves_leave_the_memory_flat():
    A, b = system(12)
    singular = np.zeros((12, 12))

    def measure(solves):
        for _ in range(solves // 10):
            for _ in range(8):
                lusolve.solve(A, b)
            lusolve.factor(A).solve(b)
            try:
                lusolve.solve(singular, b)
            except lusolve.SingularError:
                continue
        return resident_bytes(), open_files(), sys.getrefcount(A)

    before, after = measure(500), measure(10_000)
    assert after[0] - before[0] < 256 << 10
    assert after[1:] == before[1:]


@pytest.mark.parametrize(
    ("arguments", "message"),
    [
        ({"gpus": 0}, "gpus is 0"),
        ({"gpus": "all"}, "gpus is 'all'"),
        ({"gpus": [0], "backend": "cpu"}, "does not go with"),
        ({"workers": 1.5}, "workers is 1.5"),
        ({"workers": 2, "backend": "gpu"}, "one of 'auto', 'cuda', 'cpu'"),
        ({"workers": 1, "grid": (2, 2)}, "needs 4 ranks"),
        ({"timeout": -1}, "the timeout is -1"),
        ({"timeout": None}, "the timeout is None"),
        ({"memory": "1GB"}, "memory is '1GB'"),
        ({"grid": 4}, "grid is 4"),
        ({"comm": 3}, "communicator of mpi4py"),
    ],
)
def test_bad_contexts_are_named(arguments, message):
    with pytest.raises(ValueError, match=message):
        lusolve.Context(**arguments)


def test_a_gpu_that_is_named_is_not_replaced_by_the_cores():
    with pytest.raises(lusolve.ResourceError, match="has no GPU"):
        lusolve.Context(gpus=[99])
