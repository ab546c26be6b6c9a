"""CHLO's special functions against SciPy, and its complex inverse functions against the C library's long double."""

import numpy as np
import pytest
from scalar_programs import all_pairs, documented_bound, edge_values, ulp_errors, unit_in_last_place
from scipy import special

ELEMENTS = {np.float32: "f32", np.float64: "f64", np.complex64: "complex<f32>", np.complex128: "complex<f64>"}
REAL = pytest.mark.parametrize("dtype", [np.float32, np.float64])
RNG = np.random.default_rng(0)


def apply(run, names, *arrays, element=None):
    """The results of the CHLO ops `names`, each on all of `arrays`."""
    tensor = f"tensor<{arrays[0].size}x{element or ELEMENTS[arrays[0].dtype.type]}>"
    operands = [f"%a{i}" for i in range(len(arrays))]
    types = ", ".join([tensor] * len(arrays))
    body = "\n".join(f"%{name} = chlo.{name} {', '.join(operands)} : {types} -> {tensor}" for name in names)
    results = ", ".join([tensor] * len(names))
    return run(
        f"""func.func @main({", ".join(f"{operand}: {tensor}" for operand in operands)}) -> ({results}) {{
        {body}
        return {", ".join(f"%{name}" for name in names)} : {results}
        }}""",
        *arrays,
    )


def assert_within_bound(name, actual, exact, floor=0.0):
    """Errors count in ULPs of the result, or of `floor` where that is larger."""
    with np.errstate(all="ignore"):
        finite = np.isfinite(exact.astype(actual.dtype))
        np.testing.assert_array_equal(actual[~finite], exact.astype(actual.dtype)[~finite], name)
        errors = np.abs(actual - exact) / unit_in_last_place(np.maximum(np.abs(exact), floor), actual.dtype)
    assert errors[finite].max() <= documented_bound(f"chlo.{name}", actual.dtype == np.float64), name


@REAL
def test_gamma_functions(run, dtype):
    wide = np.concatenate([RNG.uniform(-30, 30, 2000), 10 ** RNG.uniform(-30, 30, 500), [1, 2, np.inf, np.nan]])
    x = wide.astype(dtype)
    lgamma, digamma = apply(run, ["lgamma", "digamma"], x)
    assert_within_bound("lgamma", lgamma, special.gammaln(x.astype(float)), floor=1)
    # SciPy's own reflection loses digits just below a pole.
    x = x.astype(float)
    with np.errstate(all="ignore"):
        reflected = special.digamma(1 - x) - np.pi / np.tan(np.pi * (x - np.round(x)))
    assert_within_bound("digamma", digamma, np.where(x < 0, reflected, special.digamma(x)), floor=1)


def test_poles_of_the_gamma_functions(run):
    lgamma, digamma = apply(run, ["lgamma", "digamma"], np.float32([0, -0.0, -1, -2, -1e20]))
    assert np.isposinf(lgamma).all()
    assert np.isnan(digamma).all()


@REAL
def test_zeta_and_polygamma(run, dtype):
    q = np.concatenate([RNG.uniform(0.01, 40, 500), [3, 3, 0, -1.5]]).astype(dtype)
    x = np.concatenate([RNG.uniform(1.01, 12, 500), [1, 0.5, 2, 2.5]]).astype(dtype)
    assert_within_bound("zeta", apply(run, ["zeta"], x, q)[0], special.zeta(x.astype(float), q.astype(float)))
    n, q = RNG.integers(0, 8, 500), q[:500]
    (actual,) = apply(run, ["polygamma"], n.astype(dtype), q)
    assert_within_bound("polygamma", actual, special.polygamma(n, q.astype(float)), floor=n == 0)


@REAL
def test_bessel_function(run, dtype):
    x = np.concatenate([RNG.uniform(-40, 40, 2000), edge_values(dtype)]).astype(dtype)
    assert_within_bound("bessel_i1e", apply(run, ["bessel_i1e"], x)[0], special.i1e(x.astype(float)))


@REAL
def test_inverse_error_function(run, dtype):
    near_one = 1 - np.finfo(dtype).eps * 2 ** RNG.uniform(-1, np.finfo(dtype).nmant, 1000)
    x = np.concatenate([RNG.uniform(-1, 1, 2000), near_one, edge_values(dtype)]).astype(dtype)
    assert_within_bound("erf_inv", apply(run, ["erf_inv"], x)[0], special.erfinv(x.astype(float)))


@pytest.mark.parametrize(("dtype", "element"), [(np.float16, "f16"), (np.float32, "f32"), (np.float64, "f64")])
def test_next_after(run, dtype, element):
    with np.errstate(all="ignore"):
        x, y = all_pairs(edge_values(dtype))
        np.testing.assert_array_equal(apply(run, ["next_after"], x, y, element=element)[0], np.nextafter(x, y))


@pytest.mark.parametrize(
    ("dtype", "element"), [(np.int8, "i8"), (np.uint32, "ui32"), (np.int64, "i64"), (np.uint64, "ui64")]
)
def test_high_product(run, dtype, element):
    info = np.iinfo(dtype)
    x, y = RNG.integers(info.min, info.max, (2, 50), dtype, endpoint=True)
    expected = [int(a) * int(b) >> info.bits for a, b in zip(x, y, strict=True)]
    assert apply(run, ["mulhi"], x, y, element=element)[0].tolist() == expected


@pytest.mark.parametrize("dtype", [np.complex64, np.complex128])
def test_complex_inverse_functions(run, dtype):
    part = np.finfo(dtype).dtype
    edges = edge_values(part)
    parts = np.concatenate([edges[~np.isnan(edges)], RNG.normal(size=20) * 10 ** RNG.uniform(-3, 3, 20)])
    z = np.empty(parts.size**2, dtype)
    z.real, z.imag = all_pairs(parts)
    names = ["asin", "acos", "atan", "asinh", "acosh", "atanh"]
    for name, actual in zip(names, apply(run, names, z), strict=True):
        with np.errstate(all="ignore"):
            exact = getattr(np, f"arc{name[1:]}")(z.astype(np.clongdouble))
        errors = np.maximum(ulp_errors(actual.real, exact.real), ulp_errors(actual.imag, exact.imag))
        assert errors.max() <= documented_bound(f"chlo.{name}", dtype == np.complex128), (name, z[errors.argmax()])
