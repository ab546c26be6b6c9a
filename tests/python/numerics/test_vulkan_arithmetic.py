"""Each scalar op and math function on Vulkan, against NumPy."""

import fractions
import operator
import re

import numpy as np
import pytest
import test_math_functions as functions
import test_narrow_types as narrow
from scalar_programs import all_pairs, documented_bound, edge_values, random_bits, with_neighbours

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FLOATS = {"f32": np.float32, "f64": np.float64}
INTEGERS = {"i32": np.int32, "i64": np.int64}


@pytest.fixture(scope="module")
def run(run_with):
    return lambda mlir, *arrays: run_with(["--device=vulkan"], mlir, *arrays)


def one_kernel(count, inputs, outputs):
    """As `elementwise`, but with one loop for all outputs, since lavapipe is slow to compile each kernel."""

    def listed(pattern, items):
        return ", ".join(pattern.format(item, i=i, name="abc"[i % 3], count=count) for i, item in enumerate(items))

    types, tensor = [element for element, _ in outputs], "tensor<{count}x{}>"
    empties = "\n".join(f"%e{i} = tensor.empty() : tensor<{count}x{element}>" for i, element in enumerate(types))
    body = "\n".join(re.sub(r"%(?![abc]\b)(\w+)", rf"%\1_{i}", lines) for i, (_, lines) in enumerate(outputs))
    return f"""func.func @main({listed("%in{i}: " + tensor, inputs)}) -> ({listed(tensor, types)}) {{
      {empties}
      {listed("%out{i}", types)} = linalg.generic
          {{indexing_maps = [{listed("affine_map<(i) -> (i)>", inputs + types)}], iterator_types = ["parallel"]}}
          ins({listed("%in{i}", inputs)} : {listed(tensor, inputs)})
          outs({listed("%e{i}", types)} : {listed(tensor, types)}) {{
      ^bb0({listed("%{name}: {}", inputs)}, {listed("%old{i}: {}", types)}):
        {body}
        linalg.yield {listed("%r_{i}", types)} : {listed("{}", types)}
      }} -> ({listed(tensor, types)})
      return {listed("%out{i}", types)} : {listed(tensor, types)}
    }}"""


def check(run, element, arrays, cases):
    """`cases` maps lines that define %r, with T for the element, to what it must be."""
    names = {np.dtype(dtype): name for name, dtype in {**FLOATS, **INTEGERS, "i1": bool}.items()}
    outputs = [(names[exact.dtype], lines.replace("T", element)) for lines, exact in cases.items()]
    results = run(one_kernel(arrays[0].size, [element] * len(arrays), outputs), *arrays)
    for (lines, exact), actual in zip(cases.items(), results, strict=True):
        narrow.assert_same(actual, exact, lines)


def float_pairs(dtype):
    rng = np.random.default_rng(0)
    halves = np.array([1.5, 3.5, 2**22 + 0.5, 2**23 + 1, 2**31, 2**51 + 0.5, 2**52 + 1, 2**63], dtype)
    edges = all_pairs(with_neighbours(np.concatenate([edge_values(dtype), halves, -halves])))
    return [
        np.concatenate([side, random_bits(rng, dtype, 2000), rng.normal(0, 9, 2000).astype(dtype)]) for side in edges
    ]


def extreme(a, b, is_greater):
    tie = np.where(np.signbit(a) == is_greater, b, a)
    return np.where(a == b, tie, np.maximum(a, b) if is_greater else np.minimum(a, b))


@pytest.mark.parametrize("element", FLOATS)
def test_float_ops(run, element):
    a, b = float_pairs(FLOATS[element])
    cases = {
        "%r = arith.addf %a, %b : T": a + b,
        "%r = arith.subf %a, %b : T": a - b,
        "%r = arith.mulf %a, %b : T": a * b,
        "%r = arith.divf %a, %b : T": a / b,
        "%r = arith.negf %a : T": -a,
        "%r = arith.maximumf %a, %b : T": extreme(a, b, True),
        "%r = arith.minimumf %a, %b : T": extreme(a, b, False),
        "%m = arith.maxnumf %a, %b : T\n%r = math.absf %m : T": np.abs(np.where(a != a, b, np.where(b > a, b, a))),
        "%m = arith.minnumf %a, %b : T\n%r = math.absf %m : T": np.abs(np.where(a != a, b, np.where(b < a, b, a))),
        "%r = math.copysign %a, %b : T": np.copysign(a, b),
        "%r = math.sqrt %a : T": np.sqrt(a),
        "%r = math.floor %a : T": np.floor(a),
        "%r = math.ceil %a : T": np.ceil(a),
        "%r = math.trunc %a : T": np.trunc(a),
        "%r = math.roundeven %a : T": np.rint(a),
        # Drivers like to simplify these.
        "%s = arith.addf %a, %b : T\n%r = arith.subf %s, %b : T": (a + b) - b,
        "%r = arith.subf %a, %a : T": a - a,
    }
    for number in (0.0, -0.0, 1.0, 3.0):
        k, constant = np.full_like(a, number), f"%k = arith.constant {number} : T\n%r = arith."
        cases[constant + "maximumf %a, %k : T"] = extreme(a, k, True)
        cases[constant + "minimumf %k, %a : T"] = extreme(a, k, False)
        cases |= {
            constant + f"{name} %a, %k : T": exact
            for name, exact in [("addf", a + k), ("mulf", a * k), ("divf", a / k)]
        }
        cases |= {constant + "subf %k, %a : T": k - a, constant + "divf %k, %a : T": k / a}
    is_unordered = np.isnan(a) | np.isnan(b)
    for name in ("eq", "ne", "lt", "le", "gt", "ge"):
        cases[f"%r = arith.cmpf o{name}, %a, %b : T"] = getattr(operator, name)(a, b) & ~is_unordered
        cases[f"%r = arith.cmpf u{name}, %a, %b : T"] = getattr(operator, name)(a, b) | is_unordered
    cases |= {"%r = arith.cmpf uno, %a, %b : T": is_unordered, "%r = arith.cmpf ord, %a, %b : T": ~is_unordered}
    if element == "f32":
        cases["%r = arith.extf %a : f32 to f64"] = a.astype(np.float64)
    else:
        cases["%r = arith.truncf %a : f64 to f32"] = a.astype(np.float32)
    check(run, element, [a, b], cases)


@pytest.mark.parametrize("element", FLOATS)
def test_floats_become_integers(run, element):
    rng = np.random.default_rng(0)
    fraction = np.concatenate([rng.uniform(0, 1, 300) ** 20, [0, 0.5, 1 - 2**-24]]).astype(FLOATS[element])
    cases = {}
    for name, dtype in INTEGERS.items():
        bits = np.iinfo(dtype).bits
        for op, scale, exact in [("fptosi", -(2.0 ** (bits - 1)), dtype), ("fptoui", 2.0**bits, f"u{bits // 8}")]:
            lines = f"%k = arith.constant {scale:.1f} : T\n%x = arith.mulf %a, %k : T\n%r = arith.{op} %x : T to {name}"
            cases[lines] = (fraction * scale).astype(exact).view(dtype)
    check(run, element, [fraction], cases)


def nearest(dtype, exact):
    """Rounds a fraction once, by way of the two floats around it."""
    guess = dtype(exact)
    candidates = sorted(with_neighbours(np.array([guess])), key=lambda x: x.view(f"u{x.itemsize}") & 1)
    return min(candidates, key=lambda x: abs(fractions.Fraction(float(x)) - exact))


@pytest.mark.parametrize("element", FLOATS)
def test_fma_rounds_once(run, element):
    dtype, rng = FLOATS[element], np.random.default_rng(0)
    eps = np.finfo(dtype).eps
    x, y = rng.normal(0, 1, (2, 900)).astype(dtype)
    z = np.concatenate([-(x * y)[:300], rng.normal(0, 1, 600) * 2.0 ** rng.integers(-60, 60, 600)]).astype(dtype)
    # These products are a hair less than half a step of the sum, and round to just that half.
    steps = np.arange(1, 41, dtype=dtype) * eps
    x, y, z = np.append(x, 1 + steps), np.append(y, (1 - steps) * eps / 2), np.append(z, 1 + steps)
    rational = [[fractions.Fraction(float(number)) for number in side] for side in (x, y, z)]
    exact = np.array([nearest(dtype, a * b + c) for a, b, c in zip(*rational, strict=True)])
    a, b, c = (side.ravel() for side in np.meshgrid(*[np.array([0, -0.0, 1, -1, np.inf, -np.inf, np.nan], dtype)] * 3))
    arrays = [np.append(x, a), np.append(y, b), np.append(z, c)]
    check(run, element, arrays, {"%r = math.fma %a, %b, %c : T": np.append(exact, a * b + c)})


@pytest.mark.parametrize("element", INTEGERS)
def test_integer_ops(run, element):
    dtype = INTEGERS[element]
    info = np.iinfo(dtype)
    edges = [0, 1, 2, 3, 7, 2**16, 2**24 + 1, info.max >> 31, info.max >> 1, info.max]
    samples = np.concatenate([np.array(edges, dtype), random_bits(np.random.default_rng(0), dtype, 20)])
    a, b = all_pairs(np.concatenate([samples, ~samples]))
    # Python's integers are the oracle. The divisor is never 0 or -1.
    m, n, d = a.astype(object), b.astype(object), ((b | 2) & ~1).astype(object)
    um, un, ud, places = m % 2**info.bits, n % 2**info.bits, d % 2**info.bits, n % info.bits
    quotient = abs(m) // abs(d) * np.sign(m) * np.sign(d)
    exact = {
        "%r = arith.addi %a, %b": m + n,
        "%r = arith.subi %a, %b": m - n,
        "%r = arith.muli %a, %b": m * n,
        "%r = arith.divsi %a, %d": quotient,
        "%r = arith.remsi %a, %d": m - quotient * d,
        "%r = arith.divui %a, %d": um // ud,
        "%r = arith.remui %a, %d": um % ud,
        "%r = arith.floordivsi %a, %d": m // d,
        "%r = arith.ceildivsi %a, %d": -(-m // d),
        "%r = arith.ceildivui %a, %d": -(-um // ud),
        "%r = arith.shli %a, %places": m << places,
        "%r = arith.shrsi %a, %places": m >> places,
        "%r = arith.shrui %a, %places": um >> places,
        "%r = arith.xori %a, %b": m ^ n,
        "%r = arith.maxsi %a, %b": np.maximum(m, n),
        "%r = arith.minsi %a, %b": np.minimum(m, n),
        "%r = arith.maxui %a, %b": np.maximum(um, un),
        "%r = arith.minui %a, %b": np.minimum(um, un),
        "%low, %r = arith.mulsi_extended %a, %b": m * n >> info.bits,
        "%low, %r = arith.mului_extended %a, %b": um * un >> info.bits,
        "%r = math.absi %a": abs(m),
        "%r = math.ctlz %a": [info.bits - x.bit_length() for x in um],
        "%r = math.ctpop %a": [x.bit_count() for x in um],
    }
    prefix = f"""%two = arith.constant 2 : T
        %even = arith.constant -2 : T
        %top = arith.constant {info.bits - 1} : T
        %set = arith.ori %b, %two : T
        %d = arith.andi %set, %even : T
        %places = arith.andi %b, %top : T\n"""
    unsigned = a.view(f"u{a.itemsize}")
    cases = {
        f"{prefix}{line} : T": np.array([x % 2**info.bits for x in values], unsigned.dtype).view(dtype)
        for line, values in exact.items()
    }
    cases["%sum, %r = arith.addui_extended %a, %b : T, i1"] = um + un >= 2**info.bits
    cases |= {"%r = arith.cmpi eq, %a, %b : T": a == b, "%r = arith.cmpi ne, %a, %b : T": a != b}
    for name in ("lt", "le", "gt", "ge"):
        cases[f"%r = arith.cmpi s{name}, %a, %b : T"] = getattr(operator, name)(m, n)
        cases[f"%r = arith.cmpi u{name}, %a, %b : T"] = getattr(operator, name)(um, un)
    for name, real in FLOATS.items():
        cases[f"%r = arith.sitofp %a : T to {name}"] = a.astype(real)
        cases[f"%r = arith.uitofp %a : T to {name}"] = unsigned.astype(real)
    check(run, element, [a, b], cases)


@pytest.mark.parametrize("element", FLOATS)
def test_math_functions_keep_the_bounds_of_the_cpu(run, element):
    dtype, wider = functions.TYPES[element]
    x, y = functions.binary_samples(dtype, 300)
    z = np.resize(functions.unary_samples(dtype, 300), x.size)
    cases = {f"math.{name} %c": (function, z) for name, function in functions.UNARY.items()}
    cases |= {f"{op} %a, %b": (function, x, y) for op, function in functions.BINARY.items()}
    results = run(one_kernel(x.size, [element] * 3, [(element, f"%r = {line} : {element}") for line in cases]), x, y, z)
    for (line, (function, *arguments)), actual in zip(cases.items(), results, strict=True):
        exact = function(*(argument.astype(wider) for argument in arguments)).astype(wider)
        functions.assert_within(documented_bound(line.split()[0], element == "f64"), line, actual, exact, *arguments)


@pytest.mark.parametrize("name", ["f16", "bf16"])
def test_narrow_floats_widen_and_round(run, name):
    narrow.test_every_value_widens_exactly_and_every_tie_rounds_to_even(run, name)


def test_part_bytes_are_stored_as_on_the_cpu(run):
    narrow.test_part_bytes_are_read_whatever_the_upper_bits_and_written_without_them(run)
