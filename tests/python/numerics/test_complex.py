"""Complex functions over the whole plane, and complex tensors through every kind of op."""

import numpy as np
import pytest
from scalar_programs import all_pairs, documented_bound, elementwise, random_bits, unit_in_last_place

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TYPES = {"f32": np.complex64, "f64": np.complex128}


def joined(real, imaginary):
    return np.stack([real, imaginary], axis=-1).view(np.result_type(real, np.complex64))[:, 0]


def log1p(z):
    near = joined(np.log1p(z.real * (2 + z.real) + z.imag**2) / 2, np.arctan2(z.imag, 1 + z.real))
    return np.where(np.abs(z) < 0.5, near, np.log(joined(1 + z.real, z.imag)))


UNARY = {
    "sqrt": np.sqrt,
    "rsqrt": lambda z: 1 / np.sqrt(z),
    "sign": np.sign,
    "log": np.log,
    "log1p": log1p,
    "exp": np.exp,
    "expm1": np.expm1,
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "tanh": np.tanh,
}


def samples(dtype, count, seed=0):
    rng = np.random.default_rng(seed)
    info = np.finfo(dtype)
    sizes = np.array([0, info.smallest_subnormal, info.tiny, 1e-10, 0.5, 1, 1.5, np.log(info.max) + 0.25, info.max])
    circle = np.exp(1j * rng.uniform(-4, 4, count))
    groups = [
        joined(*all_pairs(np.concatenate([sizes, -sizes]))),
        joined(*rng.normal(0, 2, (2, count))),
        joined(*rng.normal(0, 50, (2, count))),
        joined(*random_bits(rng, info.dtype, 2 * count).reshape(2, -1)),
        circle * 2 ** rng.uniform(info.minexp - info.nmant, info.maxexp - 1, count),
        circle,
        circle - 1,
    ]
    z = np.concatenate([group.astype(dtype) for group in groups])
    return z[np.isfinite(z)]


def errors_of(actual, exact):
    """In ULPs of the larger part, wherever the exact result is finite in the actual one's type."""
    size = np.maximum(np.abs(exact.real), np.abs(exact.imag))
    distance = np.maximum(np.abs(actual.real - exact.real), np.abs(actual.imag - exact.imag))
    errors = np.nan_to_num(distance / unit_in_last_place(size, actual.dtype), nan=np.inf)
    return np.where(size < 0.999 * np.finfo(actual.dtype).max, errors, 0)


def assert_within_bound(name, element, actual, exact, *arguments):
    errors = errors_of(actual, exact)
    worst = errors.argmax()
    message = f"{name}{[z[worst] for z in arguments]} is {actual[worst]!r}, not {exact[worst]!r}"
    assert errors[worst] <= documented_bound(f"complex.{name}", element == "f64"), message


@pytest.mark.parametrize("element", TYPES)
def test_functions_over_the_whole_plane(run, element):
    z = samples(TYPES[element], 400)
    w = np.random.default_rng(1).permutation(z)
    kind = f"complex<{element}>"
    outputs = [(kind, f"%r = complex.{name} %a : {kind}") for name in UNARY]
    outputs += [(element, f"%r = complex.abs %a : {kind}"), (kind, f"%r = complex.div %a, %b : {kind}")]
    *results, size, quotient = run(elementwise(z.size, [kind] * 2, outputs), z, w)
    wide = z.astype(np.clongdouble)
    for (name, function), actual in zip(UNARY.items(), results, strict=True):
        assert_within_bound(name, element, actual, function(wide), z)
    assert_within_bound("abs", element, size, np.abs(wide), z)
    assert_within_bound("div", element, quotient, wide / w, z, w)


def test_logarithms_keep_their_tiny_real_parts(run):
    circle = np.exp(1j * np.random.default_rng(0).uniform(-3, 3, 1000))
    z, w = circle.astype(np.complex64), (circle - 1).astype(np.complex64)
    outputs = [("complex<f32>", f"%r = complex.{line} : complex<f32>") for line in ("log %a", "log1p %b")]
    logarithm, shifted = run(elementwise(z.size, ["complex<f32>"] * 2, outputs), z, w)
    np.testing.assert_allclose(logarithm.real, np.log(z.astype(np.clongdouble)).real, rtol=1e-5)
    np.testing.assert_allclose(shifted.real, np.log(1 + w.astype(np.clongdouble)).real, rtol=1e-5)


def test_zeros_and_infinities(run):
    parts = np.array([0.0, -0.0, 2, -2, np.inf, -np.inf, np.nan], np.float32)
    z = joined(*all_pairs(parts))
    outputs = [("complex<f32>", f"%r = complex.{name} %a : complex<f32>") for name in ("sqrt", "log")]
    outputs.append(("f32", "%r = complex.abs %a : complex<f32>"))
    root, logarithm, size = run(elementwise(z.size, ["complex<f32>"], outputs), z)
    ordered = ~np.isnan(z)
    for actual, expected in (root, np.sqrt(z)), (logarithm, np.log(z)):
        actual, expected = actual[ordered].view(np.float32), expected[ordered].view(np.float32)
        np.testing.assert_allclose(actual, expected, rtol=1e-6)
        np.testing.assert_array_equal(np.signbit(actual), np.signbit(expected))
    np.testing.assert_allclose(size, np.hypot(z.real, z.imag), rtol=1e-6)


def test_powers(run):
    rng = np.random.default_rng(0)
    z, w = (joined(*rng.normal(0, 3, (2, 500)).astype(np.float32)) for _ in range(2))
    z[:3], w[:3] = [0, 0, 1], [0, 2, np.inf]
    outputs = [("complex<f32>", "%r = complex.pow %a, %b : complex<f32>")]
    [power] = run(elementwise(z.size, ["complex<f32>"] * 2, outputs), z, w)
    assert power[:3].tolist() == [1, 0, 1]
    assert errors_of(power[3:], z[3:].astype(np.clongdouble) ** w[3:]).max() <= 1


def test_tensors_through_loops_products_and_updates(run):
    program = """
    !matrix = tensor<7x7xcomplex<f32>>
    !row = tensor<1x7xcomplex<f32>>
    func.func @main(%m: !matrix, %count: tensor<i32>) -> (!matrix, !matrix) {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %one = stablehlo.constant dense<1> : tensor<i32>
      %row = stablehlo.constant dense<(0.5, -2.0)> : !row
      %end:2 = stablehlo.while(%i = %zero, %x = %m) : tensor<i32>, !matrix cond {
        %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      } do {
        %product = stablehlo.dot_general %x, %m, contracting_dims = [1] x [0] : (!matrix, !matrix) -> !matrix
        %updated = stablehlo.dynamic_update_slice %product, %row, %i, %zero
            : (!matrix, !row, tensor<i32>, tensor<i32>) -> !matrix
        %next = stablehlo.add %i, %one : tensor<i32>
        stablehlo.return %next, %updated : tensor<i32>, !matrix
      }
      return %end#1, %m : !matrix, !matrix
    }"""
    matrix = joined(*np.random.default_rng(0).integers(-2, 3, (2, 49)).astype(np.float32)).reshape(7, 7)
    expected = matrix
    for i in range(3):
        expected = expected @ matrix
        expected[i] = 0.5 - 2j
    np.testing.assert_array_equal(run(program, matrix, np.int32(3)), [expected, matrix])


def test_tangents_of_infinities(run):
    z = joined(*all_pairs(np.array([2, -300, np.inf, -np.inf], np.float32)))
    outputs = [("complex<f32>", f"%r = complex.{name} %a : complex<f32>") for name in ("tan", "tanh")]
    results = run(elementwise(z.size, ["complex<f32>"], outputs), z)
    for actual, expected in zip(results, (np.tan(z), np.tanh(z)), strict=True):
        np.testing.assert_allclose(actual.view(np.float32), expected.view(np.float32), rtol=1e-6)
