"""Matrices as NumPy, SciPy, h5py and the writers that they imitate save them.

Each file is B beside an identity, so that X is what was read. One launch serves a whole list.
"""

import os
import struct
import unittest
import zipfile

import numpy as np
import scipy.io
import scipy.sparse
from program_test import DTYPES, HAS_HDF5
from serve_test import ServeTest

if HAS_HDF5:
    import h5py

HAS_ZIP = os.environ.get("LUSOLVE_HAS_ZIP", "ON") == "ON"
N = 7


class SavedFiles(ServeTest):
    def setUp(self):
        super().setUp()
        self.put("I.npy", np.eye(N))
        self.real, self.complex = self.random((N, 5)), self.random((N, 5), "z")
        self.sparse = np.where(abs(self.complex) > 0.8, self.complex, 0)

    def request(self, source):
        return {"matrix": "I.npy"} | (source if isinstance(source, dict) else {"rhs": source})

    def check(self, read=(), refused=()):
        """Serves each (source, array) and each (source, phrase) on 2x2 ranks."""
        requests = [self.request(s) | {"output": f"x{k}.npy"} for k, (s, _) in enumerate(read)]
        how = ["--grid", "2x2", "--block", 2]
        if refused:
            cases = [(self.request(s), "invalid_input", phrase) for s, phrase in refused]
            self.assert_refused(cases, *how, before=requests, ranks=4)
        else:
            self.serve(requests, *how, ranks=4)
        for request, (_, array) in zip(requests, read, strict=True):
            found = np.load(self.folder / request["output"])
            self.assertEqual(found.shape, array.shape, request)
            np.testing.assert_array_equal(found, array, err_msg=str(request))

    def cut(self, name):
        return self.put("cut-" + name, (self.folder / name).read_bytes()[:-30])


class Matlab(SavedFiles):
    def test_scipys_files(self):
        stack = self.random((N, 5, 3), "z")
        variables = {"R": self.real, "Z": self.complex, "S": self.complex.astype("c8")}
        variables |= {"K": (100 * self.real).astype("i2"), "L": self.real > 0}
        others = {"b": self.real[:, 0], "T": stack, "cube": np.ones((N, N, N)), "s": {"x": 1}}
        others["P"] = scipy.sparse.csc_matrix(self.sparse)
        read, refused = [], []
        for name, packs in ("v5.mat", False), ("v7.mat", True):
            scipy.io.savemat(self.folder / name, variables | others, do_compression=packs)
            read += [(f"{name}:{key}", array) for key, array in variables.items()]
            read += [(f"{name}:P", self.sparse), (f"{name}:b", self.real[:, 0])]
            read += [(f"{name}:T[2]", stack[:, :, 2]), (f"{name}:T[:,1,:]", stack[:, 1, :])]
            refused += [
                (name, "the file has R (7x5), Z (7x5), S (7x5)"),
                (f"{name}:s", "this is a MATLAB struct"),
                (f"{name}:T", "end the name in [:,:,0]"),
                (f"{name}:cube[1]", "could mean the first or the last"),
                (self.cut(name) + ":R", "truncated"),
            ]
        scipy.io.savemat(self.folder / "one.mat", {"note": "text", "f": 2.5, "B": self.real})
        refused.append(({"rhs": "one.mat:B", "output": "one.mat:X"}, "would overwrite the --rhs"))
        self.check([*read, ("one.mat", self.real)], refused)

    def test_the_solution_goes_back(self):
        requests = []
        for letter, dtype in DTYPES.items():
            self.put(f"{letter}.npy", self.random((N, 3), letter))
            requests += [
                self.request(f"{letter}.npy") | {"type": letter, "output": f"{letter}.{ending}"}
                for ending in ("mat:Y" if dtype is np.float32 else "mat", "csv")
            ]
        requests.append(self.request("z.mat:X") | {"output": "again.csv"})
        requests.append(self.request("again.csv") | {"output": "again.npy"})
        self.serve(requests, "--grid", "2x2", "--block", 2, ranks=4)
        for letter, dtype in DTYPES.items():
            b = np.load(self.folder / f"{letter}.npy")
            x = scipy.io.loadmat(self.folder / f"{letter}.mat")["Y" if letter == "s" else "X"]
            self.assertEqual(x.dtype, dtype)
            np.testing.assert_array_equal(x, b)
            text = np.loadtxt(self.folder / f"{letter}.csv", dtype, delimiter=",")
            np.testing.assert_array_equal(text, b)
        np.testing.assert_array_equal(np.load(self.folder / "again.npy"), b)


class Numpy(SavedFiles):
    def test_slices_and_text(self):
        stack = self.random((3, 2, N, 4))
        read = []
        for order in "CF":
            name = self.put(
                f"{order}.npy", np.asarray(stack, ">f8" if order == "F" else "f8", order)
            )
            read += [(f"{name}[2,1]", stack[2, 1]), (f"{name}[1,0,:,3]", stack[1, 0, :, 3])]
        for k, (array, how) in enumerate(
            [
                (self.real, {"header": "u v"}),
                (self.real[:, 0], {}),
                (self.complex, {}),
                (self.complex, {"delimiter": ","}),
            ]
        ):
            name = f"{k}.txt.gz" if k == 0 else f"{k}.txt"
            np.savetxt(self.folder / name, array, **how)
            read.append((name, array))
        self.put("commas.csv", "1,5\n" * N)
        read.append(({"rhs": "commas.csv", "decimal": "comma"}, np.full(N, 1.5)))
        refused = [
            ("C.npy[1]", "end the name in [0,0,:,:]"),
            ("C.npy[3,0]", "'3' is neither a colon nor an index from 0 to 2"),
            ("commas.csv", "give --decimal comma"),
            ({"rhs": "2.txt", "order": "fortran"}, "tables of text are in c order"),
        ]
        self.check(read, refused)

    @unittest.skipUnless(HAS_ZIP, "this build has no libzip")
    def test_archives(self):
        stack = self.random((3, N, 2))
        arrays = {"R": self.real, "Z": np.asfortranarray(self.complex), "b": self.real[:, 1]}
        read, refused = [], []
        for name, save in ("plain.npz", np.savez), ("packed.npz", np.savez_compressed):
            save(self.folder / name, **arrays, T=stack, note="text")
            read += [(f"{name}:{key}", array) for key, array in arrays.items()]
            read.append((f"{name}:T[1]", stack[1]))
            refused.append((name, "R (7x5), Z (7x5), b (7), T (3x7x2), note (of another type)"))
            refused.append((self.cut(name) + ":R", "truncated"))
        for form in "csr", "csc":
            matrix = scipy.sparse.coo_matrix(self.sparse).asformat(form)
            scipy.sparse.save_npz(self.folder / f"{form}.npz", matrix)
            read.append((f"{form}.npz", self.sparse))
        np.savez(self.folder / "one.npz", self.real, frequency=2.5)

        damaged = bytearray((self.folder / "packed.npz").read_bytes())
        with zipfile.ZipFile(self.folder / "packed.npz") as archive:
            damaged[archive.getinfo("Z.npy").header_offset - 40] ^= 1
        refused.append((self.put("damaged.npz", bytes(damaged)) + ":R", "damaged"))
        self.check([*read, ("one.npz", self.real)], refused)

    @unittest.skipIf(HAS_ZIP, "this build has libzip")
    def test_without_libzip_the_error_says_so(self):
        np.savez(self.folder / "B.npz", self.real)
        self.check(refused=[("B.npz", "has no libzip")])


@unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
class Hdf5(SavedFiles):
    def test_conventions(self):
        b, codes = self.complex[:, 0], self.rng.integers(-999, 999, (N, 3)).astype("i2")
        stack = self.random((3, N, N))
        with h5py.File(self.folder / "run.h5", "w") as file:

            def add(name, data, chunks=None, **attributes):
                file.create_dataset(name, data=data, chunks=chunks).attrs.update(attributes)

            parts = np.stack([b.real, b.imag], axis=-1)
            add("petsc", parts, complex=1)
            add("steps", np.stack([0 * parts, parts]), (1, 4, 2), complex=True)
            add("real", parts, complex=0)
            add("odd", self.real, complex=1)
            add("packed", codes, scale_factor=0.25, add_offset=10.0, _FillValue=np.int16(-32767))
            add("hole", codes, _FillValue=codes[4, 1])
            add("stack", stack)
            add("chunks", stack, (2, 3, 4))
            sparse = scipy.sparse.csc_matrix(self.sparse)
            file["P/data"] = sparse.data.view([("real", "f8"), ("imag", "f8")])
            file["P/ir"], file["P/jc"] = sparse.indices.astype("u8"), sparse.indptr.astype("u8")
            file["P"].attrs["MATLAB_sparse"] = np.uint64(N)
        with h5py.File(self.folder / "one.h5", "w") as file:
            file["g/b"], file["title"], file["time"] = b, [b"a", b"b"], 1.5

        def named(name, order="c"):
            return {"rhs": f"run.h5:{name}", "order": order}

        read = [("run.h5:petsc", b), (named("steps[1]"), b), (named("real"), parts)]
        read += [(named("packed"), codes * 0.25 + 10), ("run.h5:P", self.sparse), ("one.h5", b)]
        for name in "stack", "chunks":
            read += [(named(f"{name}[2]"), stack[2]), (named(f"{name}[1]", "fortran"), stack[1].T)]
            read.append((named(f"{name}[:,3,:]", "fortran"), stack[:, 3, :].T))
        refused = [
            (named("hole"), "the entry at row 5, column 2 is missing"),
            (named("odd"), "a last dimension of 2"),
            ("run.h5:stack[1]", "give --order c"),
            ("run.h5", "the file has /P (7x5), /chunks (3x7x7)"),
        ]
        self.check(read, refused)

    def test_a_newer_format_is_not_called_damaged(self):
        with h5py.File(self.folder / "new.h5", "w") as file:
            file["b"] = self.real[:, 0]
            address = file["b"].id.get_offset()
        layout = struct.pack("<BQQ", 1, address, 8 * N)  # after its version, which is 3
        data = (self.folder / "new.h5").read_bytes()
        self.put("new.h5", data.replace(b"\3" + layout, b"\x09" + layout))
        self.check(refused=[(name, "is too old to read it") for name in ("new.h5:b", "new.h5")])


class Journal(SavedFiles):
    def test_a_job_runs_again_only_if_its_array_may_have_changed(self):
        stack = self.random((2, N, 3))
        scipy.io.savemat(self.folder / "B.mat", {"B": self.real})
        requests = [
            self.request("B.mat:B") | {"id": "named", "output": "X.mat:Y"},
            self.request(self.put("T.npy", stack) + "[1]") | {"id": "slice", "output": "X.csv"},
        ]

        def resume():
            return [report["id"] for report in self.serve(requests, "--journal", "journal")]

        self.assertEqual(resume(), ["named", "slice"])
        self.put("T.npy", 2 * stack)
        self.assertEqual(resume(), ["slice"])
        scipy.io.savemat(self.folder / "B.mat", {"B": 2 * self.real})
        self.assertEqual(resume(), ["named"])
