"""Reductions, scans, pooling and its gradient, products and convolutions."""

import numpy as np
import pytest
from numpy.lib.stride_tricks import sliding_window_view


def test_reducing_nothing_gives_the_initial_value(check, reducer):
    operands = [np.zeros((3, 0), np.float32), np.float32(1)]
    regions = [reducer("multiply", "f32")]
    check("reduce", operands, np.ones(3, np.float32), attributes="dimensions = array<i64: 1>", regions=regions)


def test_half_precision_sums_accumulate_in_single(check, reducer):
    # In half precision the sum would stop growing at 2048.
    ones, total = np.ones(5000, np.float16), np.float16(5000)
    regions = [reducer("add", "f16")]
    check("reduce", [ones, np.float16(0)], total, attributes="dimensions = array<i64: 0>", regions=regions)
    numbers = "#stablehlo.dot<lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]>"
    check("dot_general", [ones, ones], total, attributes=f"dot_dimension_numbers = {numbers}")


def test_dot_general_with_scattered_dimensions(check, random):
    a, b = random(4, 2, 5, 3), random(3, 6, 4, 2)
    attributes = """dot_dimension_numbers = #stablehlo.dot<lhs_batching_dimensions = [1], rhs_batching_dimensions = [3],
        lhs_contracting_dimensions = [3, 0], rhs_contracting_dimensions = [0, 2]>"""
    check("dot_general", [a, b], np.einsum("kbil,ljkb->bij", a, b), attributes=attributes, tolerance=1e-5)


@pytest.mark.parametrize("backward", [False, True])
def test_cumulative_sum_takes_linear_time(check, reducer, backward):
    length = 300_000
    x = (np.arange(2 * length, dtype=np.int32) % 7).reshape(length, 2)
    padding = [0, length - 1] if backward else [length - 1, 0]
    attributes = f"window_dimensions = array<i64: {length}, 1>, padding = dense<[{padding}, [0, 0]]> : tensor<2x2xi64>"
    order = slice(None, None, -1 if backward else 1)
    expected = x[order].cumsum(0, np.int32)[order]
    check("reduce_window", [x, np.int32(0)], expected, attributes=attributes, regions=[reducer("add", "i32")])


def test_reduce_window_with_padding_and_both_dilations(check, random, reducer):
    x = random(3, 11)
    padded = np.full((3, 24), -np.inf, np.float32)
    padded[:, 2:23:2] = x
    attributes = """window_dimensions = array<i64: 2, 3>, window_strides = array<i64: 1, 2>,
        base_dilations = array<i64: 1, 2>, window_dilations = array<i64: 1, 3>,
        padding = dense<[[0, 0], [2, 1]]> : tensor<2x2xi64>"""
    expected = sliding_window_view(padded, (2, 7))[:, ::2, :, ::3].max((2, 3))
    regions = [reducer("maximum", "f32")]
    check("reduce_window", [x, np.float32(-np.inf)], expected, attributes=attributes, regions=regions)


@pytest.mark.parametrize(("size", "stride", "pad"), [(2, 2, 0), (2, 3, 0), (3, 2, 1), (4, 4, 2), (4, 1, 0)])
def test_select_and_scatter_picks_the_first_maximum(check, random, reducer, size, stride, pad):
    x = random(8, 8, 3).round()
    windows = sliding_window_view(np.pad(x, [(pad, pad)] * 2 + [(0, 0)], constant_values=-9), (size, size), (0, 1))
    windows = windows[::stride, ::stride]
    source = random(*windows.shape[:3])
    expected = np.zeros_like(x)
    for i, j, channel in np.ndindex(source.shape):
        row, column = divmod(windows[i, j, channel].argmax(), size)
        expected[i * stride + row - pad, j * stride + column - pad, channel] += source[i, j, channel]
    select = """%c = stablehlo.compare GE, %a0, %a1 : (tensor<f32>, tensor<f32>) -> tensor<i1>
                stablehlo.return %c : tensor<i1>"""
    attributes = f"""window_dimensions = array<i64: {size}, {size}, 1>,
        window_strides = array<i64: {stride}, {stride}, 1>,
        padding = dense<[[{pad}, {pad}], [{pad}, {pad}], [0, 0]]> : tensor<3x2xi64>"""
    regions = [(["f32"] * 2, select), reducer("add", "f32")]
    operands = [x, source, np.float32(0)]
    check("select_and_scatter", operands, expected, attributes=attributes, regions=regions, tolerance=1e-6)


@pytest.mark.parametrize(("feature_groups", "batch_groups"), [(1, 1), (2, 1), (6, 1), (1, 2)])
def test_convolution_with_groups_dilations_and_reversal(check, random, feature_groups, batch_groups):
    x, kernel = random(4, 6, 9), random(3, 6 // feature_groups, 6)
    padded = np.zeros((4, 6, 20), np.float32)
    padded[..., 3::2] = x
    windows = sliding_window_view(padded[..., :-1], 5, 2)[:, :, ::3, ::2]
    groups = feature_groups * batch_groups
    shares = zip(np.split(windows, groups, int(batch_groups == 1)), np.split(kernel[::-1], groups, 2), strict=True)
    expected = np.concatenate([np.einsum("bisw,wio->sob", *share) for share in shares], 1)
    attributes = f"""dimension_numbers = #stablehlo.conv<[b, f, 0]x[0, i, o]->[0, f, b]>,
        window_strides = array<i64: 3>, padding = dense<[[3, -1]]> : tensor<1x2xi64>, lhs_dilation = array<i64: 2>,
        rhs_dilation = array<i64: 2>, window_reversal = array<i1: true>,
        feature_group_count = {feature_groups}, batch_group_count = {batch_groups}"""
    check("convolution", [x, kernel], expected, attributes=attributes, tolerance=1e-5)


@pytest.mark.parametrize(
    ("taps", "dilation", "low", "high"), [(3, 2, 2, 1), (4, 2, 1, 2), (2, 3, 4, -2), (5, 4, -3, 0)]
)
def test_transposed_convolution(check, random, taps, dilation, low, high):
    x, kernel = random(2, 5, 6, 3), random(taps, taps, 3, 4)
    spread = np.zeros((2, 21 + 4 * dilation, 21 + 5 * dilation, 3), np.float32)
    spread[:, 10:-10:dilation, 10:-10:dilation] = x
    edges = slice(10 - low, high - 10)
    expected = np.einsum(
        "bxyiuv,uvio->bxyo", sliding_window_view(spread[:, edges, edges], (taps, taps), (1, 2)), kernel
    )
    attributes = f"""dimension_numbers = #stablehlo.conv<[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]>,
        padding = dense<{[[low, high]] * 2}> : tensor<2x2xi64>, lhs_dilation = array<i64: {dilation}, {dilation}>,
        feature_group_count = 1, batch_group_count = 1"""
    check("convolution", [x, kernel], expected, attributes=attributes, tolerance=1e-5)


@pytest.mark.parametrize("length", [1024, 1055, 5003])
def test_long_rows_keep_their_order_for_a_reducer_of_two_values(check, length):
    # The reducer keeps the last marked position: it is associative, but not commutative.
    marks = np.zeros((3, length), bool)
    marks[0, [5, 700]] = marks[1, [0, length - 1]] = True
    positions = np.tile(np.arange(length, dtype=np.int32), (3, 1))
    reducer = """%any = stablehlo.or %a0, %a2 : tensor<i1>
        %last = stablehlo.select %a2, %a3, %a1 : tensor<i1>, tensor<i32>
        stablehlo.return %any, %last : tensor<i1>, tensor<i32>"""
    operands, expected = [marks, positions, np.False_, np.int32(-1)], [marks.any(1), np.int32([700, length - 1, -1])]
    check(
        "reduce", operands, *expected, attributes="dimensions = array<i64: 1>", regions=[(["i1", "i32"] * 2, reducer)]
    )


def test_long_cumulative_sum_does_not_drift(check, reducer):
    x = np.full(200_000, 0.1, np.float32)
    attributes = "window_dimensions = array<i64: 200000>, padding = dense<[[199999, 0]]> : tensor<1x2xi64>"
    expected = x.cumsum(dtype=np.float64).astype(np.float32)
    check("reduce_window", [x, np.float32(0)], expected, attributes=attributes, regions=[reducer("add", "f32")])


@pytest.mark.parametrize("height", [7, 8, 9, 10])
@pytest.mark.parametrize("channels_first", [False, True])
def test_winograd_is_exact_for_small_integers(check, random, height, channels_first):
    x, kernel = random(2, height, 11, 33).round(), random(3, 3, 33, 35).round()
    windows = sliding_window_view(np.pad(x, [(0, 0), (1, 1), (1, 1), (0, 0)]), (3, 3), (1, 2))
    expected, layout = np.einsum("bxyiuv,uvio->bxyo", windows, kernel), "[b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f]"
    if channels_first:
        x, kernel, expected = x.transpose(0, 3, 1, 2), kernel.transpose(3, 2, 0, 1), expected.transpose(0, 3, 1, 2)
        layout = "[b, f, 0, 1]x[o, i, 0, 1]->[b, f, 0, 1]"
    attributes = f"""dimension_numbers = #stablehlo.conv<{layout}>, padding = dense<1> : tensor<2x2xi64>,
        feature_group_count = 1, batch_group_count = 1"""
    check("convolution", [x.copy(), kernel.copy()], expected, attributes=attributes)
