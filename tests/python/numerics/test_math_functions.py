"""The real math functions against wider arithmetic, within the bounds that docs/numerics.md gives."""

import ctypes
import ctypes.util
import functools

import ml_dtypes
import numpy as np
import pytest
from scalar_programs import (
    all_pairs,
    documented_bound,
    edge_values,
    elementwise,
    random_bits,
    ulp_errors,
    with_neighbours,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
TYPES = {"f32": (np.float32, np.float64), "f64": (np.float64, np.longdouble)}


class LongDouble(ctypes.c_longdouble):
    """ctypes leaves a subclass unconverted, so the result keeps all its bits."""


def from_c_library(name):
    function = getattr(ctypes.CDLL(ctypes.util.find_library("m")), name)
    function.argtypes, function.restype = [ctypes.c_longdouble], LongDouble
    return lambda x: np.frombuffer(b"".join(bytes(function(item)) for item in x.tolist()), np.longdouble)


UNARY = {
    "exp": np.exp,
    "exp2": np.exp2,
    "expm1": np.expm1,
    "log": np.log,
    "log2": np.log2,
    "log1p": np.log1p,
    "tanh": np.tanh,
    "erf": from_c_library("erfl"),
    "erfc": from_c_library("erfcl"),
    "sin": np.sin,
    "cos": np.cos,
    "tan": np.tan,
    "atan": np.arctan,
    "rsqrt": lambda x: 1 / np.sqrt(x),
    "round": from_c_library("roundl"),
    "cbrt": np.cbrt,
    "log10": np.log10,
    "sinh": np.sinh,
    "cosh": np.cosh,
    "asin": np.arcsin,
    "acos": np.arccos,
    "asinh": np.arcsinh,
    "acosh": np.arccosh,
    "atanh": np.arctanh,
}
BINARY = {"math.powf": np.power, "math.atan2": np.arctan2, "arith.remf": np.fmod}


def unary_samples(dtype, count, seed=0):
    rng = np.random.default_rng(seed)
    info = np.finfo(dtype)
    thresholds = np.log([info.max, info.tiny, info.smallest_subnormal])
    right_angles = np.round(2 ** rng.uniform(0, 45, count)) * np.arccos(np.longdouble(0))
    spread = [rng.uniform(-size, size, count) for size in (1, 4, 30, 1.2 * thresholds[0])]
    magnitudes = 2 ** rng.uniform(-40, 40, count) * rng.choice([-1, 1], count)
    edges = with_neighbours(np.concatenate([edge_values(dtype), thresholds]))
    groups = [edges, right_angles, magnitudes, *spread, random_bits(rng, dtype, count)]
    return np.concatenate([group.astype(dtype) for group in groups])


def binary_samples(dtype, count, seed=0):
    rng = np.random.default_rng(seed)
    # Bases near one, under exponents that reach the whole range of results, are the hardest for pow.
    bases = np.concatenate([rng.uniform(0.5, 2, count), 1 + rng.normal(0, 1e-4, count)]).astype(dtype)
    reach = 1.2 * np.log(np.finfo(dtype).max)
    groups = [
        all_pairs(with_neighbours(edge_values(dtype))),
        (bases, rng.uniform(-reach, reach, 2 * count) / np.log(bases)),
        (rng.normal(0, 3, count), rng.integers(-20, 20, count)),
        rng.normal(0, 3, (2, count)),
        (random_bits(rng, dtype, count), rng.uniform(-1, 1, count)),
        (random_bits(rng, dtype, count), random_bits(rng, dtype, count)),
    ]
    # Adding zero would lose -0, and multiplying by one makes a signalling NaN quiet.
    return [np.concatenate([group[side].astype(dtype) for group in groups]) * dtype(1) for side in range(2)]


def assert_within(bound, name, actual, exact, *arguments):
    errors = ulp_errors(actual, exact)
    worst = errors.argmax()
    shown = [argument[worst] for argument in arguments]
    assert errors[worst] <= bound, f"{name}{shown} is {actual[worst]!r}, not {exact[worst]!r}"


@functools.cache
def unary_cases(element):
    dtype, wider = TYPES[element]
    x = unary_samples(dtype, 3000)
    return x, [function(x.astype(wider)).astype(wider) for function in UNARY.values()]


@pytest.mark.parametrize("element", TYPES)
def test_functions_of_one_argument(run, element):
    x, expected = unary_cases(element)
    outputs = [(element, f"%r = math.{name} %a : {element}") for name in UNARY]
    results = run(elementwise(x.size, [element], outputs), x)
    for name, actual, exact in zip(UNARY, results, expected, strict=True):
        assert_within(documented_bound(f"math.{name}", element == "f64"), name, actual, exact, x)


@pytest.mark.parametrize("element", TYPES)
def test_functions_of_two_arguments(run, element):
    dtype, wider = TYPES[element]
    x, y = binary_samples(dtype, 3000)
    outputs = [(element, f"%r = {op} %a, %b : {element}") for op in BINARY]
    results = run(elementwise(x.size, [element] * 2, outputs), x, y)
    for (op, function), actual in zip(BINARY.items(), results, strict=True):
        exact = function(x.astype(wider), y.astype(wider))
        assert_within(documented_bound(op, element == "f64"), op, actual, exact, x, y)


def test_constant_exponents(run):
    exponents = [*np.arange(-2.5, 5, 0.5).tolist(), 0.25]
    x = unary_samples(np.float32, 500)
    outputs = [("f32", f"%y = arith.constant {y} : f32\n%r = math.powf %a, %y : f32") for y in exponents]
    for y, actual in zip(exponents, run(elementwise(x.size, ["f32"], outputs), x), strict=True):
        exact = np.power(x.astype(np.float64), np.full(x.size, y))
        assert_within(documented_bound("arith.constant", 0), f"pow {y}", actual, exact, x)


def test_results_that_must_be_exact(run):
    whole = np.arange(-149, 128, dtype=np.float32)
    outputs = [
        ("f32", "%r = math.exp2 %a : f32"),
        ("f32", "%p = math.exp2 %a : f32\n%r = math.log2 %p : f32"),
        ("f32", "%r = math.tanh %a : f32"),
        ("f32", "%r = math.erf %a : f32"),
        ("f32", "%zero = arith.subf %a, %a : f32\n%r = math.exp %zero : f32"),
    ]
    powers, logarithms, tanh, erf, ones = run(elementwise(whole.size, ["f32"], outputs), whole)
    np.testing.assert_array_equal(powers, np.ldexp(np.float32(1), whole.astype(int)))
    np.testing.assert_array_equal(logarithms, whole)
    far = np.abs(whole) >= 10
    np.testing.assert_array_equal([tanh[far], erf[far]], [np.sign(whole[far])] * 2)
    np.testing.assert_array_equal(ones, 1)


@pytest.mark.parametrize(("element", "dtype"), [("f16", np.float16), ("bf16", ml_dtypes.bfloat16)])
def test_every_16_bit_float_is_within_one_step(run, element, dtype):
    names = ["exp", "log", "tanh", "sin", "rsqrt"]
    bits = np.arange(1 << 16, dtype=np.uint16).view(np.int16)
    body = "%x = arith.bitcast %a : i16 to T\n%y = math.{} %x : T\n%r = arith.bitcast %y : T to i16"
    outputs = [("i16", body.format(name).replace("T", element)) for name in names]
    for name, actual in zip(names, run(elementwise(bits.size, ["i16"], outputs), bits), strict=True):
        nearest = UNARY[name](bits.view(dtype).astype(np.float64)).astype(dtype)
        np.testing.assert_array_equal(np.isnan(actual.view(dtype)), np.isnan(nearest), name)
        steps = np.abs(actual.astype(int) - nearest.view(np.int16))[~np.isnan(nearest)]
        assert steps.max() <= 1 and steps.mean() < 1e-3, name


def test_classes_of_floats(run):
    x = with_neighbours(edge_values(np.float32))
    expected = {
        "isnan": np.isnan(x),
        "isinf": np.isinf(x),
        "isfinite": np.isfinite(x),
        "isnormal": np.isfinite(x) & (np.abs(x) >= np.finfo(np.float32).tiny),
    }
    outputs = [("i1", f"%r = math.{name} %a : f32") for name in expected]
    np.testing.assert_array_equal(run(elementwise(x.size, ["f32"], outputs), x), list(expected.values()))


def test_integer_powers_and_trailing_zeros(run):
    a, b = all_pairs(np.array([0, 1, -1, 2, -2, 3, -7, 31, 32, 100, 2**24 + 1, 2**31 - 1, -(2**31)], np.int32))
    outputs = [
        ("i32", "%r = math.ipowi %a, %b : i32"),
        ("i32", "%n = arith.constant 13 : i32\n%r = math.ipowi %a, %n : i32"),
        ("i32", "%r = math.cttz %a : i32"),
        ("f32", "%x = arith.constant -1.0 : f32\n%r = math.fpowi %x, %b : f32, i32"),
    ]
    powers, thirteenth, zeros, signs = run(elementwise(a.size, ["i32"] * 2, outputs), a, b)
    pairs = list(zip(a.tolist(), b.tolist(), strict=True))
    assert powers.view(np.uint32).tolist() == [pow(x, n, 2**32) if n >= 0 or abs(x) == 1 else 0 for x, n in pairs]
    assert thirteenth.view(np.uint32).tolist() == [pow(x, 13, 2**32) for x, _ in pairs]
    assert zeros.tolist() == [(x & -x).bit_length() - 1 if x else 32 for x, _ in pairs]
    assert signs.tolist() == [-1 if n % 2 else 1 for _, n in pairs]


def test_every_path_gives_the_same_bits(run, run_with):
    x = unary_samples(np.float32, 500)
    program = elementwise(x.size, ["f32"], [("f32", f"%r = math.{name} %a : f32") for name in UNARY])
    np.testing.assert_array_equal(run(program, x), run_with([], program, x))
