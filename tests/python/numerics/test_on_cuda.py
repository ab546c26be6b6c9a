"""Every scalar op as PTX, run by the stand-in for libcuda and held to NumPy. ptxas must take it too, if installed."""

import operator
import os
import shutil
import subprocess

import numpy as np
import pytest
from machine import STAND_IN
from scalar_programs import all_pairs, edge_values, elementwise, random_bits, with_neighbours
from test_math_functions import (  # noqa: F401
    test_classes_of_floats,
    test_functions_of_one_argument,
    test_functions_of_two_arguments,
    test_integer_powers_and_trailing_zeros,
)
from test_narrow_types import (  # noqa: F401
    test_each_float_op_is_rounded,
    test_integer_ops_wrap_around,
    test_part_bytes_are_read_whatever_the_upper_bits_and_written_without_them,
)

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")


@pytest.fixture
def run(run_with, cairn, monkeypatch, tmp_path):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN), prepend=os.pathsep)

    def run_on_cuda(mlir, *arrays, chip="sm_80"):
        ptx = cairn("compile", "-", "--emit=ptx", "--target", chip, input=mlir).stdout
        if shutil.which("ptxas"):
            subprocess.run(
                ["ptxas", "-O0", "-arch", chip, "-o", tmp_path / "cubin", "-"], input=ptx.encode(), check=True
            )
        return run_with(["--device=cuda", "--target", chip], mlir, *arrays)

    return run_on_cuda


def truncated_quotient(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


def integer_ops(width):
    """Each op's function of two signed integers. It gives None where the op is undefined."""

    def unsigned(function):
        return lambda a, b: function(a % 2**width, b % 2**width)

    def division(function):
        return lambda a, b: None if b == 0 or (a, b) == (-(2 ** (width - 1)), -1) else function(a, b)

    def shift(function):
        return lambda a, b: function(a, b) if 0 <= b < width else None

    return {
        "addi": operator.add,
        "subi": operator.sub,
        "muli": operator.mul,
        "andi": operator.and_,
        "ori": operator.or_,
        "xori": operator.xor,
        "minsi": min,
        "maxsi": max,
        "minui": unsigned(min),
        "maxui": unsigned(max),
        "shli": shift(operator.lshift),
        "shrsi": shift(operator.rshift),
        "shrui": shift(unsigned(operator.rshift)),
        "divsi": division(truncated_quotient),
        "remsi": division(lambda a, b: a - b * truncated_quotient(a, b)),
        "divui": unsigned(division(operator.floordiv)),
        "remui": unsigned(division(operator.mod)),
        "floordivsi": division(operator.floordiv),
        "ceildivsi": division(lambda a, b: -(-a // b)),
        "ceildivui": unsigned(division(lambda a, b: -(-a // b))),
    }


def integer_samples(width):
    top = 2 ** (width - 1)
    edges = [0, 1, -1, 2, -2, 3, 7, -7, 31, 32, width - 1, 1000, 2**24 + 1, top - 1, top - 2, -top, 1 - top]
    return np.concatenate([np.array(edges, f"int{width}"), random_bits(np.random.default_rng(0), f"int{width}", 15)])


def assert_integers(run, width, cases, *inputs):
    """Each case is lines that define %r, and a function of the inputs."""
    element = f"i{width}"
    outputs = [(element, lines.replace("T", element)) for lines in cases]
    results = run(elementwise(inputs[0].size, [element] * len(inputs), outputs), *inputs)
    rows = list(zip(*(side.tolist() for side in inputs), strict=True))
    for (lines, function), result in zip(cases.items(), results, strict=True):
        for row, actual in zip(rows, result.tolist(), strict=True):
            expected = function(*row)
            assert expected is None or (actual - expected) % 2**width == 0, (lines, row)


@pytest.mark.parametrize("width", [32, 64])
def test_integer_ops(run, width):
    size = 2**width
    cases = {f"%r = arith.{name} %a, %b : T": function for name, function in integer_ops(width).items()}
    for name in ("eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"):
        test, modulus = getattr(operator, name[-2:]), name[0] == "u" and size
        cases[f"%c = arith.cmpi {name}, %a, %b : T\n%r = arith.extsi %c : i1 to T"] = (
            lambda a, b, test=test, modulus=modulus: -test(a % modulus, b % modulus) if modulus else -test(a, b)
        )
    flags = "%p = arith.trunci %a : T to i1\n%q = arith.trunci %b : T to i1\n%c = arith.cmpi slt, %a, %b : T\n"
    cases |= {
        "%r = math.absi %a : T": lambda a, b: abs(a),
        "%r = math.ctlz %a : T": lambda a, b: width - (a % size).bit_length(),
        "%r = math.ctpop %a : T": lambda a, b: (a % size).bit_count(),
        "%low, %r = arith.mulsi_extended %a, %b : T": lambda a, b: a * b >> width,
        "%low, %r = arith.mului_extended %a, %b : T": lambda a, b: (a % size) * (b % size) >> width,
        "%s, %c = arith.addui_extended %a, %b : T, i1\n%r = arith.extui %c : i1 to T": (
            lambda a, b: a % size + b % size >> width
        ),
        "%n = arith.trunci %a : T to i24\n%r = arith.extsi %n : i24 to T": lambda a, b: (a + 2**23) % 2**24 - 2**23,
        flags + "%s = arith.select %c, %p, %q : i1\n%r = arith.extui %s : i1 to T": lambda a, b: min(a, b) % 2,
    }
    assert_integers(run, width, cases, *all_pairs(integer_samples(width)))


@pytest.mark.parametrize("width", [32, 64])
def test_division_by_constants(run, width):
    ops = integer_ops(width)
    cases = {
        f"%n = arith.constant {n} : T\n%r = arith.{name} %a, %n : T": lambda a, name=name, n=n: ops[name](a, n)
        for name in ("divsi", "divui", "remsi", "remui")
        for n in (-1, 7, -7, 32, 1000, -(2 ** (width - 1)))
    }
    assert_integers(run, width, cases, integer_samples(width))


def ordered_extreme(function, zero):
    """NumPy does not say which of two zeros it picks."""
    return lambda a, b: np.where((a == 0) & (b == 0), zero(a, b), function(a, b))


def assert_same_floats(actual, expected, name):
    np.testing.assert_array_equal(actual, expected, name)
    np.testing.assert_array_equal(*(np.signbit(side)[~np.isnan(expected)] for side in (actual, expected)), name)


# sm_75 has no minimum that keeps a NaN.
@pytest.mark.parametrize(("width", "chip"), [(32, "sm_75"), (32, "sm_80"), (64, "sm_80")])
def test_float_ops(run, width, chip):
    dtype, element = np.dtype(f"float{width}"), f"f{width}"
    noise = np.random.default_rng(0).normal(size=12).astype(dtype)
    a, b = all_pairs(np.concatenate([with_neighbours(edge_values(dtype)) * dtype.type(1), noise]))
    greater, lesser = operator.add, lambda a, b: -(-a - b)
    cases = {
        "%r = arith.addf %a, %b : T": a + b,
        "%r = arith.subf %a, %b : T": a - b,
        "%r = arith.mulf %a, %b : T": a * b,
        "%r = arith.divf %a, %b : T": a / b,
        "%p = arith.mulf %a, %b : T\n%r = arith.subf %p, %p : T": a * b - a * b,
        "%r = arith.maximumf %a, %b : T": ordered_extreme(np.maximum, greater)(a, b),
        "%r = arith.minimumf %a, %b : T": ordered_extreme(np.minimum, lesser)(a, b),
        "%r = arith.maxnumf %a, %b : T": ordered_extreme(np.fmax, greater)(a, b),
        "%r = arith.minnumf %a, %b : T": ordered_extreme(np.fmin, lesser)(a, b),
        "%r = math.copysign %a, %b : T": np.copysign(a, b),
        "%c = arith.constant 2.5 : T\n%r = math.copysign %c, %b : T": np.copysign(dtype.type(2.5), b),
        "%r = arith.negf %a : T": -a,
        "%r = math.absf %a : T": np.abs(a),
        "%r = math.sqrt %a : T": np.sqrt(a),
        "%r = math.floor %a : T": np.floor(a),
        "%r = math.ceil %a : T": np.ceil(a),
        "%r = math.trunc %a : T": np.trunc(a),
        "%r = math.roundeven %a : T": np.rint(a),
    }
    unordered = np.isnan(a) | np.isnan(b)
    tests = {"ord": ~unordered, "uno": unordered}
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        holds = getattr(operator, name)(a, b)
        tests |= {f"o{name}": holds & ~unordered, f"u{name}": holds | unordered}
    for name, holds in tests.items():
        cases[f"%c = arith.cmpf {name}, %a, %b : T\n%r = arith.uitofp %c : i1 to T"] = holds.astype(dtype)
    outputs = [(element, lines.replace("T", element)) for lines in cases]
    results = run(elementwise(a.size, [element] * 2, outputs), a, b, chip=chip)
    for (lines, expected), actual in zip(cases.items(), results, strict=True):
        assert_same_floats(actual, expected, lines)


@pytest.mark.parametrize("width", [32, 64])
def test_conversions(run, width):
    n = integer_samples(width)
    x = np.linspace(0, 1, n.size, endpoint=False) ** 9 * 2.0**width + 0.75
    cases = {}
    for bits in (32, 64):
        real, integer, floats = f"f{bits}", f"i{width}", f"float{bits}"
        narrowed = "%x = arith.truncf %b : f64 to f32" if bits == 32 else "%x = math.absf %b : f64"
        halved = f"{narrowed}\n%h = arith.constant -0.5 : {real}\n%y = arith.mulf %x, %h : {real}"
        cases |= {
            (real, f"%r = arith.sitofp %a : {integer} to {real}"): n.astype(floats),
            (real, f"%r = arith.uitofp %a : {integer} to {real}"): n.view(f"uint{width}").astype(floats),
            (integer, f"{narrowed}\n%r = arith.fptoui %x : {real} to {integer}"): (
                x.astype(floats).astype(f"uint{width}").view(n.dtype)
            ),
            (integer, f"{halved}\n%r = arith.fptosi %y : {real} to {integer}"): (x.astype(floats) / -2).astype(n.dtype),
        }
    results = run(elementwise(n.size, [f"i{width}", "f64"], list(cases)), n, x)
    for (case, expected), actual in zip(cases.items(), results, strict=True):
        np.testing.assert_array_equal(actual, expected, case[1])
