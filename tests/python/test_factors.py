"""`factor`, `load`, and what their result does."""

import os
import pickle

import numpy as np
import pytest
from systems import TYPES, apply, assert_close, hilbert, random, run, system

import lusolve


@pytest.mark.parametrize(("dtype", "order"), list(zip(TYPES, "CFFC", strict=True)))
def test_factors_do_what_numpy_does(context, dtype, order):
    A, B = system(70, dtype, (3,))
    given = A.copy(order)
    lu = context.factor(given)
    assert np.array_equal(given, A)
    given[...] = 0

    assert (lu.shape, lu.dtype) == (A.shape, A.dtype)
    for trans, synonym in zip("NTH", [0, "t", 2], strict=True):
        assert_close(lu.solve(B, synonym), np.linalg.solve(apply(A, trans), B))
    assert_close(lu.solve(B[:, 0]), np.linalg.solve(A, B[:, 0]))
    assert_close(lu.inv(), np.linalg.inv(A))
    assert 0.99 <= lu.rcond * np.linalg.cond(A, 1).real <= 3
    for found, expected in zip(lu.slogdet(), np.linalg.slogdet(A), strict=True):
        assert found.dtype == expected.dtype
        assert_close(found, expected)


def test_the_condition_is_that_of_a_and_not_of_its_transpose():
    A = np.eye(50)
    A[0] = 1
    assert lusolve.factor(A).rcond == pytest.approx(1 / np.linalg.cond(A, 1))


def test_right_hand_sides_of_any_type_and_shape():
    A, _ = system(9, "float32")
    lu = lusolve.factor(A)
    stack = random(np.random.default_rng(2), (2, 9, 3), "complex128")
    X = lu.solve(stack, trans="H")
    assert X.dtype == "complex64"
    assert_close(X, np.linalg.inv(A.T) @ stack)
    assert_close(lu.solve(range(9)), np.linalg.solve(A, range(9)))
    with pytest.raises(ValueError, match=r"b has the shape \(8,\)"):
        lu.solve(np.ones(8))


@pytest.mark.parametrize("size", [1e-50, 1e50])
def test_single_factors_refuse_what_they_cannot_hold(size):
    with pytest.raises(ValueError, match="beyond the range of single precision"):
        lusolve.factor(np.eye(2, dtype="float32")).solve([[1, size], [1, size]])


def test_an_empty_matrix(context):
    lu = context.factor(np.zeros((0, 0)))
    assert lu.solve([]).shape == (0,)
    assert lu.inv().shape == (0, 0)
    assert lu.slogdet() == (1, 0)


def test_overwrite_a_puts_the_factors_in_a():
    A, b = system(40)
    given = A.copy("F")
    lu = lusolve.factor(given, overwrite_a=True)
    assert np.log(np.abs(given.diagonal())).sum() == pytest.approx(np.linalg.slogdet(A)[1])
    del given
    assert_close(lu.solve(b), np.linalg.solve(A, b))


def test_overwrite_a_spares_what_is_read_only(context):
    A, b = system(40)
    given = A.copy("F")
    given.flags.writeable = False
    assert_close(context.factor(given, overwrite_a=True).solve(b), np.linalg.solve(A, b))
    assert np.array_equal(given, A)


def test_what_factors_refuse():
    with pytest.raises(lusolve.SingularError, match="pivot in column 2"):
        lusolve.factor([[1, 2], [2, 4]])
    with pytest.raises(np.linalg.LinAlgError, match=r"must be a square matrix$"):
        lusolve.factor(np.ones((2, 2, 2)))
    with pytest.raises(lusolve.IllConditionedError):
        lusolve.factor(hilbert(20)).solve(np.ones(20))
    with pytest.raises(TypeError, match="use save"):
        pickle.dumps(lusolve.factor([[1]]))


def test_files_go_between_contexts(alone, workers, tmp_path, monkeypatch):
    A, b = system(90, "complex64")
    monkeypatch.chdir(tmp_path)
    for writer, reader in (alone, workers), (workers, lusolve):
        writer.factor(A).save("A.lu")
        lu = reader.load(tmp_path / "A.lu")
        assert (lu.shape, lu.dtype) == (A.shape, A.dtype)
        assert_close(lu.solve(b), np.linalg.solve(A, b))
        assert_close(lu.inv(), np.linalg.inv(A))


def test_the_program_reads_saved_factors(tmp_path):
    A, b = system(30, columns=(2,))
    lusolve.factor(A).save(tmp_path / "A.lu")
    np.save(tmp_path / "b.npy", b)
    program = os.environ.get("LUSOLVE_PROGRAM", "lusolve")
    run([program, "solve", "--factors", "A.lu", "b.npy", "-o", "x.npy"], cwd=tmp_path)
    assert_close(np.load(tmp_path / "x.npy"), np.linalg.solve(A, b))


def test_bad_files_are_named(context, tmp_path):
    with pytest.raises(ValueError, match=r"missing.*No such file"):
        context.load(tmp_path / os.fsdecode(b"missing\xff.lu"))
    (tmp_path / "text.lu").write_text("no factors " * 100)
    with pytest.raises(ValueError, match=r"text\.lu"):
        context.load(tmp_path / "text.lu")


def test_factors_keep_their_context_but_end_when_it_is_closed():
    assert lusolve.Context(workers=1).factor([[2]]).solve([4]) == 2
    with lusolve.Context(workers=1) as context:
        lu = context.factor([[2]])
    with pytest.raises(ValueError, match="the context is closed"):
        lu.solve([4])
