"""The arrays of PyTorch, CuPy and JAX. The tests of a library that is missing are skipped."""

import numpy as np
import pytest
from systems import ON_GPU, TYPES, apply, assert_close, hilbert, resident_bytes, system

import lusolve

DEVICES = ["cpu", "cuda"] if ON_GPU else ["cpu"]
needs_gpu = pytest.mark.skipif(not ON_GPU, reason="LUSOLVE_TEST_BACKEND is not cuda")


@pytest.fixture
def torch():
    return pytest.importorskip("torch")


@pytest.fixture
def jax():
    return pytest.importorskip("jax")


@pytest.fixture(
    params=[(name, device) for name in ("torch", "jax") for device in DEVICES]
    + [("cupy", "cuda")] * ON_GPU,
    ids="-".join,
)
def convert(request):
    """From NumPy, in the same order where the library has orders."""
    name, device = request.param
    library = pytest.importorskip(name)
    if name == "jax":
        library.config.update("jax_enable_x64", True)
        return lambda x: library.device_put(x.copy(), library.devices(device)[0])
    return library.asarray if name == "cupy" else lambda x: library.tensor(x, device=device)


def to_numpy(x):
    if hasattr(x, "detach"):
        return x.numpy(force=True)
    return x.get() if hasattr(x, "get") else np.asarray(x)


def assert_like(found, given, expected):
    assert (type(found), found.device, found.dtype) == (type(given), given.device, given.dtype)
    assert_close(to_numpy(found), expected)


@pytest.mark.parametrize("dtype", TYPES)
def test_the_same_kind_comes_out(convert, dtype):
    A, B = system(60, dtype, (6,))
    for trans, order, step in zip("NTHHN", "CFCFC", [1, 1, 1, 1, 2], strict=True):
        a = convert(np.repeat(A, step, axis=1).copy(order))[:, ::step]
        b = convert(B.copy(order))
        X = np.linalg.solve(apply(A, trans), B)
        assert_like(lusolve.solve(a, b, trans=trans), b, X)
        assert_like(lusolve.solve(a, b[:, 1], trans=trans), b, X[:, 1])
        lu = lusolve.factor(a)
        assert_like(lu.solve(b, trans), b, X)
        assert_like(lu.inv(), a, np.linalg.inv(A))
        assert np.array_equal(to_numpy(a), A)
        assert np.array_equal(to_numpy(b), B)


def test_kinds_mix_and_stack(convert):
    A, B = system(7, columns=(2,))
    a, b, X = convert(A), convert(B), np.linalg.solve(A, B)
    assert_like(lusolve.solve(a, B.tolist()), a, X)
    assert_like(lusolve.solve(A, b), b, X)
    assert_like(lusolve.factor(a).solve(B), a, X)
    assert_like(lusolve.solve(convert(np.stack([A, 2 * A])), b), b, np.stack([X, X / 2]))
    assert_like(lusolve.solve(a, convert(np.stack([B, 2 * B]))), b, np.stack([X, 2 * X]))
    assert_like(lusolve.solve(convert(np.eye(2, dtype=int)), [1, 2]), a, np.array([1.0, 2]))
    assert_like(lusolve.solve(a[:0, :0], b[:0]), b, X[:0])
    assert_like(lusolve.factor(a, overwrite_a=True).solve(b), b, X)


def test_other_contexts_take_them(convert, workers):
    A, b = system(50)
    with lusolve.Context(backend="cpu") as cores:
        for context in workers, cores:
            assert_like(context.solve(convert(A), convert(b)), convert(b), np.linalg.solve(A, b))


def test_jax_keeps_its_rules(jax):
    jax.config.update("jax_enable_x64", False)
    A = jax.numpy.array([[0, 2], [4, 0]])
    x = lusolve.solve(A, [2, 2])
    assert (x.dtype, x.tolist()) == ("float32", [0.5, 1])
    close = jax.numpy.array([[2**24 + 1, 2**24 - 4], [2**24 - 4, 2**24]])
    for x in lusolve.solve(close, [1, 0]), lusolve.factor(close).solve([1, 0]):
        assert (x.dtype, float(x[0])) == ("float32", pytest.approx(1 / 9))
    with pytest.raises(ValueError, match="beyond the range"):
        lusolve.solve(1e60 * np.eye(2), x)
    with pytest.raises(ValueError, match="outside jit"):
        jax.jit(lusolve.solve)(A, x)


def test_lazy_conjugates_are_resolved(torch):
    A, b = system(8, "complex128")
    for device in DEVICES:
        a = torch.tensor(A, device=device)
        assert_like(lusolve.solve(a.mH, b), a, np.linalg.solve(A.conj().T, b))


@pytest.mark.parametrize("device", DEVICES)
@pytest.mark.parametrize(
    ("dtype", "trans"), [("float64", "N"), *(("complex128", t) for t in "NTH")]
)
def test_gradients_agree_with_differences(torch, device, dtype, trans):
    A, B = (torch.tensor(x, device=device, requires_grad=True) for x in system(3, dtype, (2,)))
    lu = lusolve.factor(A.detach())

    def solve(A, B):
        return lusolve.solve(A, B, trans=trans)

    assert torch.autograd.gradcheck(solve, (A, B))
    assert torch.autograd.gradgradcheck(solve, (A, B), fast_mode=True)
    assert torch.autograd.gradcheck(lambda A: solve(torch.stack([A, A.mT]), [1, 2, 3]), A)
    assert torch.autograd.gradcheck(lambda B: solve(to_numpy(A), B[:, 0]), B)
    assert torch.autograd.gradcheck(lambda B: lu.solve(B, trans), B)


@pytest.mark.parametrize("device", DEVICES)
def test_the_backward_pass_reuses_the_factors(torch, context, device):
    A, b = (torch.tensor(x, device=device, requires_grad=True) for x in system(100))
    fractions, reports = [], []
    x = context.solve(A, b, progress=fractions.append, report=reports.append)
    assert fractions[-1] == 1
    fractions.clear()
    found = torch.autograd.grad(x.square().sum(), (A, b))
    assert (len(fractions), len(reports)) == (0, 2)
    expected = torch.autograd.grad(torch.linalg.solve(A, b).square().sum(), (A, b))
    for one, other in zip(found, expected, strict=True):
        assert_close(to_numpy(one), to_numpy(other))


def test_autograd_refuses_what_would_be_wrong(torch):
    with pytest.raises(lusolve.IllConditionedError):
        lusolve.solve(torch.tensor(hilbert(20), requires_grad=True), np.ones(20))
    A = torch.eye(2, requires_grad=True)
    with pytest.raises(ValueError, match="no gradient for A"):
        lusolve.factor(A)
    changing = 2 * A
    x = lusolve.solve(changing, torch.ones(2))
    changing += 1
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        x.sum().backward()

    weights, M = torch.ones(2, requires_grad=True), torch.eye(2).T
    y = (M @ weights).sum()
    lusolve.factor(M, overwrite_a=True)
    with pytest.raises(RuntimeError, match="modified by an inplace operation"):
        y.backward()
    with torch.autograd.forward_ad.dual_level(), pytest.raises(ValueError, match="has a tangent"):
        lusolve.solve(M, torch.autograd.forward_ad.make_dual(torch.ones(2), torch.ones(2)))
    with pytest.raises(ValueError, match="cannot transform"):
        torch.func.grad(lambda b: lusolve.solve(M, b).sum())(torch.ones(2))
    with pytest.raises(ValueError, match="is sparse"):
        lusolve.solve(M.to_sparse(), weights)


def test_the_backward_pass_frees_the_factors_and_hands_nan_on(torch):
    A = torch.eye(2, requires_grad=True)
    with lusolve.Context(workers=1) as context:
        loss = context.solve(A, [1, 2]).sum() * np.inf
        loss.backward(retain_graph=True)
        assert len(context._ranks._rank.kept) == 1
        loss.backward()
        assert not context._ranks._rank.kept
        assert A.grad.isnan().all()
        context.solve(A.expand(0, 2, 2), torch.ones(2)).sum().backward()


@needs_gpu
@pytest.mark.parametrize("name", ["torch", "cupy"])
def test_it_waits_for_the_callers_stream(name):
    xp = pytest.importorskip(name)
    where = {"device": "cuda"} if name == "torch" else {}
    A, b = system(64)
    late, ones = xp.asarray(A, **where), xp.ones((8192, 8192), dtype=xp.float64, **where)
    a, b_there = xp.zeros_like(late), xp.asarray(b, **where)
    lusolve.solve(late + a, b_there)
    ones @ ones
    float(ones[0, 0])  # all is loaded, and the default stream is idle
    stream = (
        xp.cuda.stream(xp.cuda.Stream()) if name == "torch" else xp.cuda.Stream(non_blocking=True)
    )
    with stream:
        for _ in range(10):
            ones @ ones
        a += late
        assert_close(to_numpy(lusolve.solve(a, b_there)), np.linalg.solve(A, b))


@needs_gpu
def test_a_device_array_is_factored_where_it_lies(torch):
    A, b = system(40)
    a = torch.tensor(A.T.copy(), device="cuda").T
    lu = lusolve.factor(a, overwrite_a=True)
    assert a.diagonal().abs().log().sum().item() == pytest.approx(np.linalg.slogdet(A)[1])
    assert_close(to_numpy(lu.solve(b)), np.linalg.solve(A, b))


@needs_gpu
def test_ten_thousand_solves_leave_both_memories_flat(torch):
    small, (A, b) = ([torch.tensor(x, device="cuda") for x in system(n)] for n in (16, 2048))

    def measure(solves):
        for _ in range(10):
            lusolve.factor(A).solve(b)
            lusolve.solve(A.clone().requires_grad_(), b).sum().backward()
            for _ in range(solves // 10):
                lusolve.solve(*small)
        return torch.cuda.mem_get_info()[0], resident_bytes()

    before, after = measure(500), measure(10_000)
    assert before[0] - after[0] < 4 << 20
    assert after[1] - before[1] < 4 << 20
