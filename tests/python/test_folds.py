"""Constants fold to what NumPy computes, at the edges of each type."""

import itertools
import operator
import re
import subprocess

import numpy as np
import pytest

FLOATS = {"f16": np.float16, "f32": np.float32, "f64": np.float64}


def width_of(name):
    return int(name[1:])


def bits_of(value, name):
    if name in FLOATS:
        return int(np.array(value, FLOATS[name]).view(f"u{width_of(name) // 8}"))
    return int(value) % 2 ** width_of(name)


@pytest.fixture(scope="module")
def check(tools):
    """check(op, source, result, cases): each case is its operands, then the answer that must be folded."""

    def run(op, source, result, cases):
        lines, as_bits = [], f"i{width_of(result)}"
        for i, (*operands, _) in enumerate(cases):
            names = [f"%x{i}_{j}" for j in range(len(operands))]
            for name, operand in zip(names, operands, strict=True):
                lines.append(f"{name} = arith.constant {hex(bits_of(operand, source))} : {source}")
            cast = f" to {result}" if source != result and "cmp" not in op else ""
            lines.append(f"%r{i} = {op} {', '.join(names)} : {source}{cast}")
            lines.append(f"%b{i} = arith.bitcast %r{i} : {result} to {as_bits}")
            lines.append(f"call @use(%b{i}) : ({as_bits}) -> ()")
        text = f"func.func private @use({as_bits})\nfunc.func @f() {{\n" + "\n".join(lines) + "\nreturn\n}"
        folded = subprocess.check_output([tools / "cairn-opt", "--canonicalize"], input=text, text=True, timeout=60)
        constants = dict(re.findall(r"(%\S+) = arith.constant (\S+)", folded))
        for case, name in zip(cases, re.findall(r"call @use\((%\S+)\)", folded), strict=True):
            literal = {"true": "1", "false": "0"}.get(constants[name], constants[name])
            assert bits_of(literal, as_bits) == bits_of(case[-1], result), (op, source, case)

    return run


def edges(width, signed):
    values = {value % 2**width for value in (0, 1, 3, 7, -1, -7, 2 ** (width - 1), 2 ** (width - 1) - 1)}
    return sorted(value - (signed and value >> width - 1) * 2**width for value in values)


def toward_zero(a, b):
    return abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)


INTEGER_OPS = {
    "addi": operator.add,
    "subi": operator.sub,
    "muli": operator.mul,
    "andi": operator.and_,
    "ori": operator.or_,
    "xori": operator.xor,
    "shli": operator.lshift,
    "divsi": toward_zero,
    "divui": operator.floordiv,
    "floordivsi": operator.floordiv,
    "remsi": lambda a, b: a - b * toward_zero(a, b),
    "remui": operator.mod,
    **{f"ceildiv{sign}i": lambda a, b: -(-a // b) for sign in "su"},
    **{f"shr{sign}i": operator.rshift for sign in "su"},
    **{f"{pick.__name__}{sign}i": pick for pick in (min, max) for sign in "su"},
}


@pytest.mark.parametrize("width", [1, 8, 13, 64])
def test_integer_arithmetic(check, width):
    for name, function in INTEGER_OPS.items():
        pairs = list(itertools.product(edges(width, name.endswith("si")), repeat=2))
        if "div" in name or "rem" in name:
            pairs = [(a, b) for a, b in pairs if b and (a, b) != (-(2 ** (width - 1)), -1)]
        if name.startswith("sh"):
            pairs = [(a, b) for a, b in pairs if 0 <= b < width]
        check(f"arith.{name}", f"i{width}", f"i{width}", [(a, b, function(a, b)) for a, b in pairs])


@pytest.mark.parametrize("width", [1, 8, 64])
def test_integer_comparisons_and_counts(check, width):
    name = f"i{width}"
    for predicate in ["eq", "ne", "slt", "sle", "sgt", "sge", "ult", "ule", "ugt", "uge"]:
        pairs = itertools.product(edges(width, predicate[0] == "s"), repeat=2)
        function = getattr(operator, predicate[-2:])
        check(f"arith.cmpi {predicate},", name, "i1", [(a, b, function(a, b)) for a, b in pairs])
    check("math.absi", name, name, [(a, abs(a)) for a in edges(width, True)])
    check("math.ctlz", name, name, [(a, width - a.bit_length()) for a in edges(width, False)])
    check("math.ctpop", name, name, [(a, a.bit_count()) for a in edges(width, False)])


def float_edges(name):
    limits = np.finfo(FLOATS[name])
    return np.array([0.0, -0.0, 1, -2.5, 0.1, 1.5, np.inf, limits.max, limits.smallest_subnormal], limits.dtype)


@pytest.mark.parametrize("name", FLOATS)
@np.errstate(all="ignore")
def test_float_arithmetic(check, name):
    binary = {"addf": np.add, "subf": np.subtract, "mulf": np.multiply, "divf": np.divide, "remf": np.fmod}
    for op, function in binary.items():
        cases = [(a, b, function(a, b)) for a, b in itertools.product(float_edges(name), repeat=2)]
        check(f"arith.{op}", name, name, [case for case in cases if not np.isnan(case[-1])])
    for op, function in {"floor": np.floor, "roundeven": np.rint, "sqrt": np.sqrt, "absf": np.abs}.items():
        cases = [(a, function(a)) for a in float_edges(name)]
        check(f"math.{op}", name, name, [case for case in cases if not np.isnan(case[-1])])
    check("arith.maximumf", name, name, [(0.0, -0.0, 0.0), (-0.0, 0.0, 0.0), (1, 2, 2)])
    check("arith.minimumf", name, name, [(0.0, -0.0, -0.0), (-0.0, 0.0, -0.0), (1, 2, 1)])
    check("arith.maxnumf", name, name, [(np.nan, -1, -1), (-1, np.nan, -1)])


def test_float_comparisons(check):
    pairs = list(itertools.product([-0.0, 0.0, 1.0, np.nan], repeat=2))
    for order, relation in itertools.product("ou", ["eq", "ne", "lt", "le", "gt", "ge"]):
        holds = getattr(operator, relation)
        cases = [(a, b, order == "u" if np.isnan(a + b) else holds(a, b)) for a, b in pairs]
        check(f"arith.cmpf {order}{relation},", "f32", "i1", cases)


def test_casts(check):
    # Just above a tie of f32. By way of a double, it would become the tie and then round down.
    above_tie = 2**60 + 2**36 + 1
    check("arith.sitofp", "i64", "f32", [(above_tie, 2**60 + 2**37), (-(2**63), -(2.0**63)), (-3, -3)])
    check("arith.uitofp", "i64", "f64", [(2**64 - 1, 2.0**64)])
    check("arith.sitofp", "i1", "f32", [(1, -1)])
    check("arith.extsi", "i1", "i8", [(1, -1), (0, 0)])
    check("arith.extui", "i8", "i64", [(-1, 255)])
    check("arith.trunci", "i32", "i8", [(513, 1)])
    check("arith.fptosi", "f32", "i8", [(-128.9, -128), (127.9, 127), (-0.5, 0)])
    check("arith.fptoui", "f64", "i64", [(2.0**63, 2**63), (-0.5, 0)])
    check("arith.truncf", "f64", "f16", [(65520, np.inf), (1 + 2**-11 + 2**-40, 1 + 2**-10)])
