"""seeds.py PARSER: writes its seeds to this folder. Each begins with two bytes of options."""

import io
import struct
import sys
from pathlib import Path

import numpy as np
import scipy.io
import scipy.sparse

A = np.array([[1.5, 0, 2], [0, -3, 0], [4, 5e30, 6]])
ARRAYS = [A, (A + 1j).astype("c8"), np.arange(18, dtype="i2").reshape(3, 2, 3), A > 0]


def saved(save, *arguments, **named):
    file = io.BytesIO()
    save(file, *arguments, **named)
    return file.getvalue()


def table():
    yield from [
        b"# note\n1.5 2 3\n4 5D1 6\n7 8 9\n",
        b'\xef\xbb\xbfK;;\r\na;"b";c\r\n1,5;1.234,5;3\r\n4;5;6\r\n7;8;9\r\n;;\r\n',
        b",0,1,2\n0,1.5,2,3\n1,4,5,6\n2,7,8,9\nEnd\n",
        b"3 3\n(1,2) (1+2j) 3i\n4 5 6\n7 8 9-1e-3im\n",
        b"1 2 3 4\n5 6 7 8\n9\n",
        b"# name: A\n# type: complex matrix\n# rows: 2\n# columns: 2\n (1,2) 2\n 3 4\n\n"
        b"# name: n\n# type: scalar\n1\n",
    ]


def fortran():
    for marker in "<i", ">i", "<q":

        def framed(data, signs=(1, 1), marker=marker):
            head, tail = (struct.pack(marker, sign * len(data)) for sign in signs)
            return head + data + tail

        sizes = struct.pack(marker[0] + "ii", 3, 3)
        yield framed(A.tobytes())
        yield framed(sizes + A.tobytes())
        yield framed(sizes) + b"".join(framed(entry.tobytes()) for entry in A.flat)
        yield framed(A.tobytes()[:40], (-1, 1)) + framed(A.tobytes()[40:], (1, -1))


def matlab():
    for array in *ARRAYS, scipy.sparse.csc_matrix(A + 1j * A), scipy.sparse.csc_matrix(A > 0):
        yield saved(scipy.io.savemat, {"A": array, "s": {"x": "text"}})[128:]


def npz():
    for save in np.savez, np.savez_compressed:
        yield from (saved(save, A=array, note="text") for array in ARRAYS)
    for form in scipy.sparse.csr_matrix, scipy.sparse.csc_matrix:
        yield saved(scipy.sparse.save_npz, form(A), compressed=False)


PARSERS = {parser.__name__: parser for parser in (table, fortran, matlab, npz)}
for number, seed in enumerate(PARSERS[sys.argv[1]]()):
    for options in b"\0\0", b"\x12\0", b"\x13\x01", b"\x11\x02":
        Path(f"seed-{number}-{options.hex()}").write_bytes(options + seed)
