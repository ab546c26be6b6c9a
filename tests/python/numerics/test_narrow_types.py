"""Arithmetic and conversions on narrow floats and integers, against ml_dtypes and NumPy.

Narrow values travel as integers of whole bytes, and get their type inside the program.
"""

import operator

import ml_dtypes
import numpy as np
import pytest
from scalar_programs import all_pairs, edge_values, elementwise, random_bits, with_neighbours

pytestmark = pytest.mark.filterwarnings("ignore::RuntimeWarning")
FORMATS = {
    "f16": np.float16,
    "bf16": ml_dtypes.bfloat16,
    "f8E5M2": ml_dtypes.float8_e5m2,
    "f8E4M3": ml_dtypes.float8_e4m3,
    "f8E3M4": ml_dtypes.float8_e3m4,
    "f8E4M3FN": ml_dtypes.float8_e4m3fn,
    "f8E5M2FNUZ": ml_dtypes.float8_e5m2fnuz,
    "f8E4M3FNUZ": ml_dtypes.float8_e4m3fnuz,
    "f8E4M3B11FNUZ": ml_dtypes.float8_e4m3b11fnuz,
    "f8E8M0FNU": ml_dtypes.float8_e8m0fnu,
    "f6E2M3FN": ml_dtypes.float6_e2m3fn,
    "f6E3M2FN": ml_dtypes.float6_e3m2fn,
    "f4E2M1FN": ml_dtypes.float4_e2m1fn,
}


class Format:
    def __init__(self, name):
        self.name, self.dtype = name, FORMATS[name]
        self.width = ml_dtypes.finfo(self.dtype).bits
        self.codes = np.arange(1 << self.width, dtype=np.int32)

    def values(self, codes):
        return codes.astype(f"u{np.dtype(self.dtype).itemsize}").view(self.dtype).astype(np.float32)

    def read(self, name):
        """Lines that turn the code %a into the float %a_float."""
        return f"""%{name}_bits = arith.trunci %{name} : i32 to i{self.width}
            %{name}_float = arith.bitcast %{name}_bits : i{self.width} to {self.name}\n"""

    def output(self, lines):
        """An output that is the code of the float %y."""
        return "i32", (
            f"""{lines}
            %bits = arith.bitcast %y : {self.name} to i{self.width}
            %r = arith.extui %bits : i{self.width} to i32"""
        )

    def midpoints(self):
        values = np.unique(self.values(self.codes).astype(np.float64))
        values = values[np.isfinite(values)]
        return values[:-1], (values[:-1] + values[1:]) / 2, values[1:]


def assert_same(actual, expected, message=""):
    expected = expected.astype(actual.dtype)
    np.testing.assert_array_equal(actual, expected, message)
    np.testing.assert_array_equal(np.signbit(actual)[actual == 0], np.signbit(expected)[actual == 0], message)


@pytest.mark.parametrize("name", FORMATS)
def test_every_value_widens_exactly_and_every_tie_rounds_to_even(run, name):
    form = Format(name)
    lower, middle, _ = form.midpoints()
    beyond = 2 * middle[-1] - lower[-1] + (middle[-1] - lower[-1]) * np.array([1, 2, 3])
    x = with_neighbours(np.concatenate([lower, middle, beyond, -beyond, edge_values(np.float32)]).astype(np.float32))
    payloads = np.array([0x7F800001, 0x7FFFFFFF, 0xFFFFFFFF], np.uint32).view(np.float32)
    x = np.concatenate([x, payloads, random_bits(np.random.default_rng(0), np.float32, 1000)])
    if name == "f8E8M0FNU":  # ml_dtypes rounds subnormal inputs up.
        x = x[~(np.abs(x) < 1.5 * 2.0**-127) | ~(np.abs(x) > 2.0**-127)]
    codes = np.resize(form.codes, x.size)
    outputs = [
        ("f32", form.read("a") + f"%r = arith.extf %a_float : {name} to f32"),
        form.output(f"%y = arith.truncf %b : f32 to {name}"),
    ]
    widened, rounded = run(elementwise(x.size, ["i32", "f32"], outputs), codes, x)
    assert_same(widened, form.values(codes))
    assert_same(form.values(rounded), x.astype(form.dtype))


@pytest.mark.parametrize("name", ["f16", "bf16", "f8E4M3FN", "f4E2M1FN"])
def test_f64_is_rounded_once(run, name):
    form = Format(name)
    lower, middle, upper = form.midpoints()
    x = np.concatenate([middle - np.abs(middle) * 1e-12, middle + np.abs(middle) * 1e-12])
    [rounded] = run(elementwise(x.size, ["f64"], [form.output(f"%y = arith.truncf %a : f64 to {name}")]), x)
    np.testing.assert_array_equal(form.values(rounded), np.concatenate([lower, upper]))


@pytest.mark.parametrize("dtype", [np.int32, np.uint32, np.int64, np.uint64])
def test_integers_are_rounded_once(run, dtype):
    form, info = Format("bf16"), np.iinfo(dtype)
    cases = [
        (int(middle) + step, nearest)
        for lower, middle, upper in zip(*form.midpoints(), strict=True)
        if info.min < middle < info.max and abs(middle) > 512
        for step, nearest in ((-1, lower), (1, upper))
    ]
    x = np.array([number for number, _ in cases], dtype).view(f"i{info.bits // 8}")
    output = form.output(f"%y = arith.{'sitofp' if info.min else 'uitofp'} %a : i{info.bits} to bf16")
    [rounded] = run(elementwise(x.size, [f"i{info.bits}"], [output]), x)
    assert form.values(rounded).tolist() == [nearest for _, nearest in cases]


@pytest.mark.parametrize("name", ["f16", "bf16", "f8E5M2", "f8E4M3FNUZ", "f6E2M3FN"])
def test_each_float_op_is_rounded(run, name):
    form = Format(name)
    a, b = (
        all_pairs(form.codes)[:2] if form.width <= 8 else (form.codes, np.random.default_rng(0).permutation(form.codes))
    )
    x, y = form.values(a), form.values(b)

    def rounded(values):
        return values.astype(form.dtype).astype(np.float32)

    expected = {
        "%y = arith.addf %a_float, %b_float : T": x + y,
        "%y = arith.mulf %a_float, %b_float : T": x * y,
        "%y = math.floor %a_float : T": np.floor(x),
        "%y = arith.negf %a_float : T": -x,
        "%p = arith.mulf %a_float, %b_float : T\n%y = arith.subf %p, %a_float : T": rounded(x * y) - x,
        "%c = arith.constant 3.0 : T\n%y = arith.divf %a_float, %c : T": x / np.float32(3),
        "%c = arith.cmpf olt, %a_float, %b_float : T\n%y = arith.select %c, %a_float, %b_float : T": np.where(
            x < y, x, y
        ),
    }
    outputs = [form.output(form.read("a") + form.read("b") + lines.replace("T", name)) for lines in expected]
    results = run(elementwise(a.size, ["i32"] * 2, outputs), a, b)
    for (lines, exact), actual in zip(expected.items(), results, strict=True):
        assert_same(form.values(actual), rounded(exact), lines)


def integer_cases(width, a, b):
    """Lines that define %y from %m and %n, each with what that must be, modulo 2^width."""
    signed_a, signed_b = (np.where(side >> (width - 1), side - (1 << width), side) for side in (a, b))
    divisor, signed_divisor, places = b | 1, signed_b | 1, b & (width - 1)
    cases = {
        f"%y = arith.{name} %m, %n : T": function(left, right)
        for name, function, left, right in [
            ("addi", operator.add, a, b),
            ("muli", operator.mul, a, b),
            ("xori", operator.xor, a, b),
            ("maxsi", np.maximum, signed_a, signed_b),
            ("maxui", np.maximum, a, b),
        ]
    }
    prefix = f"""%one = arith.constant 1 : T
        %top = arith.constant {width - 1} : T
        %divisor = arith.ori %n, %one : T
        %places = arith.andi %n, %top : T\n"""
    difference = (a - b) % (1 << width)
    cases |= {
        prefix + "%y = arith.divui %m, %divisor : T": a // divisor,
        prefix + "%y = arith.remsi %m, %divisor : T": np.fmod(signed_a, signed_divisor),
        prefix + "%y = arith.shli %m, %places : T": a << places,
        prefix + "%y = arith.shrsi %m, %places : T": signed_a >> places,
        prefix + "%d = arith.subi %m, %n : T\n%y = arith.shrui %d, %places : T": difference >> places,
        "%y = math.absi %m : T": np.abs(signed_a),
        "%y = math.ctpop %m : T": np.bitwise_count(a),
        "%y = math.ctlz %m : T": width - np.frexp(a)[1],
        "%low, %y = arith.mulsi_extended %m, %n : T": signed_a * signed_b >> width,
        "%c = arith.cmpi slt, %m, %n : T\n%y = arith.select %c, %m, %n : T": np.minimum(signed_a, signed_b),
        "%x = arith.sitofp %m : T to f32\n%y = arith.fptosi %x : f32 to T": signed_a,
    }
    return cases


@pytest.mark.parametrize("width", [1, 2, 4, 8, 16])
def test_integer_ops_wrap_around(run, width):
    samples = np.concatenate([np.arange(-4, 4), np.arange(-4, 4) + (1 << width - 1), np.arange(90) * 40503])
    a, b = all_pairs(np.unique(samples % (1 << width)))
    cases = integer_cases(width, a, b)
    around = "%m = arith.trunci %a : i32 to T\n%n = arith.trunci %b : i32 to T\n{}\n%r = arith.extui %y : T to i32"
    outputs = [("i32", around.format(lines).replace("T", f"i{width}")) for lines in cases]
    # The bits above the width must not matter.
    inputs = [(side | 0x55555555 >> width << width).astype(np.int32) for side in (a, b)]
    results = run(elementwise(a.size, ["i32"] * 2, outputs), *inputs)
    for (lines, exact), actual in zip(cases.items(), results, strict=True):
        np.testing.assert_array_equal(actual, exact.astype(np.int64) % (1 << width), lines)


def test_part_bytes_are_read_whatever_the_upper_bits_and_written_without_them(run):
    stored = np.arange(256, dtype=np.uint8)
    outputs = [
        ("i32", "%r = arith.extsi %a : i4 to i32"),
        ("i32", "%r = arith.extui %a : i4 to i32"),
        ("f32", "%r = arith.extf %b : f4E2M1FN to f32"),
        ("i4", "%r = arith.muli %a, %a : i4"),
    ]
    program = elementwise(stored.size, ["i4", "f4E2M1FN"], outputs)
    signed, unsigned, floats, squares = run(program, stored.view("V1"), stored.view("V1"))
    np.testing.assert_array_equal(signed, (stored << 4).view(np.int8) >> 4)
    np.testing.assert_array_equal(unsigned, stored & 15)
    assert_same(floats, Format("f4E2M1FN").values(stored & 15))
    np.testing.assert_array_equal(squares.view(np.uint8), stored * stored & 15)


@pytest.mark.parametrize(("element", "dtype"), [("i8", np.int8), ("ui8", np.uint8), ("ui16", np.uint16)])
@pytest.mark.parametrize("name", ["add", "multiply", "maximum", "minimum"])
def test_narrow_reductions_wrap_and_keep_their_sign(run, element, dtype, name):
    program = f"""func.func @main(%x: tensor<5x70x{element}>, %start: tensor<{element}>) -> tensor<5x{element}> {{
      %r = stablehlo.reduce(%x init: %start) applies stablehlo.{name} across dimensions = [1]
          : (tensor<5x70x{element}>, tensor<{element}>) -> tensor<5x{element}>
      return %r : tensor<5x{element}>
    }}"""
    x = random_bits(np.random.default_rng(0), dtype, 350).reshape(5, 70) | 1
    start = {"add": 0, "multiply": 1, "maximum": np.iinfo(dtype).min, "minimum": np.iinfo(dtype).max}[name]
    np.testing.assert_array_equal(run(program, x, dtype(start)), [getattr(np, name).reduce(x, axis=1, dtype=dtype)])
