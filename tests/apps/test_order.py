"""The order of HDF5 datasets. h5py lays out the files as each writer does."""

import unittest

import numpy as np
from program_test import HAS_HDF5
from serve_test import ServeTest

if HAS_HDF5:
    import h5py

USER_BLOCKS = {
    "matlab": b"MATLAB 7.3 MAT-file, HDF5 schema 1.00 .".ljust(124) + b"\0\2IM",
    "jld2": b"HDF5-based Julia Data Format, version 0.1.1\0",
    "jld": b"Julia data file (HDF5), version 0.1.3\0",
}
PAIRS = {"matlab": ("real", "imag"), "jld2": ("re", "im")}


@unittest.skipUnless(HAS_HDF5, "this build has no HDF5")
class Order(ServeTest):
    def setUp(self):
        super().setUp()
        self.a, self.b = self.random((7, 7)) + 3 * np.eye(7), self.random((7, 3))
        self.x = np.linalg.solve(self.a, self.b)
        self.put("B.npy", self.b)
        for writer in "h5py", "fortran", *USER_BLOCKS:
            self.save(writer, A=self.a, B=self.b, b=self.b[:, 0], square=self.a, turned=self.b.T)

    def save(self, writer, storage=None, **arrays):
        """Writes `writer`.h5, with arrays as that writer's user sees them."""
        path, mark = self.folder / f"{writer}.h5", USER_BLOCKS.get(writer, b"")
        with h5py.File(path, "w", userblock_size=512 if mark else 0) as file:
            for name, array in arrays.items():
                stored = np.ascontiguousarray(array if writer == "h5py" else array.T)
                if writer == "matlab":  # which has no 1-D arrays
                    stored = np.atleast_2d(stored)
                if np.iscomplexobj(stored):
                    stored = stored.view([(part, "f8") for part in PAIRS[writer]])
                dataset = file.create_dataset(name, data=stored, **storage or {})
                if writer == "matlab":
                    dataset.attrs["MATLAB_class"] = np.bytes_("double")
        with open(path, "r+b") as file:
            file.write(mark)

    def edit(self, writer):
        return h5py.File(self.folder / f"{writer}.h5", "a")

    def assert_gives(self, cases, *arguments, **how):
        """Serves each (request, X)."""
        requests = [{"output": f"x{k}.npy"} | request for k, (request, _) in enumerate(cases)]
        self.serve(requests, *arguments, **how)
        for request, (_, x) in zip(requests, cases, strict=True):
            found = np.load(self.folder / request["output"])
            self.assertEqual(found.shape, x.shape, request)
            np.testing.assert_allclose(found, x, atol=1e-13, err_msg=str(request))

    def assert_all_refused(self, *cases):
        self.assert_refused([(request, "invalid_input", phrase) for request, phrase in cases])

    def test_each_writer_on_one_rank_and_on_four(self):
        cases = []
        for writer in "h5py", "fortran", *USER_BLOCKS:
            order = {"h5py": {"order": "c"}, "fortran": {"order": "fortran"}}.get(writer, {})
            a = {"matrix": f"{writer}.h5:/A"} | order
            cases += [(a | {"rhs": b}, self.x) for b in (f"{writer}.h5:/B", "B.npy")]
            cases += [(a | {"rhs": f"{writer}.h5:/b"}, self.x[:, 0])]
        self.assert_gives(cases)
        self.assert_gives(cases, "--grid", "2x2", "--block", 2, ranks=4)

    def test_complex_numbers_in_compressed_chunks(self):
        a, b = self.random((7, 7), "z") + 3 * np.eye(7), self.random((7, 3), "z")
        for writer in PAIRS:
            self.save(writer, {"chunks": (2, 3), "compression": "gzip"}, A=a, B=b)
        x = np.linalg.solve(a, b)
        cases = [({"matrix": f"{w}.h5:/A", "rhs": f"{w}.h5:/B"}, x) for w in PAIRS]
        self.assert_gives(cases, "--grid", "2x2", "--block", 2, ranks=4)

    def test_a_dataset_that_does_not_say_is_refused_with_the_choice(self):
        advice = "--order c if h5py", "--order fortran if Fortran, MATLAB or Julia", "--trans t"
        for grid in None, "2x2":
            outcome = self.solve("fortran.h5:/A", "fortran.h5:/b", "-o", "X.npy", grid=grid)
            self.assert_failed(outcome, "invalid_input", "fortran.h5:/A", *advice)
        self.assertNotIn("X.npy", self.files())
        self.assert_solved(self.solve("fortran.h5:/A", "--order", "fortran"))
        self.assert_solved(self.solve(self.put("A.npy", self.a), "fortran.h5:/b"))

    def test_a_and_b_may_come_from_different_writers(self):
        with self.edit("h5py") as file:
            file["far"] = h5py.ExternalLink("jld2.h5", "/A")
            file["marked"] = self.a.T
            file["marked"].attrs["lusolve_order"] = "fortran"
        cases = [
            {"matrix": "h5py.h5:/A", "rhs": "fortran.h5:/B", "order": "c,fortran"},
            {"matrix": "fortran.h5:/A", "rhs": "h5py.h5:/B", "order": "fortran,c"},
            {"matrix": "matlab.h5:/A", "rhs": "h5py.h5:/B", "order": "c"},
            {"matrix": "h5py.h5:/A", "rhs": "jld2.h5:/B", "order": "c"},
            {"matrix": "h5py.h5:/far", "rhs": "B.npy"},
            {"matrix": "h5py.h5:/marked", "rhs": "B.npy"},
        ]
        self.assert_gives([(request, self.x) for request in cases])

    def test_the_output_follows_the_input_and_says_so(self):
        a, inverse = self.put("A.npy", self.a), np.linalg.inv(self.a)
        cases = [
            ({"matrix": "h5py.h5:/A", "rhs": "h5py.h5:/B", "order": "c"}, "c", self.x),
            ({"matrix": a, "rhs": "fortran.h5:/B", "order": "fortran"}, "fortran", self.x),
            ({"matrix": "matlab.h5:/A", "rhs": "B.npy"}, "fortran", self.x),
            ({"matrix": "matlab.h5:/A", "rhs": "h5py.h5:/B", "order": "c"}, "c", self.x),
            ({"matrix": a, "rhs": "B.npy"}, "c", self.x),
            ({"matrix": a, "rhs": "B.npy", "order": "fortran"}, "fortran", self.x),
            ({"op": "invert", "matrix": "jld2.h5:/A"}, "fortran", inverse),
        ]
        requests = [request | {"output": f"out.h5:/{k}"} for k, (request, _, _) in enumerate(cases)]
        self.serve(requests, "--grid", "2x2", "--block", 2, ranks=4)
        with h5py.File(self.folder / "out.h5") as file:
            for k, (request, order, x) in enumerate(cases):
                self.assertEqual(file[str(k)].attrs["lusolve_order"], order.encode(), request)
                np.testing.assert_allclose(file[str(k)], x if order == "c" else x.T, atol=1e-13)
        identity = self.put("I.npy", np.eye(7))
        self.assert_gives(
            [({"matrix": identity, "rhs": f"out.h5:/{k}"}, x) for k, (_, _, x) in enumerate(cases)]
        )

    def test_making_up_for_the_order_is_refused_with_the_step(self):
        outcome = self.solve("matlab.h5:/A", "B.npy", "--trans", "t")
        self.assert_failed(outcome, "invalid_input", "drop a --trans t", "give --order fortran")
        for writer in "matlab", "jld2":
            a = {"matrix": f"{writer}.h5:/A"}
            self.assert_all_refused(
                (a | {"trans": "t"}, "drop a --trans t"),
                (a | {"trans": "c"}, "drop a --trans t"),
                (a | {"trans": "t", "rhs": "h5py.h5:/B", "order": "c"}, "give --order fortran,c"),
                (a | {"op": "factor", "output": "A.lu"}, "need no --trans t"),
                (a | {"op": "factor", "name": "kept"}, "need no --trans t"),
                (a | {"op": "invert", "output": "inverse.npy"}, "needs no transposing"),
                (a | {"rhs": f"{writer}.h5:/turned"}, "do not save B transposed"),
                (a | {"rhs": f"{writer}.h5:/square"}, "must not be saved transposed"),
            )

    def test_stating_the_order_confirms_such_a_use(self):
        a = {"matrix": "matlab.h5:/A"}
        self.serve([a | {"op": "factor", "output": "A.lu"}], "--order", "fortran,c")
        cases = [
            (a | {"rhs": "B.npy", "trans": "t"}, np.linalg.solve(self.a.T, self.b)),
            (a | {"rhs": "matlab.h5:/square"}, np.eye(7)),
            (a | {"op": "invert"}, np.linalg.inv(self.a)),
            ({"factors": "A.lu", "rhs": "matlab.h5:/B"}, self.x),
        ]
        self.assert_gives(cases, "--order", "fortran")

    def test_mistakes(self):
        with self.edit("matlab") as file:
            for name, attributes in {
                "added": {},
                "text": {"MATLAB_class": "char"},
                "empty": {"MATLAB_class": "double", "MATLAB_empty": 1},
                "packed": {"scale_factor": "half"},
                "odd": {"lusolve_order": "rows"},
            }.items():
                file[name] = self.a
                file[name].attrs.update(attributes)
        raw = {"matrix": self.put("A.bin", self.a.tobytes()), "shape": "7x7", "type": "d"}
        self.assert_all_refused(
            ({"matrix": "matlab.h5:/A", "order": "c"}, "says that it is in fortran order"),
            (raw | {"order": "c"}, "raw files are in fortran order"),
            ({"matrix": "h5py.h5:/A", "order": "rows"}, "fortran"),
            ({"matrix": "h5py.h5:/A", "order": "c,c,c"}, "takes one order"),
            ({"matrix": "matlab.h5:/A", "rhs": "h5py.h5:/B"}, "h5py.h5:/B: the file does not say"),
            ({"matrix": "matlab.h5:/added"}, "the file does not say"),
            ({"matrix": "matlab.h5:/text"}, "not an array of numbers"),
            ({"matrix": "matlab.h5:/empty"}, "is empty"),
            ({"matrix": "matlab.h5:/packed"}, "must be one finite number"),
            ({"matrix": "matlab.h5:/odd"}, "must be the text 'c' or 'fortran'"),
        )
