"""Bad input gets one message, with the file, the line and the cause."""

import gzip
import os

import numpy as np
from program_test import ProgramTest, array_text, generated

ARRAY = "%%MatrixMarket matrix array real general\n"
COORDINATE = "%%MatrixMarket matrix coordinate real general\n"


class BadFiles(ProgramTest):
    def check_refused(self, arguments, *phrases):
        outcome = self.solve(*arguments, "--block", 1, "-o", "X.npy", grid="2x2")
        self.assert_failed(outcome, "invalid_input", *phrases)
        self.assertIsNone(outcome.report["info"])
        self.assertNotIn("X.npy", self.files())

    def check_text(self, text, *phrases):
        self.check_refused([self.put("A.mtx", text)], *phrases)

    def test_truncated_text(self):
        self.check_text(ARRAY + "2 2\n1\n2\n3\n", "A.mtx:5: truncated", "3 of its 4")

    def test_extra_values(self):
        self.check_text(ARRAY + "1 1\n1\n2\n", "A.mtx:4: extra data '2'")

    def test_an_index_out_of_range(self):
        self.check_text(
            COORDINATE + "2 2 2\n1 1 1\n3 2 1\n", "A.mtx:4: row index 3 is out of range"
        )

    def test_half_a_number(self):
        self.check_text(ARRAY + "1 1\n1,5\n", "A.mtx:3: '1,5' is not a number")

    def test_an_unknown_format(self):
        self.check_refused([self.put("A.json", '{"A": [[1]]}')], "A.json:1: unknown format")

    def test_a_value_that_overflows_the_type(self):
        a = np.array([[1, 0], [0, 1e39]])
        self.check_refused([self.put("A.mtx", a), "--type", "s"], "A.mtx:6:", "1e+39", "overflows")
        self.check_refused(
            [self.put("A.npy", a), "--type", "s"], "A.npy", "row 2, column 2 overflows"
        )

    def test_a_truncated_npy_file(self):
        whole = (self.folder / self.put("A.npy", np.eye(3))).read_bytes()
        self.check_refused([self.put("A.npy", whole[:-1])], "A.npy: truncated", "72 bytes", "71")

    def test_a_truncated_gzip_stream(self):
        whole = gzip.compress(array_text(self.random((20, 20))).encode())
        self.check_refused([self.put("A", whole[:-3])], "A:", "gzip")

    def test_a_matrix_that_is_not_square(self):
        self.check_refused([self.put("A.npy", np.ones((2, 3)))], "A.npy", "2x3", "square")

    def test_b_of_the_wrong_height(self):
        files = self.put("A.npy", np.eye(3)), self.put("b.npy", np.ones(4))
        self.check_refused(files, "b.npy", "4x1", "3 rows")

    def test_infinity_in_b(self):
        files = self.put("A.npy", np.eye(2)), self.put("b.npy", np.array([1, np.inf]))
        self.check_refused(files, "b.npy", "infinity in row 2, column 1")

    def test_an_imaginary_part_is_never_dropped(self):
        files = self.put("A.npy", np.eye(2)), self.put("b.npy", np.array([1, 1j]))
        self.check_refused([*files, "--type", "d"], "b.npy", "imaginary")

    def test_what_is_not_a_file(self):
        os.mkfifo(self.folder / "pipe")
        self.check_refused(["pipe"], "pipe: is a pipe")
        self.check_refused(["absent.npy"], "absent.npy: cannot open: No such file")


class TooLarge(ProgramTest):
    def test_a_header_that_promises_more_than_memory_holds(self):
        a = self.put("A.mtx", COORDINATE + "4000000 4000000 1\nnever read\n")
        outcome = self.solve(a, "--block", 1000, grid="2x2")
        self.assert_failed(outcome, "resource", "A.mtx", "4000000x4000000", "29.11 TiB", "free")

    def test_sizes_past_64_bits(self):
        for arguments in [generated(2**63 - 1), [*generated(1000), "--nrhs", 2**62]]:
            self.assert_failed(self.solve(*arguments, "--type", "z"), "resource", "EiB")


class OrdinarySpellings(ProgramTest):
    def test_they_give_the_values_meant(self):
        b = (
            "\ufeff%%MATRIXMARKET Matrix Coordinate REAL General\r\n% note\r\n\r\n4 1 5\r\n"
            "1 1 +1.5\r\n2 1 .45\r\n3 1 1.5D+02\r\n4 1 1.5-300\r\n1 1 2\r\n"
        )
        files = self.put("A.npy", np.eye(4)), self.put("b.mtx", b)
        self.assert_solved(self.solve(*files, "-o", "x.npy", "--block", 1, grid="2x2"))
        self.assertEqual(
            np.load(self.folder / "x.npy").tolist(), [[3.5], [0.45], [150], [1.5e-300]]
        )
