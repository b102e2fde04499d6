"""`solve` beside SciPy's and NumPy's, and what it refuses."""

from functools import partial

import numpy as np
import pytest
import scipy.io
import scipy.linalg
import scipy.sparse
from numpy.linalg import LinAlgError
from systems import FIXTURES, ON_GPU, TYPES, apply, assert_close, hilbert, random, system

import lusolve
from lusolve._rank import Rank
from lusolve._ranks import Kept


def in_records(x):
    records = np.zeros(x.shape, [("entry", x.dtype), ("other", "f4")])
    records["entry"] = x
    return records["entry"]


def in_larger(x, order, step):
    larger = np.full([step * size + 3 for size in x.shape], np.nan, x.dtype, order)
    window = larger[tuple(slice(1, 1 + step * size, step) for size in x.shape)]
    window[...] = x
    return window


def unaligned(x):
    shifted = np.zeros(x.nbytes + 1, np.uint8)[1:].view(x.dtype).reshape(x.shape)
    shifted[...] = x
    return shifted


def read_only(x):
    x = x.copy(order="F")
    x.flags.writeable = False
    return x


LAYOUTS = {
    "C": np.ascontiguousarray,
    "F": np.asfortranarray,
    "C window": lambda x: in_larger(x, "C", 1),
    "F window": lambda x: in_larger(x, "F", 1),
    "every other": lambda x: in_larger(x, "C", 2),
    "reversed": lambda x: np.flip(np.flip(x).copy()),
    "swapped bytes": lambda x: x.astype(x.dtype.newbyteorder()),
    "records": in_records,
    "unaligned": unaligned,
    "read-only": read_only,
}


def agree_with_scipy(context, seed):
    rng = np.random.default_rng(seed)
    n = rng.choice([1, 2, 3, rng.integers(4, 40), rng.integers(40, 200)])
    columns = [(), (1,), (3,), (rng.integers(5, 70),)][rng.integers(4)]
    types, layouts = rng.choice(TYPES, 2), rng.choice(list(LAYOUTS), 2)
    trans = rng.choice(list("NTH"))
    print(f"seed {seed}: {n=} {columns=} {types=} {layouts=} {trans=}")
    A, b = system(n, types[0], seed=seed)[0], random(rng, (n, *columns), types[1])
    given = LAYOUTS[layouts[0]](A.copy()), LAYOUTS[layouts[1]](b.copy())

    x = context.solve(*given, trans=trans)

    assert type(x) is np.ndarray
    assert x.dtype == np.result_type(A, b)
    assert x.flags.writeable
    assert_close(x, scipy.linalg.solve(apply(A, trans).astype(complex), b))
    assert np.array_equal(given[0], A)
    assert np.array_equal(given[1], b)


def test_it_agrees_with_scipy():
    for seed in range(600):
        agree_with_scipy(lusolve, seed)


def test_workers_agree_with_scipy(workers):
    for seed in range(3 if ON_GPU else 40):
        agree_with_scipy(workers, seed)


@pytest.mark.parametrize(
    ("of_a", "of_b"),
    [
        ((3, 5, 5), (3, 5, 2)),
        ((5, 5), (2, 3, 5, 4)),
        ((2, 1, 5, 5), (3, 5, 1)),
        ((2, 5, 5), (5, 5)),
        ((5, 5, 5), (5,)),
        ((0, 0), (0,)),
        ((0, 0), (0, 3)),
        ((4, 4), (4, 0)),
        ((0, 4, 4), (4, 2)),
        ((4, 4), (0, 4, 2)),
        ((2, 0, 0), (2, 0, 1)),
    ],
)
def test_stacks_and_empty_arrays_go_as_in_numpy(context, of_a, of_b):
    rng = np.random.default_rng(1)
    A, b = random(rng, of_a) + 6 * np.eye(of_a[-1]), random(rng, of_b)
    B = b if b.ndim > 1 else b[:, None]
    stack = np.broadcast_shapes(A.shape[:-2], B.shape[:-2])
    X = np.linalg.solve(*(np.broadcast_to(x, stack + x.shape[-2:]) for x in (A, B)))
    assert_close(context.solve(A, b), X if b.ndim > 1 else X[..., 0])


@pytest.mark.parametrize(
    ("of_a", "of_b", "of_x"),
    [
        ("int64", "int64", "float64"),
        ("uint8", "float32", "float64"),
        ("float32", "bool", "float64"),
        ("float16", "float16", "float32"),
        ("int32", "complex64", "complex128"),
    ],
)
def test_other_types_are_widened(of_a, of_b, of_x):
    x = lusolve.solve(np.array([[2, 1], [4, 4]], of_a), np.array([1, 0], of_b))
    assert x.dtype == of_x
    assert x.tolist() == [1, -1]


def test_it_takes_lists_and_broadcast_arrays():
    assert lusolve.solve([[0, 2], [4, 0]], (2, 2j)).tolist() == [0.5j, 1]
    assert lusolve.solve([[0, 2], [4, 0]], np.broadcast_to(4.0, (2, 2))).tolist() == [
        [1, 1],
        [2, 2],
    ]


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize("name", ["units", "wilkinson"])
def test_it_gets_right_what_plain_lu_does_not(name, order):
    stem = FIXTURES / "solve" / name
    A = np.load(f"{stem}-A.npy") if name == "units" else scipy.io.mmread(f"{stem}-A.mtx").toarray()
    reports = []
    x = lusolve.solve(np.asarray(A, order=order), np.load(f"{stem}-b.npy"), report=reports.append)
    exact = np.load(f"{stem}-x.npy")
    (report,) = reports
    assert report.digits >= 10
    assert np.abs(x - exact).max() <= 10 * report.forward_error * np.abs(exact).max()


def test_factors_beside_a_solve_with_all_checks(context):
    """They serve autograd, whose own tests need PyTorch."""
    ranks, stem = context._ranks, FIXTURES / "solve/wilkinson"
    A, b, x = (
        scipy.io.mmread(f"{stem}-A.mtx").toarray(),
        *(np.load(f"{stem}-{v}.npy") for v in "bx"),
    )
    kept = Kept(ranks)
    for given, transposed in (A, False), (A.T, True):
        ranks.run(Rank.factor_beside, None, kept.key, given, {})
        with pytest.raises(ValueError, match="b has a NaN"):
            ranks.run(Rank.solve_beside, None, kept.key, np.nan * b.reshape(-1, 1), transposed)
        found, _ = ranks.run(Rank.solve_beside, None, kept.key, b.reshape(-1, 1), transposed)
        assert_close(found.ravel(), x.ravel(), 1e4)


def test_options_reach_the_library(context):
    A, b = system(150)
    reports = []
    for options in {"precision": "mixed"}, {"pivoting": "tournament", "products": "emulated"}:
        assert_close(
            context.solve(A, b, report=reports.append, **options), np.linalg.solve(A, b), 1e4
        )
    assert [report.precision for report in reports] == ["mixed", "native"]
    with pytest.raises(lusolve.SingularError, match="needs pivoting"):
        context.solve([[0, 1], [1, 0]], [1, 1], pivoting="none")


def test_a_solution_without_digits_must_be_asked_for(context):
    A, b = hilbert(20), np.ones(20)
    with pytest.raises(lusolve.IllConditionedError, match="allow_ill_conditioned"):
        context.solve(A, b)
    reports = []
    x = context.solve(A, b, allow_ill_conditioned=True, report=reports.append)
    assert reports[0].digits < 3
    assert np.abs(A @ x - b).max() < 1e-12 * np.abs(x).max()


@pytest.mark.parametrize("order", "CF")
@pytest.mark.parametrize(
    ("where", "value", "error", "message"),
    [
        (np.s_[2, :], 0, lusolve.SingularError, "row 3 is all zeros"),
        (np.s_[:, 4], 0, lusolve.SingularError, "column 5 is all zeros"),
        (np.s_[1, 3], np.nan, ValueError, "NaN .* in (row 2, column 4|column 4, row 2)"),
    ],
)
def test_messages_name_the_callers_rows(context, order, where, value, error, message):
    A, b = system(6)
    A[where] = value
    with pytest.raises(error, match=message):
        context.solve(np.asarray(A, order=order), b)


def test_a_right_hand_side_that_is_not_finite_is_named(context):
    for solve in partial(context.solve, np.eye(3)), context.factor(np.eye(3)).solve:
        with pytest.raises(ValueError, match="b has a NaN or an infinity in row 2, column 1"):
            solve([1, np.nan, 1])


def test_options_and_progress_mean_what_they_say():
    with pytest.raises(ValueError, match="True or False"):
        lusolve.solve([[1]], [1], allow_ill_conditioned="no")
    fractions = []
    lusolve.solve(np.ones((4, 1, 1)), [1], progress=fractions.append)
    assert fractions == [0.25, 0.5, 0.75, 1]


def test_a_failure_in_a_stack_names_its_matrix():
    with pytest.raises(LinAlgError, match="singular") as caught:
        lusolve.solve([np.eye(2), [[1, 2], [2, 4]]], [1, 1])
    assert "[1]" in caught.value.__notes__[0]


I2 = np.eye(2)


@pytest.mark.parametrize(
    ("A", "b", "options", "error", "message"),
    [
        (np.ones((2, 3)), [1, 1], {}, LinAlgError, r"shape \(2, 3\), but it must be a square"),
        ([1, 2], [1, 1], {}, LinAlgError, "must be a square"),
        (I2, [1, 1, 1], {}, ValueError, r"b has the shape \(3,\)"),
        (I2, 1, {}, ValueError, r"b has the shape \(\)"),
        ([I2] * 3, [I2] * 2, {}, ValueError, r"stack of \(3,\), but b one of \(2,\)"),
        (I2, ["1", "2"], {}, ValueError, "b has the type str"),
        (I2.astype(object), [1, 1], {}, ValueError, "A has the type object"),
        (I2.astype(np.longdouble), [1, 1], {}, ValueError, "at most double"),
        (scipy.sparse.eye(2), [1, 1], {}, ValueError, "A is sparse"),
        (np.ma.masked_equal(I2, 0), [1, 1], {}, ValueError, "masked"),
        (I2, [1, np.inf], {}, ValueError, "b has a NaN or an infinity in row 2"),
        (I2, [1, 1], {"trans": "X"}, ValueError, "trans is 'X'"),
        (I2, [1, 1], {"precision": "half"}, ValueError, "one of 'native', 'mixed'"),
        (I2, [1, 1], {"pivot": "none"}, TypeError, "no option 'pivot', only .*pivoting"),
        (lusolve.Blocks(I2, (2, 2), 1), [1, 1], {}, ValueError, r"Context\(comm"),
    ],
)
def test_bad_input_is_named(A, b, options, error, message):
    with pytest.raises(error, match=message):
        lusolve.solve(A, b, **options)
