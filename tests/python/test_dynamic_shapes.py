"""Shape-polymorphic modules from jax.export, at several sizes, against JAX."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import export, lax


def exported(function, *shapes, constraints=()):
    scope = export.SymbolicScope(constraints)
    specs = [jax.ShapeDtypeStruct(export.symbolic_shape(shape, scope=scope), jnp.float32) for shape in shapes]
    return export.export(jax.jit(function), platforms=["cpu"])(*specs).mlir_module()


def movement(x):
    rows = x.shape[0]
    doubled = jnp.concatenate([x, x[::-1] * jnp.arange(rows)[:, None]])
    return doubled.reshape(-1), jnp.pad(x, ((rows, 1), (0, 0))), x[1::2], x.mean(0), jnp.eye(rows) @ x


def indexing(x):
    start = jnp.argmax(x[:, 0])
    window = lax.dynamic_slice(x, (start, 0), (x.shape[0] - 2, 2))
    return window, x.T[jnp.array([2, 0])], x.at[start].add(1.0), jnp.sort(x, 0)


def loops(x):
    total = lax.fori_loop(0, 3, lambda i, y: y + jnp.ones(x.shape) * x.shape[0] + i, x)
    return total, lax.cond(x[0, 0] > 0, lambda: x[1:], lambda: x[:-1]), lax.scan(lambda c, r: (c + r, c), x[0], x)[1]


def custom_calls(x):
    column, count = x[:, 0], x.shape[0] - 1
    windows = lax.reduce_window(column, 0.0, lax.add, (count,), (1,), "VALID")
    _, bits = lax.rng_bit_generator(jnp.arange(4, dtype=jnp.uint32), (count,))
    return *lax.top_k(column, count), *lax.approx_max_k(column, count), windows, bits, lax.erf(x)


def convolution(x):
    kernel = jnp.arange(18.0).reshape(3, 3, 2)
    return (lax.conv_general_dilated(x[None], kernel, (2,), "SAME", dimension_numbers=("NWC", "WIO", "NWC")),)


@pytest.mark.parametrize("function", [movement, indexing, loops, custom_calls, convolution])
def test_one_module_runs_at_two_sizes(run_with, function):
    module = exported(function, "b, 3", constraints=["b >= 4"])
    for rows, flags in [(4, ["-O0"]), (9, [])]:
        x = np.random.default_rng(rows).normal(size=(rows, 3)).astype(np.float32)
        for actual, expected in zip(run_with(flags, module, x), jax.jit(function)(x), strict=True):
            np.testing.assert_allclose(actual, expected, rtol=1e-5, atol=1e-5, strict=True)


def test_failed_assertion_gives_its_message(cairn):
    module = exported(jnp.add, "b", "b")
    error = cairn("run", "-", "--input", "2xf32=1,2", "--input", "3xf32=1,2,3", input=module, status=1).stderr
    assert "args[1].shape[0] (= 3)" in error
    assert "'b' (= 2)" in error


def test_input_that_contradicts_a_static_dimension(cairn):
    error = cairn("run", "-", "--input", "1x2xf32=1,2", input=exported(jnp.sin, "b, 3"), status=1).stderr
    assert "argument 0 must be a tensor<?x3xf32>, but is given as a tensor<1x2xf32>" in error


def test_missing_input_is_named_as_the_cause(cairn):
    error = cairn("bench", "-", input=exported(jnp.sin, "b, 3"), status=1).stderr
    assert "argument 0 has a dynamic shape" in error


def test_size_from_a_scalar_argument(run):
    module = """func.func @main(%n: tensor<i32>) -> tensor<?xi32> {
      %shape = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
      %r = stablehlo.dynamic_iota %shape, dim = 0 : (tensor<1xi32>) -> tensor<?xi32>
      return %r : tensor<?xi32>
    }"""
    assert run(module, np.int32(3))[0].tolist() == [0, 1, 2]
