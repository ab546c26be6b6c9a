"""Each schedule of docs/schedules.md, on sizes that leave remainders at every level.

Inputs are small integers, so that every sum is exact in any order.
"""

import numpy as np
import pytest
from array_types import type_of
from numpy.lib.stride_tricks import sliding_window_view


@pytest.fixture
def integers():
    generator = np.random.default_rng(0)
    return lambda *shape, dtype=np.float32: generator.integers(-3, 4, shape).astype(dtype)


def function(arrays, result, body):
    """In `body`, {0}, {1}, ... are the types of the arguments %x0, %x1, ..., and {r} is that of the result, %r."""
    types = [type_of(array) for array in arrays]
    arguments = ", ".join(f"%x{i}: {kind}" for i, kind in enumerate(types))
    body = body.format(*types, r=type_of(result))
    return f"func.func @main({arguments}) -> {type_of(result)} {{\n{body}\nreturn %r : {type_of(result)}\n}}"


@pytest.mark.parametrize("transposed", [False, True])
@pytest.mark.parametrize(
    ("rows", "depth", "columns"),
    [
        pytest.param(1, 1031, 523, id="streamed"),
        pytest.param(5, 1031, 523, id="streamed-rows"),
        pytest.param(67, 301, 523, id="panels"),
        pytest.param(29, 9001, 131, id="blocks"),
        pytest.param(2003, 17, 35, id="tall"),
        pytest.param(3, 40000, 5, id="split"),
    ],
)
def test_product_with_an_epilogue(run, integers, rows, depth, columns, transposed):
    x, weights, bias = integers(rows, depth), integers(depth, columns), integers(columns)
    expected = np.abs(x @ weights + bias)
    arrays = [x, np.ascontiguousarray(weights.T) if transposed else weights, bias]
    body = f"""
        %p = stablehlo.dot_general %x0, %x1, contracting_dims = [1] x [{int(transposed)}] : ({{0}}, {{1}}) -> {{r}}
        %b = stablehlo.broadcast_in_dim %x2, dims = [1] : ({{2}}) -> {{r}}
        %s = stablehlo.add %p, %b : {{r}}
        %r = stablehlo.abs %s : {{r}}"""
    np.testing.assert_array_equal(run(function(arrays, expected, body), *arrays)[0], expected)


@pytest.mark.parametrize("padding", [[[1, 1], [1, 1]], [[0, 1], [0, 1]], [[2, 1], [3, 0]]])
def test_convolution_of_a_result_that_is_written_into_its_padding(run, integers, padding):
    arrays = x, mixer, kernel = integers(2, 21, 23, 5), integers(5, 19), integers(3, 3, 19, 7)
    mixed = x @ mixer
    windows = sliding_window_view(np.pad(np.abs(mixed), [[0, 0], *padding, [0, 0]]), (3, 3), (1, 2))
    expected = np.einsum("nhwcij,ijco->nhwo", windows, kernel)
    body = f"""
        %m = stablehlo.dot_general %x0, %x1, contracting_dims = [3] x [0] : ({{0}}, {{1}}) -> {type_of(mixed)}
        %a = stablehlo.abs %m : {type_of(mixed)}
        %r = stablehlo.convolution(%a, %x2) dim_numbers = [b, 0, 1, f]x[0, 1, i, o]->[b, 0, 1, f],
            window = {{{{pad = {padding}}}}} {{{{batch_group_count = 1, feature_group_count = 1}}}}
            : ({type_of(mixed)}, {{2}}) -> {{r}}"""
    np.testing.assert_array_equal(run(function(arrays, expected, body), *arrays)[0], expected)


@pytest.mark.parametrize("dtype", [np.int8, np.float16, np.float32, np.float64, np.complex64])
@pytest.mark.parametrize("shape", [(1003, 3), (2, 1003), (131, 77)])
def test_transposes(check, integers, shape, dtype):
    x = integers(*shape, dtype=dtype)
    check("transpose", [x], x.T, attributes="permutation = array<i64: 1, 0>")


@pytest.mark.parametrize("dtype", [np.int16, np.float32, np.float64])
@pytest.mark.parametrize("stride", [2, 3, 8, 9])
def test_strided_and_reversed_reads(run, integers, stride, dtype):
    x = integers(1001, dtype=dtype)
    expected = x[::stride] - x[::stride][::-1]
    body = f"""
        %s = stablehlo.slice %x0 [0:1001:{stride}] : ({{0}}) -> {{r}}
        %b = stablehlo.reverse %s, dims = [0] : {{r}}
        %r = stablehlo.subtract %s, %b : {{r}}"""
    np.testing.assert_array_equal(run(function([x], expected, body), x)[0], expected)


def test_borders_that_fall_inside_tiles(check, integers):
    pieces = [integers(size) for size in (70001, 1, 15, 33333, 16, 17, 99999)]
    check("concatenate", pieces, np.concatenate(pieces), attributes="dimension = 0")


ATTENTION = """
    %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
    %zero = stablehlo.constant dense<0.0> : tensor<f32>
    %fill = stablehlo.constant dense<FILL> : SCORES
    %query = stablehlo.iota dim = 1 : POSITIONS
    %key = stablehlo.iota dim = 2 : POSITIONS
    %seen = stablehlo.compare DIRECTION, %query, %key : (POSITIONS, POSITIONS) -> MASK
    %raw = stablehlo.dot_general %x0, %x1, batching_dims = [1] x [1], contracting_dims = [2] x [2]
        : ({0}, {1}) -> SCORES
    %scores = stablehlo.select %seen, %raw, %fill : MASK, SCORES
    %top = stablehlo.reduce(%scores init: %lowest) applies stablehlo.maximum across dimensions = [2]
        : (SCORES, tensor<f32>) -> ROWS
    %tops = stablehlo.broadcast_in_dim %top, dims = [0, 1] : (ROWS) -> SCORES
    %shifted = stablehlo.subtract %scores, %tops : SCORES
    %powers = stablehlo.exponential %shifted : SCORES
    %sum = stablehlo.reduce(%powers init: %zero) applies stablehlo.add across dimensions = [2]
        : (SCORES, tensor<f32>) -> ROWS
    %sums = stablehlo.broadcast_in_dim %sum, dims = [0, 1] : (ROWS) -> SCORES
    %weights = stablehlo.divide %powers, %sums : SCORES
    %r = stablehlo.dot_general %x2, %weights, batching_dims = [1] x [0], contracting_dims = [0] x [2]
        : ({2}, SCORES) -> {r}"""


@pytest.mark.parametrize(
    ("queries", "keys", "direction", "fill"),
    [(777, 777, "GE", -1e9), (530, 300, "GE", -1e9), (530, 700, "LE", -1e9), (530, 530, "GE", -3.0)],
)
def test_masked_attention(run, random, queries, keys, direction, fill):
    arrays = q, k, v = random(queries, 2, 5), random(keys, 2, 5), random(keys, 2, 7)
    seen = {"GE": np.greater_equal, "LE": np.less_equal}[direction](np.arange(queries)[:, None], np.arange(keys))
    scores = np.where(seen, np.einsum("qhd,khd->hqk", q, k), np.float32(fill))
    powers = np.exp(scores - scores.max(-1, keepdims=True), dtype=np.float64)
    expected = np.einsum("khd,hqk->hdq", v, powers / powers.sum(-1, keepdims=True)).astype(np.float32)
    words = {"SCORES": scores, "POSITIONS": scores.astype(np.int32), "MASK": scores > 0, "ROWS": scores[..., 0]}
    body = ATTENTION.replace("FILL", f"{fill:e}").replace("DIRECTION", direction)
    for word, array in words.items():
        body = body.replace(word, type_of(array))
    rounding = keys * np.finfo(np.float32).eps  # The bound for a sum in any order.
    np.testing.assert_allclose(run(function(arrays, expected, body), *arrays)[0], expected, atol=rounding)
