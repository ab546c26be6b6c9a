"""`import cairn`: compiling and calling without JAX."""

import concurrent.futures
import ctypes
import gc
import pathlib
import re
import subprocess
import threading
import weakref

import ml_dtypes
import numpy as np
import pytest

cairn = pytest.importorskip("cairn")

SCALE = """
func.func @main(%x: tensor<2x3xf32>, %s: tensor<f32>) -> (tensor<2x3xf32>, tensor<2x3xi1>) {
  %b = stablehlo.broadcast_in_dim %s, dims = [] : (tensor<f32>) -> tensor<2x3xf32>
  %y = stablehlo.multiply %x, %b : tensor<2x3xf32>
  %c = stablehlo.compare GT, %x, %b : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xi1>
  return %y, %c : tensor<2x3xf32>, tensor<2x3xi1>
}"""
CUSTOM = """
func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {
  %y = stablehlo.custom_call @shift(%x) {api_version = 4 : i32, backend_config = {by = 5 : i32, why = "test"}}
    : (tensor<3xi32>) -> tensor<3xi32>
  return %y : tensor<3xi32>
}"""
X = np.arange(6, dtype=np.float32).reshape(2, 3)


class OnlyDLPack:
    def __init__(self, array):
        self.__dlpack__, self.__dlpack_device__ = array.__dlpack__, array.__dlpack_device__


@pytest.mark.parametrize("x", [X, np.asfortranarray(X), X[::-1, ::-1], OnlyDLPack(X)])
def test_takes_any_array(x):
    scaled, above = cairn.compile(SCALE)(x, 2.0)
    np.testing.assert_array_equal(scaled, np.from_dlpack(x) * 2, strict=True)
    np.testing.assert_array_equal(above, np.from_dlpack(x) > 2, strict=True)


def test_compiles_bytecode(cairn_opt):
    function = cairn.compile(cairn_opt(SCALE.encode(), "--emit-bytecode").stdout, optimize=False)
    assert list(map(str, function.arguments + function.results)) == [
        "float32[2, 3]",
        "float32[]",
        "float32[2, 3]",
        "bool[2, 3]",
    ]
    np.testing.assert_array_equal(function(X, 3)[0], X * 3)


@pytest.mark.parametrize("wrap", [np.asarray, OnlyDLPack])
def test_arguments_are_not_copied(wrap):
    # The custom call changes the caller's array before the program reads it.
    source = """func.func @main(%x: tensor<3xi32>) -> tensor<3xi32> {
      %y = stablehlo.custom_call @meddle() {has_side_effect = true} : () -> tensor<3xi32>
      %z = stablehlo.add %x, %y : tensor<3xi32>
      return %z : tensor<3xi32>
    }"""
    x = np.zeros(3, np.int32)
    function = cairn.compile(source, custom_calls={"meddle": lambda: [x.fill(7) or np.ones_like(x)]})
    assert function(wrap(x))[0].tolist() == [8, 8, 8]


@pytest.mark.parametrize(
    ("name", "dtype"),
    [
        ("bf16", ml_dtypes.bfloat16),
        ("f8E4M3FN", ml_dtypes.float8_e4m3fn),
        ("i4", ml_dtypes.int4),
        ("ui16", np.uint16),
        ("complex<f64>", np.complex128),
    ],
)
def test_element_types(name, dtype):
    t = f"tensor<2x{name}>"
    double = cairn.compile(f"func.func @f(%x: {t}) -> {t} {{ %y = stablehlo.add %x, %x : {t} return %y : {t} }}")
    np.testing.assert_array_equal(double(np.array([1, 3], dtype))[0], np.array([2, 6], dtype), strict=True)


def test_dynamic_shapes():
    function = cairn.compile("""func.func @main(%x: tensor<?x3xf32>) -> tensor<3x?xf32> {
      %y = stablehlo.transpose %x, dims = [1, 0] : (tensor<?x3xf32>) -> tensor<3x?xf32>
      return %y : tensor<3x?xf32>
    }""")
    assert function.results[0].shape == (3, None)
    for x in X, X[:0], np.tile(X, (40, 1)):
        np.testing.assert_array_equal(function(x)[0], x.T, strict=True)
    with pytest.raises(TypeError, match=r"must be float32\[None, 3\], but is float32\[3, 2\]"):
        function(X.T)


def test_results_outlive_the_function_and_later_calls():
    function = cairn.compile(SCALE)
    row = function(X, 2.0)[0][1]
    function(X, 9.0)
    del function
    assert row.tolist() == [6, 8, 10]


def test_a_donated_argument_is_kept():
    source = """func.func @main(%x: tensor<2x3xf32> {tf.aliasing_output = 0 : i32}) -> tensor<2x3xf32> {
      %y = stablehlo.reverse %x, dims = [1] : tensor<2x3xf32>
      return %y : tensor<2x3xf32>
    }"""
    x = X.copy()
    np.testing.assert_array_equal(cairn.compile(source)(x)[0], X[:, ::-1])
    np.testing.assert_array_equal(x, X)


def test_errors():
    with pytest.raises(cairn.Error, match=r"model.mlir:4:\d+: error: .*stablehlo.multiple"):
        cairn.compile(SCALE.replace("multiply", "multiple"), file_name="model.mlir")
    with pytest.raises(cairn.Error, match="no public function 'other'"):
        cairn.compile(SCALE, entry="other")
    with pytest.raises(cairn.Error, match=r":3:\d+: error: unknown custom call target 'shift'"):
        cairn.compile(CUSTOM)
    with pytest.raises(TypeError, match=r"argument 0 must be float32\[2, 3\], but is float64\[2, 3\]"):
        cairn.compile(SCALE)(X.astype(float), 1.0)
    with pytest.raises(TypeError, match="takes 2 arguments, but was given 1"):
        cairn.compile(SCALE)(X)


def test_custom_calls_get_their_config_and_are_released():
    def shift(x, by, why):
        return [x + by + len(why)]

    function = cairn.compile(CUSTOM, custom_calls={"shift": shift})
    reference = weakref.ref(shift)
    del shift
    assert function(np.arange(3, dtype=np.int32))[0].tolist() == [9, 10, 11]
    del function
    gc.collect()
    assert reference() is None


def test_integers_that_no_array_holds_reach_a_custom_call():
    function = cairn.compile(CUSTOM.replace("5 : i32", "5 : i7"), custom_calls={"shift": lambda x, by, why: [x + by]})
    assert function(np.arange(3, dtype=np.int32))[0].tolist() == [5, 6, 7]


@pytest.mark.parametrize(
    ("shift", "message"),
    [(lambda x, **_: 1 / 0, "ZeroDivisionError"), (lambda x, **_: [x[:2]], r"must be int32\[3\], but is int32\[2\]")],
)
def test_a_failed_custom_call_is_located(shift, message):
    with pytest.raises(cairn.Error, match=rf"(?s):3:\d+: error: custom call 'shift' failed.*{message}"):
        cairn.compile(CUSTOM, custom_calls={"shift": shift})(np.zeros(3, np.int32))


def test_threads_are_in_one_function_at_once():
    barrier = threading.Barrier(3, timeout=60)
    function = cairn.compile(CUSTOM, custom_calls={"shift": lambda x, **_: [x + barrier.wait() * 0]})
    with concurrent.futures.ThreadPoolExecutor(3) as pool:
        results = pool.map(lambda i: function(np.full(3, i, np.int32))[0].tolist(), range(3))
    assert list(results) == [[0] * 3, [1] * 3, [2] * 3]


def test_declarations_match_the_headers():
    root = pathlib.Path(__file__).parents[3]
    lines = [f'#include "{header}"' for header in root.glob("include/cairn/*.h") if header.stem != "dlpack"]
    for name, value in vars(cairn._native).items():
        if isinstance(value, type) and value.__base__ is ctypes.Structure:
            c_type = "cairn" + re.sub("[A-Z]", lambda letter: f"_{letter[0].lower()}", name)
            facts = [f"offsetof({c_type}, {field}) == {getattr(value, field).offset}" for field, _ in value._fields_]
            lines += [
                f'_Static_assert({fact}, "{fact}");' for fact in [*facts, f"sizeof({c_type}) == {ctypes.sizeof(value)}"]
            ]
    assert len(lines) > 50
    subprocess.run(
        ["cc", "-fsyntax-only", "-I", root / "include", "-xc", "-"], input="\n".join(lines), text=True, check=True
    )
