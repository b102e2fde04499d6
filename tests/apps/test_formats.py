"""HDF5 datasets, with h5py as the other party, and raw binary files."""

import unittest

import numpy as np
from program_test import DTYPES, HAS_HDF5, ProgramTest, scaled_residual

if HAS_HDF5:
    import h5py


@unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
class Datasets(ProgramTest):
    def open(self, mode="r", name="run.h5", **how):
        return h5py.File(self.folder / name, mode, **how)

    def test_the_solution_joins_the_file_of_its_system(self):
        a, b = self.random((70, 70), "z"), self.random((70, 3), "z")
        with self.open("w", libver="latest") as file:
            file.attrs["time"] = 1.5
            file.create_dataset(
                "step 1/Å", data=a, chunks=(16, 9), compression="gzip", shuffle=True
            )
            file["step 1/B"] = b
            file["step 1/X"] = [0]
        names = ["run.h5:/step 1/Å", "run.h5:/step 1/B", "-o", "run.h5:/step 1/X"]
        self.assert_solved(self.solve(*names, "--order", "c", "--block", 8, grid="2x2"))
        with self.open() as file:
            x = file["step 1/X"][:]
            self.assertEqual((x.shape, x.dtype), (b.shape, b.dtype))
            self.assertLess(scaled_residual(a, x, b), 16)
            np.testing.assert_array_equal(file["step 1/Å"], a)
            np.testing.assert_array_equal(file["step 1/B"], b)
            self.assertEqual(file.attrs["time"], 1.5)
        self.assertEqual(self.files(), ["run.h5"])

    def test_types_of_h5py(self):
        a = np.triu(self.rng.integers(0, 2, (6, 6)), 1) + np.eye(6)
        for dtype, letter in [("f2", "s"), (">i2", "d"), ("?", "d"), (">c8", "c")]:
            with self.subTest(dtype):
                with self.open("w") as file:
                    file["A"], file["b"] = a.astype(dtype), a[:, 4].astype(dtype)
                names = ["run.h5:/A", "run.h5:b", "-o", "x.hdf5:/new/x"]
                self.assert_solved(self.solve(*names, "--order", "c"))
                with self.open(name="x.hdf5") as file:
                    self.assertEqual(file["new/x"].dtype, DTYPES[letter])
                    np.testing.assert_array_equal(file["new/x"], np.eye(6)[4])

    def test_a_file_with_a_user_block_is_known_as_hdf5(self):
        with self.open("w", "m.mat", userblock_size=2048) as file:
            file["A"], file["b"] = np.eye(4), np.ones(4)
        self.assert_solved(self.solve("m.mat:/A", "--order", "c"))
        for options in [], ["--shape", "4x4", "--type", "d"]:
            self.assert_failed(self.solve("m.mat", *options), "invalid_input", "has /A (4x4)")

    def test_mistakes_change_nothing(self):
        with self.open("w") as file:
            file["A"] = np.eye(4)
            file.create_dataset("lzf", data=np.eye(40), compression="lzf")
            file["g/b"] = np.ones(4)
            file["gl"], file["bl"] = h5py.SoftLink("/g"), h5py.SoftLink("/g/b")
        with self.open("w", "links.h5") as file:
            file["b"] = h5py.ExternalLink("run.h5", "/g/b")
            for name, source in {"v": ("run.h5", "g/b"), "vv": (".", "v")}.items():
                layout = h5py.VirtualLayout((4,), "f8")
                layout[:] = h5py.VirtualSource(*source, (4,))
                file.create_virtual_dataset(name, layout)
            file.create_dataset("e", (4,), "f8", external=[("e.bin", 0, 32)])
        before = (self.folder / "run.h5").read_bytes()
        for arguments, phrase in [
            (["run.h5:/B"], "no such dataset; the file has /A (4x4), /g/b (4), /lzf (40x40)"),
            (["run.h5:/lzf"], "the filter 'lzf'"),
            (["run.h5:/A", "-o", "./run.h5://A"], "would overwrite the --matrix file"),
            (["run.h5:/A", "run.h5:/bl", "-o", "run.h5:/gl/b"], "would overwrite the --rhs file"),
            (["run.h5:/A", "links.h5:/b", "-o", "run.h5:/g/b"], "would overwrite the --rhs file"),
            (["run.h5:/A", "links.h5:/v", "-o", "run.h5:/g/b"], "would overwrite the --rhs file"),
            (["run.h5:/A", "links.h5:/vv", "-o", "run.h5:/g/b"], "would overwrite the --rhs file"),
            (["run.h5:/A", "links.h5:/e", "-o", "e.bin"], "would overwrite the --rhs file"),
            (["run.h5:/A", "--trace", "run.h5"], "would overwrite the --matrix file"),
            (["run.h5:/A", "--trace", "run.h5:/t"], "only a solution or an inverse"),
        ]:
            with self.subTest(phrase):
                outcome = self.solve(*arguments, "--order", "c")
                self.assert_failed(outcome, "invalid_input", phrase)
                self.assertNotIn("HDF5-DIAG", outcome.stderr)
        self.assertEqual((self.folder / "run.h5").read_bytes(), before)
        with self.open("a", locking=True):
            self.assert_failed(self.solve("run.h5:/A"), "invalid_input", "open for writing")


@unittest.skipIf(HAS_HDF5, "this build has HDF5")
class WithoutHdf5(ProgramTest):
    def test_the_error_says_so(self):
        outcome = self.solve(self.put("A.npy", np.eye(2)), "-o", "x.h5:/x")
        self.assert_failed(outcome, "invalid_input", "has no HDF5")


class Raw(ProgramTest):
    def test_a_system_and_its_saved_factors(self):
        a, b = self.random((30, 30), "c"), self.random((30, 2), "c")
        self.put("A.dat", a.tobytes("F"))
        self.put("B.dat", b.tobytes("F"))
        raw = ["--shape", "30x30", "--type", "c", "--block", 4]
        self.assert_solved(self.solve("A.dat", "B.dat", *raw, "-o", "X.bin", grid="2x2"))
        self.assertEqual(self.solve("A.dat", *raw, "-o", "A.lu", command="factor").code, 0)
        self.assertEqual(self.solve("--factors", "A.lu", "B.dat", *raw, "-o", "Y.raw").code, 0)
        for name in ("X.bin", "Y.raw"):
            x = np.fromfile(self.folder / name, np.complex64).reshape(b.shape, order="F")
            self.assertLess(scaled_residual(a, x, b), 16)

    def test_mistakes(self):
        self.put("A.bin", np.eye(3).tobytes())
        for options, phrase in [
            ([], "if it is raw binary, give --shape and --type"),
            (["--shape", "3x3"], "--shape needs the type"),
            (["--shape", "3", "--type", "d"], "such as 1000x1000"),
            (["--shape", "9x1", "--type", "d"], "must be square"),
            (["--shape", "3x3", "--type", "s"], "that would fit --type d or c"),
        ]:
            with self.subTest(phrase):
                self.assert_error(self.solve("A.bin", *options), "invalid_input", phrase)
