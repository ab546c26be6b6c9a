"""JAX's LAPACK custom calls. Where a factorization is not unique, the test multiplies it back together."""

import jax
import numpy as np
import pytest
import scipy.linalg
from jax.lax import linalg

DTYPES = [np.float32, np.float64, np.complex64, np.complex128]
SIZE = 19  # Beyond what the compiler generates inline, and not a whole number of transposed tiles.


@pytest.fixture
def call(run_with):
    def call_exported(function, *arrays):
        with jax.enable_x64():
            text = jax.jit(function).lower(*arrays).as_text()
        assert "lapack_" in text
        return run_with([], text, *arrays)

    return call_exported


@pytest.fixture(params=DTYPES)
def random(request):
    rng = np.random.default_rng(0)

    def draw(*shape):
        parts = rng.standard_normal((2, *shape))
        return (parts[0] + 1j * parts[1] if np.dtype(request.param).kind == "c" else parts[0]).astype(request.param)

    return draw


def adjoint(a):
    return a.conj().swapaxes(-1, -2)


def assert_close(got, want):
    assert got.shape == want.shape
    np.testing.assert_allclose(got, want, rtol=0, atol=500 * np.finfo(got.dtype).eps * np.abs(want).max(initial=1))


def test_unique_results_equal_jaxs(call, random):
    def factorize(square, tall, wide):
        positive = square @ adjoint(square) + SIZE * np.eye(SIZE, dtype=square.dtype)
        packed, scales = jax.numpy.linalg.qr(tall, mode="raw")
        return (
            linalg.cholesky(positive),
            linalg.lu(tall)[:2],
            linalg.lu(wide)[:2],
            linalg.qr(tall),
            linalg.qr(wide, full_matrices=False, pivoting=True),
            linalg.ormqr(packed.mT, scales, square, transpose=True),
            linalg.ormqr(packed.mT, scales, wide, left=False),
            linalg.hessenberg(square),
            linalg.tridiagonal(square + adjoint(square), lower=False),  # `positive` would magnify rounding errors.
            linalg.triangular_solve(positive, tall, left_side=True, lower=True, transpose_a=True, conjugate_a=True),
            linalg.triangular_solve(positive / 50, wide, unit_diagonal=True),
            linalg.tridiagonal_solve(square[:, 0], square[:, 1] + 10, square[:, 2], tall),
        )

    arrays = random(2, SIZE, SIZE), random(2, SIZE, 17), random(2, 17, SIZE)
    with jax.enable_x64():
        expected = jax.tree.leaves(jax.jit(factorize)(*arrays))
    for got, want in zip(call(factorize, *arrays), expected, strict=True):
        if got.dtype.kind == "i":
            np.testing.assert_array_equal(got, want)
        else:
            assert_close(got, np.asarray(want))


def test_eigenproblems(call, random):
    def solve(a):
        return linalg.eigh(a, symmetrize_input=False), linalg.eig(a), linalg.schur(a)

    a = random(2, 1, 7, 7)
    vectors, values, eigenvalues, left, right, triangle, basis = call(solve, a)
    hermitian = np.tril(a, -1) + adjoint(np.tril(a, -1)) + np.eye(7) * a.real
    assert_close(values, np.linalg.eigvalsh(hermitian))
    assert_close(vectors * values[..., None, :] @ adjoint(vectors), hermitian)
    assert np.iscomplex(eigenvalues).any()
    assert_close(np.linalg.norm([left, right], axis=-2), np.ones((2, 2, 1, 7)))
    assert_close(right * eigenvalues[..., None, :], a @ right)
    assert_close(eigenvalues[..., None] * adjoint(left), adjoint(left) @ a)
    assert_close(basis @ triangle @ adjoint(basis), a)
    assert not np.tril(triangle, -2).any()


@pytest.mark.parametrize(
    ("shape", "algorithm"), [((2, 9, 4), linalg.SvdAlgorithm.DEFAULT), ((4, 9), linalg.SvdAlgorithm.QR)]
)
def test_singular_values(call, random, shape, algorithm):
    def decompose(a):
        modes = [{}, {"full_matrices": False}, {"compute_uv": False}]
        return [linalg.svd(a, algorithm=algorithm, **mode) for mode in modes]

    a = random(*shape)
    u, values, vh, thin_u, thin_values, thin_vh, only_values = call(decompose, a)
    assert_close(only_values, scipy.linalg.svdvals(a))
    assert_close(u[..., :4] * values[..., None, :] @ vh[..., :4, :], a)
    assert_close(thin_u * thin_values[..., None, :] @ thin_vh, a)


def test_threads_share_a_long_batch(call):
    a = np.random.default_rng(0).standard_normal((7, 53, 4, 3))
    (values,) = call(lambda a: linalg.svd(a, compute_uv=False), a)
    assert_close(values, np.linalg.svdvals(a))


def test_an_item_that_is_not_finite_fails_alone(call):
    def solve(a):
        return linalg.svd(a, compute_uv=False), jax.numpy.linalg.eigvals(a), linalg.eigh(a, symmetrize_input=False)[1]

    a = np.stack([np.diag([3.0, 2.0, 1.0])] * 3)
    a[1, 2, 0], a[2, 0, 2] = np.inf, np.nan
    singular, eigenvalues, from_lower_triangle = call(solve, a)
    failed = [np.nan] * 3
    np.testing.assert_array_equal(singular, [[3, 2, 1], failed, failed])
    np.testing.assert_array_equal(eigenvalues.real, [[3, 2, 1], failed, failed])
    np.testing.assert_array_equal(from_lower_triangle, [[1, 2, 3], failed, [1, 2, 3]])


CALL = """func.func @main(%a: tensor<3x3xf32>) -> tensor<2xf32> {
  %r:3 = stablehlo.custom_call @lapack_sgehrd_ffi(%a) {
    mhlo.backend_config = {low = 1 : i32, high = 3 : i32}, operand_layouts = [dense<[0, 1]> : tensor<2xindex>],
    result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<0> : tensor<1xindex>, dense<> : tensor<0xindex>]
  } : (tensor<3x3xf32>) -> (tensor<3x3xf32>, tensor<2xf32>, tensor<i32>)
  return %r#1 : tensor<2xf32>
}"""


@pytest.mark.parametrize(
    ("old", "new", "cause"),
    [
        ("sgehrd", "dgehrd", "cannot have a 3x3xf32 as its operand 0"),
        ("sgehrd", "sgeqrf", "cannot have 1 operands and 3 results"),
        ("sgehrd", "sgexyz", "unknown custom call target 'lapack_sgexyz_ffi'"),
        ("2xf32", "1xf32", "cannot have a 1xf32 as its result 1"),
        ("[0, 1]", "[1, 0]", "needs column-major matrices"),
        ("high = 3", "high = 4", "has sizes that do not suit each other or its attributes"),
        ("high = 3", "top = 3", "needs an integer attribute 'high'"),
    ],
)
def test_wrong_calls_are_refused(cairn, old, new, cause):
    message = cairn("run", "-", input=CALL.replace(old, new), status=1).stderr
    assert message.startswith("<stdin>:2:10: error: ") and cause in message


def test_missing_library(cairn, tmp_path):
    message = cairn("run", "-", input=CALL, env={"CAIRN_LAPACK": tmp_path / "absent.so"}, status=1).stderr
    assert "'lapack_sgehrd_ffi' needs LAPACK" in message and "absent.so" in message
