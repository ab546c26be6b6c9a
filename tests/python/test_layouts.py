"""Programs that are large enough for the rules that change layouts, loops and the order of ops."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax


def text_of(function, *arguments):
    return jax.jit(function, keep_unused=True).lower(*arguments).as_text()


def whole_numbers(*shape):
    return np.random.default_rng(len(shape)).integers(-4, 5, shape).astype(np.float32)


def passes(cairn_opt, text, name):
    return cairn_opt(text, "--cairn-pipeline", f"--mlir-print-ir-after={name}").stderr


@pytest.mark.parametrize("count", range(2, 8))
@pytest.mark.parametrize("dtype", [np.float32, np.int16])
def test_short_last_axis_is_woven(run, count, dtype):
    x = whole_numbers(count, 3, 37).astype(dtype)
    [stacked] = run(text_of(lambda x: jnp.stack(list(x), -1), x), x)
    np.testing.assert_array_equal(stacked, x.transpose(1, 2, 0))


def test_short_last_axis_of_a_temporary_is_turned(run, cairn_opt):
    def pull(x, numpy):
        apart = numpy.sqrt((x[:, None] - x) ** 2) * x[:, None] + x
        return (apart * (apart * apart).sum(-1, keepdims=True)).sum(1), apart.max(0)

    x = whole_numbers(45, 3)
    text = text_of(lambda x: pull(x, jnp), x)
    assert "45x3x45xf32" in passes(cairn_opt, text, "plan-cluster")
    for actual, expected in zip(run(text, x), pull(x, np), strict=True):
        np.testing.assert_array_equal(actual, expected)


def test_transposed_rows_are_copied(run, cairn_opt):
    a, b = whole_numbers(2, 101, 99), whole_numbers(2, 101, 97)
    text = text_of(lambda a, b: a.mT @ b, a, b)
    assert "2x99x101xf32" in passes(cairn_opt, text, "plan-cluster")
    np.testing.assert_array_equal(run(text, a, b)[0], a.mT @ b)


def test_long_bodies_take_turns(run):
    def churn(x):
        for shift in range(1, 12):
            x = (x << shift) ^ (x + shift)
        return x

    x = np.arange(40_003, dtype=np.int32)
    np.testing.assert_array_equal(run(text_of(churn, x), x)[0], churn(x))


@pytest.mark.parametrize("gap", [1, 2])
def test_interior_padding_of_long_rows(run, gap):
    x, expected = whole_numbers(3, 21), np.full((3, 20 * gap + 22), 9, np.float32)
    expected[:, 1 :: gap + 1] = x
    [padded] = run(text_of(lambda x: lax.pad(x, np.float32(9), [(0, 0, 0), (1, 0, gap)]), x), x)
    np.testing.assert_array_equal(padded, expected)


def test_bitcast_to_narrower_elements(run):
    x = whole_numbers(70, 71)
    [halves] = run(text_of(lambda x: lax.bitcast_convert_type(x + 1, np.uint16) + 1, x), x)
    np.testing.assert_array_equal(halves, (x + 1).view(np.uint16).reshape(70, 71, 2) + 1)


@pytest.mark.parametrize("turns", [0, 1, 2, 5])
@pytest.mark.parametrize("start", [-0.0, 1.0])
def test_sparse_sums_keep_the_signs_of_zeros(run, cairn_opt, turns, start):
    def accumulate(table, rows, places, turns):
        def step(i, table):
            table += lax.dynamic_update_slice(jnp.zeros_like(table), rows[:1], (places[i], 0))
            return jnp.zeros_like(table).at[places[i] + jnp.zeros(2, int)].add(rows) + table

        return lax.fori_loop(0, turns, step, table)

    table, rows, places = np.full((70, 60), start, np.float32), -whole_numbers(2, 60), np.int32([3, 3, 69, 0, 3])
    expected = table.copy()
    for place in places[:turns]:
        expected += 0
        expected[place] += 2 * rows[0] + rows[1] + 0
    arguments = table, rows, places, np.int32(turns)
    text = text_of(accumulate, *arguments)
    assert passes(cairn_opt, text, "stablehlo-sparse-sums").count("stablehlo.while") == 2
    np.testing.assert_array_equal(run(text, *arguments)[0].view(np.int32), expected.view(np.int32))


@pytest.mark.parametrize("transposed", [False, True])
def test_constant_weights_are_packed_once(run, cairn_opt, transposed):
    x, weights = whole_numbers(41, 300), whole_numbers(2, 300, 300)
    stored = weights.mT.copy() if transposed else weights

    def layers(x):
        return [x @ (jnp.asarray(layer).T if transposed else layer) for layer in stored]

    text = text_of(layers, x)
    tiled = passes(cairn_opt, text, "plan-tile")
    assert tiled.count("memref.get_global @packed") == tiled.count("memref.get_global") == 2
    assert "memref.alloca" not in tiled
    np.testing.assert_array_equal(run(text, x), x @ weights)


@pytest.mark.parametrize("rows", [1, 4])
@pytest.mark.parametrize("transposed", [False, True])
def test_few_rows_by_a_large_matrix(run, rows, transposed):
    x, weights = whole_numbers(rows, 1002), whole_numbers(1002, 1002)
    [product] = run(text_of(lambda x, w: x @ (w.T if transposed else w), x, weights), x, weights)
    np.testing.assert_array_equal(product, x @ (weights.T if transposed else weights))


def test_constant_filters_are_mixed_once(run, cairn_opt):
    x, filters = whole_numbers(1, 32, 14, 14), whole_numbers(40, 32, 3, 3)
    text = text_of(lambda x: lax.conv(x, filters, (1, 1), "VALID"), x)
    assert "40x32x3x3" not in passes(cairn_opt, text, "plan-cluster")
    windows = np.lib.stride_tricks.sliding_window_view(x, (3, 3), (2, 3))
    np.testing.assert_array_equal(run(text, x)[0], np.einsum("bixyuv,oiuv->boxy", windows, filters))
