"""Ops that work element by element."""

import math

import numpy as np

from .program import COMPLEX, FLOATS, INTEGERS, ORDERED, Value, computed, mixture
from .values import clamp, convert, iota, limited, operand, pick, random_dtype, splat

NUMBERS = [*FLOATS, *INTEGERS]
COMPARISONS = {
    "EQ": np.equal,
    "NE": np.not_equal,
    "LT": np.less,
    "LE": np.less_equal,
    "GT": np.greater,
    "GE": np.greater_equal,
}
BINARY = {
    "add": np.add,
    "subtract": np.subtract,
    "multiply": np.multiply,
    "maximum": np.maximum,
    "minimum": np.minimum,
    "and": np.bitwise_and,
    "or": np.bitwise_or,
    "xor": np.bitwise_xor,
}
# The function, the interval that its argument is clamped to, and the largest value and slope there.
SMOOTH = {
    "tanh": (np.tanh, None, 1, 1),
    "logistic": (lambda x: 0.5 + 0.5 * np.tanh(x / 2), None, 1, 0.25),
    "sine": (np.sin, (-7, 7), 1, 1),
    "cosine": (np.cos, (-7, 7), 1, 1),
    "exponential": (np.exp, (-7, 2), 7.4, 7.4),
    "log": (np.log, (1, 7), 2, 1),
    "log_plus_one": (np.log1p, (0, 7), 2.1, 1),
    "sqrt": (np.sqrt, (1, 7), 2.7, 0.5),
    "rsqrt": (lambda x: x**-0.5, (1, 7), 1, 0.5),
}
INEXACT = 1e-300  # An error that only says that a result is no whole number.


def binary(block, name, left, right):
    if name in ("maximum", "minimum"):
        result = mixture(left.shape, [left, right])
    elif name == "multiply":
        error = left.error * (right.bound + right.error) + right.error * left.bound if left.dtype in FLOATS else 0
        bound = left.bound * right.bound if left.bound and right.bound else 0
        result = computed(left.shape, left.dtype, bound, error)
    else:
        wraps = name == "subtract" and left.dtype.startswith("u")
        bound = (left.bound + right.bound) * (1 if name in ("add", "subtract") else 2)
        result = computed(left.shape, left.dtype, math.inf if wraps else bound, left.error + right.error)
    return block.op(name, [left, right], result, BINARY[name])


def compare(block, direction, left, right):
    attribute = f"comparison_direction = #stablehlo<comparison_direction {direction}>"
    return block.op("compare", [left, right], Value(left.shape, "i1", 1), COMPARISONS[direction], attribute)


def select(block, condition, left, right):
    return block.op("select", [condition, left, right], mixture(left.shape, [left, right]), np.where)


def smooth(block, name, value):
    function, interval, bound, slope = SMOOTH[name]
    value = clamp(block, value, *interval) if interval else value
    result = computed(value.shape, value.dtype, bound, slope * value.error + INEXACT, roundings=4)
    return block.op(name, [value], result, function)


def random_arithmetic(block):
    left = pick(block, dtypes=NUMBERS)
    right = operand(block, left.shape, left.dtype)
    if left.dtype in FLOATS:
        most = 15 if left.dtype in ("f16", "bf16") else 2000
        left, right = limited(block, left, most), limited(block, right, most)
    name = block.random.choice(["add", "add", "subtract", "multiply", "multiply", "maximum", "minimum"])
    binary(block, name, *block.random.sample([left, right], 2))


def random_complex_arithmetic(block):
    left = limited(block, convert(block, pick(block, exact=True), COMPLEX), 1000)
    right = limited(block, operand(block, left.shape, COMPLEX, exact=True), 1000)
    name = block.random.choice(["add", "subtract", "multiply"])
    bound = 2 * left.bound * right.bound if name == "multiply" else left.bound + right.bound
    block.op(name, [left, right], computed(left.shape, COMPLEX, bound), BINARY[name])


def random_bitwise(block):
    left = pick(block, dtypes=[*INTEGERS, "i1"])
    if block.random.random() < 0.2:
        block.op("not", [left], computed(left.shape, left.dtype, math.inf), np.invert)
    else:
        binary(block, block.random.choice(["and", "or", "xor"]), left, operand(block, left.shape, left.dtype))


def random_shift(block):
    value = pick(block, dtypes=INTEGERS)
    bits = 8 * INTEGERS[value.dtype].itemsize
    name, view, function = block.random.choice(
        [
            ("shift_left", f"uint{bits}", np.left_shift),
            ("shift_right_logical", f"uint{bits}", np.right_shift),
            ("shift_right_arithmetic", f"int{bits}", np.right_shift),
        ]
    )

    def shift(array, amounts):
        amounts = np.minimum(amounts.astype(f"uint{bits}"), bits).astype(view)
        return function(array.astype(view), amounts)

    block.op(name, [value, operand(block, value.shape, value.dtype)], Value(value.shape, value.dtype), shift)


def random_division(block):
    value = pick(block, dtypes=NUMBERS)
    if block.random.random() < 0.5:
        divisor = splat(block, value.shape, value.dtype, block.random.choice([1, 2, 3, 4, 7, 10]))
    else:
        divisor = clamp(block, operand(block, value.shape, value.dtype, exact=True), 1, 7)
    if value.dtype in FLOATS:
        result = computed(value.shape, value.dtype, value.bound, value.error + INEXACT, roundings=2)
        block.op("divide", [value, divisor], result, np.divide)
    else:
        block.op("divide", [value, divisor], value, lambda a, b: (a - np.fmod(a, b)) // b)


def random_unary(block):
    value = pick(block, dtypes=[dtype for dtype in NUMBERS if not dtype.startswith("u")])
    choices = [("negate", np.negative), ("abs", np.abs)]
    if not value.error:
        choices += [("sign", np.sign)] + [("floor", np.floor)] * (value.dtype in FLOATS)
    name, function = block.random.choice(choices)
    block.op(name, [value], value, function)


def random_smooth(block):
    smooth(block, block.random.choice(list(SMOOTH)), pick(block, dtypes=FLOATS))


def random_selection(block):
    left = pick(block, dtypes=ORDERED, exact=True)
    direction = block.random.choice(list(COMPARISONS))
    condition = compare(block, direction, left, operand(block, left.shape, left.dtype, exact=True))
    if block.random.random() < 0.15:
        condition = operand(block, (), "i1")
    dtype = block.random.choice([left.dtype, random_dtype(block)])
    select(block, condition, operand(block, left.shape, dtype), operand(block, left.shape, dtype))


def random_mask(block):
    """Keeps the elements on one side of a diagonal or of a position."""
    value = pick(block, least_rank=1)
    rows, columns = (iota(block, value.shape, "i32", block.random.randrange(value.rank)) for _ in range(2))
    shift = splat(block, value.shape, "i32", block.random.choice([0, 1, -2, 17, max(value.shape) // 2]))
    border = block.random.choice([shift, columns, binary(block, "add", columns, shift)])
    condition = compare(block, block.random.choice(list(COMPARISONS)), rows, border)
    select(block, condition, value, operand(block, value.shape, value.dtype))


def random_conversion(block):
    convert(block, pick(block), random_dtype(block))


GENERATORS = {
    random_arithmetic: 18,
    random_complex_arithmetic: 0.5,
    random_bitwise: 2,
    random_shift: 1,
    random_division: 2,
    random_unary: 3,
    random_smooth: 3,
    random_selection: 5,
    random_mask: 2,
    random_conversion: 3,
}
