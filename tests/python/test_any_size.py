"""Modules with dynamic shapes, compiled once with no inputs and then run at several sizes."""

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from test_dynamic_shapes import convolution, exported, loops, movement

RNG = np.random.default_rng(0)
W = RNG.standard_normal((3, 3), dtype=np.float32)


@pytest.fixture
def compiled(cairn, tmp_path):
    """compiled(module, *flags) saves an executable, and gives a function from arrays to the list of results."""

    def compile_module(module, *flags):
        model, inputs, outputs = tmp_path / "model.cairn", tmp_path / "inputs.npz", tmp_path / "outputs.npz"
        cairn("compile", "-", "-o", model, "--target=x86-64-v3", *flags, input=module)

        def call(*arrays, status=0):
            np.savez(inputs, *arrays)
            process = cairn("run", model, "--input", inputs, "--output", outputs, status=status)
            if status:
                return process.stderr
            cairn("run", model, "--input", inputs, "--expect", outputs)  # A second call, on poisoned memory.
            with np.load(outputs) as results:
                return list(results.values())

        return call

    return compile_module


def assert_all_close(results, expected):
    for got, wanted in zip(results, expected, strict=True):
        np.testing.assert_allclose(got, wanted, rtol=1e-4, atol=1e-4, strict=True)


def rows(x):
    hidden = jax.nn.gelu(x @ W + 1)
    picked = jnp.take_along_axis(x, jnp.argmax(x, 1)[:, None], 1)
    per_row = jnp.sort(x), lax.top_k(x, 2)[1], jnp.cumsum(x, 1), jnp.abs(jnp.fft.rfft(x)), x.at[:, 1].set(2.0)
    return jax.nn.softmax(hidden), picked, x[:, ::2], x[:, jnp.array([2, 0])], jnp.tile(x, 2).reshape(-1, 2), *per_row


def sums(x):
    spread = jnp.zeros(4).at[jnp.argmin(x, 1)].add(x[:, 0])
    return x.T @ x, jnp.argmax(x, 0), x.std(0), spread, (x > 0).astype(jnp.uint8).sum()


def indexing(x):
    start = jnp.argmax(x[:, 0])
    window = lax.dynamic_slice(x, (start, 0), (x.shape[0] - 2, 2))
    pooled = lax.reduce_window(x, -jnp.inf, lax.max, (3, 1), (2, 1), [(1, 1), (0, 0)])
    patched = lax.dynamic_update_slice(x, W, (start, 0))
    return window, x[-1], x[jnp.array([3, 0, 1])], pooled, patched, lax.pad(x, 7.0, [(-1, 2, 1), (0, 0, 0)])


@pytest.mark.parametrize("function", [rows, sums, indexing, movement, loops, convolution])
def test_exported_module_serves_any_size(compiled, run_with, function):
    """The oracle is the module compiled for each size, which test_dynamic_shapes.py holds to JAX."""
    module = exported(function, "b, 3", constraints=["b >= 4"])
    call = compiled(module)
    for count in [4, 1133]:
        x = RNG.standard_normal((count, 3), dtype=np.float32)
        assert_all_close(call(x), run_with([], module, x))


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_sum_of_narrow_floats_does_not_stall(compiled, flags):
    module = """
    func.func @main(%x: tensor<?x1024xi8>) -> tensor<1024xf32> {
      %terms = stablehlo.convert %x : (tensor<?x1024xi8>) -> tensor<?x1024xbf16>
      %zero = stablehlo.constant dense<0.0> : tensor<bf16>
      %sums = stablehlo.reduce(%terms init: %zero) applies stablehlo.add across dimensions = [0]
        : (tensor<?x1024xbf16>, tensor<bf16>) -> tensor<1024xbf16>
      %r = stablehlo.convert %sums : (tensor<1024xbf16>) -> tensor<1024xf32>
      return %r : tensor<1024xf32>
    }"""
    call = compiled(module, *flags)
    for count in [0, 3, 1023, 100000]:
        assert_all_close(call(np.ones((count, 1024), np.int8)), [np.full(1024, np.float32(jnp.bfloat16(count)))])


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_attention_with_two_dynamic_sizes(compiled, run_with, flags):
    def attention(x):
        scores = jnp.einsum("bqd,bkd->bqk", x @ W, x)
        is_seen = jnp.tril(jnp.ones(scores.shape[1:], bool))
        return (x + jax.nn.softmax(jnp.where(is_seen, scores, -1e9)) @ x,)

    module = exported(attention, "b, s, 3")
    call = compiled(module, *flags)
    for shape in [(1, 1, 3), (19, 83, 3)]:
        x = RNG.standard_normal(shape, dtype=np.float32)
        assert_all_close(call(x), run_with([], module, x))


def test_assertions_are_checked_on_each_call(compiled):
    call = compiled(exported(jnp.add, "2 * b, 1", "2 * b, 1"))
    ones = [np.ones((count, 1), np.float32) for count in range(5)]
    assert_all_close(call(ones[4], ones[4]), [2 * ones[4]])
    assert "args[1].shape[0] (= 4)" in call(ones[2], ones[4], status=1)
    assert "remainder 1" in call(ones[3], ones[3], status=1)
    assert "must be ?x1xf32, but" in call(np.ones((2, 2), np.float32), ones[2], status=1)


LINALG = """
!any = tensor<?x?xf32>
func.func @main(%a: !any, %b: !any, %count: index) -> (!any, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0.0 : f32
  %m = tensor.dim %a, %c0 : !any
  %n = tensor.dim %b, %c1 : !any
  %zeros = tensor.splat %zero[%m, %n] : !any
  %product = linalg.matmul ins(%a, %b : !any, !any) outs(%zeros : !any) -> !any
  %soft = linalg.softmax dimension(1) ins(%product : !any) outs(%zeros : !any) -> !any
  %column = tensor.extract_slice %product[0, 0] [%m, 1] [1, 1] : !any to tensor<?xf32>
  %grown = scf.for %i = %c0 to %count step %c1 iter_args(%all = %column) -> tensor<?xf32> {
    %negated = arith.negf %all : tensor<?xf32>
    %longer = tensor.concat dim(0) %negated, %column : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    scf.yield %longer : tensor<?xf32>
  }
  return %soft, %grown : !any, tensor<?xf32>
}"""


def test_linalg_serves_any_size(compiled, run_with):
    call = compiled(LINALG)
    for m, k, n in [(1, 1, 1), (0, 3, 2), (2, 0, 3), (70, 21, 37)]:
        a, b = RNG.standard_normal((m, k), dtype=np.float32), RNG.standard_normal((k, n), dtype=np.float32)
        powers, column = np.exp(a @ b), (a @ b)[:, 0]
        expected = [powers / powers.sum(1, keepdims=True), np.concatenate([column, -column, column])]
        assert_all_close(call(a, b, np.int64(2)), expected)
        assert_all_close(run_with([], LINALG, a, b, np.int64(2)), expected)
    assert "'linalg.generic' on line 10: 70 should be 21" in call(a, a, np.int64(0), status=1)


def test_op_along_a_dynamic_dimension_is_refused(cairn):
    error = cairn("compile", "-", "-o", "/dev/null", input=exported(jnp.sort, "b"), status=1).stderr
    assert "'stablehlo.sort' op works along a dynamic dimension" in error


def test_starts_wrap_as_their_types_do(compiled):
    call = compiled("""
    !x = tensor<?xi32>
    !one = tensor<1xi32>
    func.func @main(%x: !x, %i: tensor<i32>, %huge: tensor<ui64>) -> (!one, !one, !one, !one) {
      %square = stablehlo.multiply %i, %i : tensor<i32>
      %byte = stablehlo.convert %i : (tensor<i32>) -> tensor<i8>
      %known = stablehlo.constant dense<257> : tensor<i32>
      %known_byte = stablehlo.convert %known : (tensor<i32>) -> tensor<i8>
      %a = stablehlo.dynamic_slice %x, %square, sizes = [1] : (!x, tensor<i32>) -> !one
      %b = stablehlo.dynamic_slice %x, %byte, sizes = [1] : (!x, tensor<i8>) -> !one
      %c = stablehlo.dynamic_slice %x, %known_byte, sizes = [1] : (!x, tensor<i8>) -> !one
      %d = stablehlo.dynamic_slice %x, %huge, sizes = [1] : (!x, tensor<ui64>) -> !one
      return %a, %b, %c, %d : !one, !one, !one, !one
    }""")
    results = call(np.arange(4, dtype=np.int32), np.int32(1 << 16), np.uint64(1 << 63))
    assert np.concatenate(results).tolist() == [0, 0, 1, 3]
