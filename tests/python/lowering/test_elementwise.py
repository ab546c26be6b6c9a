"""The corners of elementwise ops: what would trap, overflow or be undefined in plain machine arithmetic."""

import numpy as np
import pytest


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_signed_division_never_traps(check, dtype):
    lowest = np.iinfo(dtype).min
    operands = np.array([[7, -7, 7, lowest, lowest], [2, 2, 0, -1, 0]], dtype)
    check("divide", operands, np.array([3, -3, -1, lowest, -1], dtype))
    check("remainder", operands, np.array([1, -1, 7, 0, lowest], dtype))


def test_unsigned_types_divide_and_compare_as_unsigned(check):
    operands = np.uint32([[4_000_000_000, 5, 1], [3, 0, 4_000_000_000]])
    check("divide", operands, np.uint32([1_333_333_333, 2**32 - 1, 0]))
    check("maximum", operands, operands.max(0))
    check("convert", [operands[0]], operands[0].astype(np.float64))


@pytest.mark.parametrize("dtype", [np.int8, np.int32, np.int64])
def test_oversized_shifts_move_every_bit_out(check, dtype):
    width = np.iinfo(dtype).bits
    operands = np.array([[-8, -8, -8, 8], [1, width, -1, width + 1]], dtype)
    check("shift_left", operands, np.array([-16, 0, 0, 0], dtype))
    check("shift_right_arithmetic", operands, np.array([-4, -1, -1, 0], dtype))
    check("shift_right_logical", operands, np.array([2 ** (width - 1) - 4, 0, 0, 0], dtype))


@pytest.mark.parametrize("dtype", [np.int8, np.uint8, np.int32, np.uint32, np.int64, np.uint64])
def test_floats_saturate_when_converted(check, dtype):
    low, high = np.iinfo(dtype).min, np.iinfo(dtype).max
    x = np.float32([np.nan, np.inf, -np.inf, 1e30, -1e30, 2.9, -0.9, high + 1])
    check("convert", [x], np.array([0, high, low, high, low, 2, 0, high], dtype))


def test_integer_powers_wrap_and_take_negative_exponents(check):
    operands = np.int32([[3, -2, 0, 1, -1, -1, 2, 3], [4, 5, 0, -7, -7, -8, -1, 100]])
    check("power", operands, np.int32([81, -32, 1, 1, -1, 1, 0, np.uint32(pow(3, 100, 2**32)).view(np.int32)]))


def test_total_order_separates_zeros_and_places_nans(check):
    ascending = np.float32([-np.nan, -np.inf, -1, -0.0, 0.0, 1, np.inf, np.nan])
    a, b = np.meshgrid(ascending, ascending, indexing="ij")
    attributes = """comparison_direction = #stablehlo<comparison_direction LT>,
                    compare_type = #stablehlo<comparison_type TOTALORDER>"""
    check("compare", [a, b], np.triu(np.ones((8, 8), bool), 1), attributes=attributes)


def test_reduce_precision_rounds_like_half_precision(check):
    x = np.float32([1 + 2**-11, 1 + 3 * 2**-11, -65519, 65520, 2**-14, 2**-15, np.nan])
    expected = np.float32([1, 1 + 2**-9, -65504, np.inf, 2**-14, 0, np.nan])
    check("reduce_precision", [x], expected, attributes="exponent_bits = 5 : i32, mantissa_bits = 10 : i32")


@pytest.mark.parametrize(
    ("wide", "narrow"),
    [(np.float32, np.uint8), (np.int64, np.float16), (np.complex128, np.complex64)],
)
def test_bitcast_between_widths_is_little_endian(check, random, wide, narrow):
    x = (1000 * random(3, 1, dtype=np.complex128 if np.dtype(wide).kind == "c" else np.float64)).astype(wide)
    check("bitcast_convert", [x[:, 0]], x.view(narrow))
    check("bitcast_convert", [x.view(narrow)], x[:, 0])


def test_clamp_and_select_take_scalars(check, random):
    x, y = random(2, 3, 5)
    check("clamp", [np.float32(-0.5), x, np.float32(0.25)], x.clip(-0.5, 0.25))
    check("select", [False, x, y], y)
