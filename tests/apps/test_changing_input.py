"""Inputs of which hosts hold copies, and inputs that another program changes meanwhile."""

import contextlib
import os
import shutil
import threading
import time
import unittest

import numpy as np
from program_test import HAS_HDF5, scaled_residual
from serve_test import ServeTest

if HAS_HDF5:
    import h5py

DIFFER = "their copies differ"


class Copies(ServeTest):
    """Ranks 1 and 3 work in another folder, as if on another host."""

    def setUp(self):
        super().setUp()
        (self.folder / "other").mkdir()
        self.a = self.rng.integers(1, 10, (9, 9)).astype(float)
        self.changed = self.a.copy()
        self.changed[0, 0] = 0  # which only rank 0 would read

    def on_two_hosts(self, *arguments):
        prelude = "[[ $rank == [13] ]] && cd other"
        return self.solve(*arguments, "--block", 2, "-o", "X.npy", grid="2x2", prelude=prelude)

    def assert_compared(self, save, *arguments):
        """`save(folder, matrix)` writes a copy."""
        save(".", self.a)
        save("other", self.changed)
        self.assert_failed(self.on_two_hosts(*arguments), "invalid_input", "rank 1 (", DIFFER)
        self.assertNotIn("X.npy", self.files())
        save("other", self.a)
        self.assert_solved(self.on_two_hosts(*arguments))
        os.remove(self.folder / "X.npy")

    def test_npy_and_text(self):
        for name in "A.npy", "A.mtx":
            with self.subTest(name):
                self.assert_compared(lambda at, a, name=name: self.put(f"{at}/{name}", a), name)

    def test_a_raw_right_hand_side(self):
        def save(at, b):
            self.put(f"{at}/A.npy", self.a)
            self.put(f"{at}/B.bin", b.tobytes("F"))

        self.assert_compared(save, "A.npy", "B.bin", "--shape", "9x9", "--type", "d")

    @unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
    def test_datasets_whatever_else_their_files_hold(self):
        for storage in {}, {"chunks": (4, 4), "compression": "gzip"}:

            def save(at, a, storage=storage):
                with h5py.File(self.folder / at / "A.h5", "w") as file:
                    file["notes"] = np.arange(len(at))
                    file.create_dataset("A", data=a, **storage)

            with self.subTest(storage):
                self.assert_compared(save, "A.h5:/A", "--order", "c")

    def test_the_same_bytes_may_mean_another_matrix(self):
        self.put("A.npy", self.a)
        for other in self.a.T, self.a.view(np.int64):
            self.put("other/A.npy", other)
            self.assert_failed(self.on_two_hosts("A.npy"), "invalid_input", DIFFER)


class Races(ServeTest):
    """Whenever the writer strikes, a job solves one of its two matrices or is refused."""

    def setUp(self):
        super().setUp()
        self.matrices = [self.random((64, 64)), self.random((64, 64))]
        self.b = self.random(64)
        self.put("b.npy", self.b)
        for k, a in enumerate(self.matrices):
            self.put(f"{k}.npy", a)
        shutil.copy(self.folder / "0.npy", self.folder / "A.npy")

    @contextlib.contextmanager
    def alternating(self, write):
        done = threading.Event()

        def run():
            while not done.is_set():
                for k in 1, 0:
                    write(k)
                    time.sleep(0.001)

        writer = threading.Thread(target=run)
        writer.start()
        try:
            yield
        finally:
            done.set()
            writer.join()

    def assert_never_mixed(self, write, phrase):
        requests = [{"matrix": "A.npy", "rhs": "b.npy", "output": f"x{k}.npy"} for k in range(20)]
        client = self.connect("--grid", "2x2", "--block", 8, ranks=4)
        with self.alternating(write):
            reports = client.ask(*requests)
        for request, report in zip(requests, reports, strict=True):
            output = self.folder / request["output"]
            if report["status"] == "ok":
                x = np.load(output)
                self.assertLess(min(scaled_residual(a, x, self.b) for a in self.matrices), 16)
            else:
                self.assertEqual(report["status"], "invalid_input")
                self.assertIn(phrase, report["message"])
                self.assertFalse(output.exists())

    def test_renames(self):
        def write(k):
            shutil.copy(self.folder / f"{k}.npy", self.folder / "new")
            os.replace(self.folder / "new", self.folder / "A.npy")

        self.assert_never_mixed(write, "replaced while they opened it")

    def test_rewrites(self):
        def write(k):
            with open(self.folder / "A.npy", "r+b", buffering=0) as file:
                file.write((self.folder / f"{k}.npy").read_bytes())

        self.assert_never_mixed(write, "the file changed while this run was using it")
