"""The ops that are compiled as other ops, against NumPy."""

import jax
import numpy as np
import pytest

ELEMENTS = {"float32": "f32", "int32": "i32", "int8": "i8", "bool": "i1"}


def floats(*shape):
    return np.random.default_rng(shape).normal(size=shape).astype(np.float32)


def tensor(array):
    return f"tensor<{''.join(f'{size}x' for size in array.shape)}{ELEMENTS[array.dtype.name]}>"


def check(run, op, inputs, expected):
    """`op` is one op up to its function type, with %0, %1 and so on for the inputs."""
    arguments = ", ".join(f"%{i}: {tensor(array)}" for i, array in enumerate(inputs))
    results = ", ".join(map(tensor, expected))
    module = f"""func.func @main({arguments}) -> ({results}) {{
      %r:{len(expected)} = {op} : ({", ".join(map(tensor, inputs))}) -> ({results})
      return {", ".join(f"%r#{i}" for i in range(len(expected)))} : {results}
    }}"""
    for actual, wanted in zip(run(module, *inputs), expected, strict=True):
        np.testing.assert_allclose(actual, wanted, rtol=1e-5, atol=1e-5, strict=True)


def test_batch_normalizations(run):
    x, scale, offset, cotangent = floats(4, 3, 5), floats(3), floats(3) + 1, floats(4, 3, 5) ** 2
    mean, variance = x.mean((0, 2)), x.var((0, 2))

    def normalize(x, scale, offset):
        unit = (x - x.mean((0, 2), keepdims=True)) / (x.var((0, 2), keepdims=True) + 0.125) ** 0.5
        return unit * scale[:, None] + offset[:, None]

    output, pullback = jax.vjp(normalize, x, scale, offset)
    attrs = "{epsilon = 0.125 : f32, feature_index = 1}"
    check(run, f'"stablehlo.batch_norm_training"(%0, %1, %2) {attrs}', [x, scale, offset], [output, mean, variance])
    operands = f"(%0, %1, %2, %3, %4) {attrs}"
    check(run, f'"stablehlo.batch_norm_inference"{operands}', [x, scale, offset, mean, variance], [output])
    check(run, f'"stablehlo.batch_norm_grad"{operands}', [x, scale, mean, variance, cotangent], pullback(cotangent))


@pytest.mark.parametrize("config", ["abc,dcb->da", "abc,dcb->cad", "abc,dce->e", "abc->ca"])
def test_einsum(run, config):
    inputs = [floats(2, 3, 4), floats(5, 4, 3)][: 1 + ("," in config)]
    op = "einsum %0, %1" if "," in config else "unary_einsum %0"
    check(run, f'stablehlo.{op}, config = "{config}"', inputs, [np.einsum(config, *inputs)])


def test_torch_index_select(run):
    x, index = floats(2, 3, 5, 4), np.int32([[4, 0, 1], [2, 2, 3]])
    expected = np.stack([x[i][:, index[i]] for i in range(2)])
    check(run, '"stablehlo.torch_index_select"(%0, %1) {dim = 2, batch_dims = 1}', [x, index], [expected])


def test_broadcasts(run):
    x, column, row = floats(3, 3), floats(3, 1), floats(3)
    check(run, "stablehlo.broadcast %0, sizes = [2]", [row], [np.stack([row, row])])
    check(run, "chlo.broadcast_subtract %0, %1", [column, row], [column - row])
    check(run, "chlo.broadcast_add %0, %1 {broadcast_dimensions = array<i64: 0>}", [x, row], [x + row[:, None]])
    less = "{comparison_direction = #chlo<comparison_direction LT>}"
    check(run, f"chlo.broadcast_compare %0, %1 {less}", [row, x], [row < x])
    check(run, "chlo.broadcast_select %0, %1, %2", [row > 0, column, x], [np.where(row > 0, column, x)])


def test_ragged_products(run):
    x, sizes = floats(6, 3), np.int32([2, 0, 3])
    groups = [slice(0, 2), slice(2, 2), slice(2, 5)]

    def op(numbers):
        numbers = f"#chlo.ragged_dot<lhs_ragged_dimensions = [0], {numbers}>"
        return f'"chlo.ragged_dot"(%0, %1, %2) {{ragged_dot_dimension_numbers = {numbers}}}'

    weights = floats(3, 3, 4)
    rows = np.concatenate([*(x[group] @ w for group, w in zip(groups, weights, strict=True)), np.zeros((1, 4), "f4")])
    numbers = "lhs_contracting_dimensions = [1], rhs_contracting_dimensions = [1], rhs_group_dimensions = [0]"
    check(run, op(numbers), [x, weights, sizes], [rows])
    y = floats(6, 4)
    sums = np.stack([x[group].T @ y[group] for group in groups])
    check(run, op("lhs_contracting_dimensions = [0], rhs_contracting_dimensions = [0]"), [x, y, sizes], [sums])


def test_reversed_scan(run):
    x, start = floats(2, 5), floats(2)
    op = """chlo.scan(%0) inits (%1) dimension = 1 attributes {is_reverse = true} {
      ^bb0(%x: tensor<2xf32>, %carry: tensor<2xf32>):
        %sum = stablehlo.add %x, %carry : tensor<2xf32>
        stablehlo.return %carry, %sum : tensor<2xf32>, tensor<2xf32>
      }"""
    suffixes = np.cumsum(x[:, ::-1], 1)[:, ::-1] + start[:, None]
    check(run, op, [x, start], [suffixes - x, suffixes[:, 0]])


def test_custom_calls_that_are_ops(run):
    x = floats(6)
    order = np.argsort(-x)[:2].astype(np.int32)
    check(run, "stablehlo.custom_call @mhlo.topk(%0) {mhlo.attributes = {k = 2}}", [x], [x[order], order])
    check(run, "stablehlo.custom_call @mhlo.tan(%0)", [x], [np.tan(x)])
    check(run, "stablehlo.custom_call @Sharding(%0)", [x], [x])


def test_quantized_product(run):
    lhs = "tensor<2x3x!quant.uniform<i8:f32, 0.5:-3>>"
    rhs = "tensor<3x2x!quant.uniform<i8:f32:1, {0.25, 2.0}>>"
    result = "tensor<2x2x!quant.uniform<i8<-100:100>:f32, 0.25:7>>"
    module = f"""func.func @main(%x: tensor<2x3xf32>, %w: {rhs}) -> {result} {{
      %q = stablehlo.uniform_quantize %x : (tensor<2x3xf32>) -> {lhs}
      %r = stablehlo.dot_general %q, %w, contracting_dims = [1] x [0] : ({lhs}, {rhs}) -> {result}
      return %r : {result}
    }}"""
    x, w = np.float32([[0.25, 0.75, -1.3], [90, -2, 1]]), np.int8([[1, -2], [3, 1], [-5, 2]])
    rounded = (np.clip(np.rint(x / 0.5 - 3), -128, 127) + 3) * 0.5
    expected = np.clip(np.rint(rounded @ (w * [0.25, 2.0]) / 0.25 + 7), -100, 100).astype(np.int8)
    np.testing.assert_array_equal(run(module, x, w)[0], expected, strict=True)
