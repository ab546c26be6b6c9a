"""Products of narrow integers, which x86-64 takes two terms at a time."""

import numpy as np
import pytest

NAMES = {np.int8: "i8", np.uint8: "ui8", np.int16: "i16", np.uint16: "ui16", np.bool_: "i1"}
RNG = np.random.default_rng(0)


def draw(dtype, *shape):
    """Half of the elements are the type's extremes."""
    low, high = (0, 1) if dtype is np.bool_ else (np.iinfo(dtype).min, np.iinfo(dtype).max)
    return np.clip(RNG.integers(low - (high - low) // 2, high + (high - low) // 2 + 1, shape), low, high).astype(dtype)


def tensor(array, element=None):
    return f"tensor<{'x'.join(map(str, array.shape))}x{element or NAMES[array.dtype.type]}>"


def product(x, y, result, dimensions):
    wide = [tensor(array, "i32") for array in (x, y, result)]
    return f"""func.func @main(%x: {tensor(x)}, %y: {tensor(y)}) -> {wide[2]} {{
      %a = stablehlo.convert %x : ({tensor(x)}) -> {wide[0]}
      %b = stablehlo.convert %y : ({tensor(y)}) -> {wide[1]}
      %r = stablehlo.dot_general %a, %b, contracting_dims = {dimensions} : ({wide[0]}, {wide[1]}) -> {wide[2]}
      return %r : {wide[2]}
    }}"""


@pytest.mark.parametrize(
    ("left", "right", "terms", "is_paired"),
    [
        (np.int8, np.int8, 70, True),
        (np.uint8, np.int8, 258, True),
        (np.int16, np.int16, 18, True),
        (np.bool_, np.uint8, 34, True),
        (np.uint16, np.int8, 70, False),
        (np.int8, np.int8, 71, False),
    ],
)
@pytest.mark.parametrize(("first", "second"), [(1, 0), (1, 1), (0, 0)])
def test_product(run, cairn_opt, left, right, terms, is_paired, first, second):
    x, y = draw(left, 37, terms), draw(right, terms, 83)
    expected = x.astype(np.int32) @ y.astype(np.int32)
    x, y = x if first else x.T, y.T if second else y
    program = product(x, y, expected, f"[{first}] x [{second}]")
    np.testing.assert_array_equal(run(program, x, y)[0], expected)
    assert ("rt.multiply_pairs" in cairn_opt(program, "--target=x86-64-v3", "--cairn-pipeline").stdout) == is_paired


def test_convolution(run):
    x, taps = draw(np.int8, 2, 40, 18), draw(np.int8, 3, 18, 35)
    padded = np.pad(x.astype(np.int32), [(0, 0), (1, 1), (0, 0)])
    expected = sum(padded[:, tap : tap + 40] @ taps[tap].astype(np.int32) for tap in range(3))
    result = tensor(expected, "i32")
    program = f"""func.func @main(%x: {tensor(x)}, %taps: {tensor(taps)}) -> {result} {{
      %r = stablehlo.convolution(%x, %taps) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {{pad = [[1, 1]]}}
        {{batch_group_count = 1 : i64, feature_group_count = 1 : i64}} : ({tensor(x)}, {tensor(taps)}) -> {result}
      return %r : {result}
    }}"""
    np.testing.assert_array_equal(run(program, x, taps)[0], expected)


def test_one_pair(run):
    x, y = draw(np.int16, 2), draw(np.int16, 2)
    program = """func.func @main(%x: i32, %y: i32) -> i32 {
      %r = rt.multiply_pairs %x, %y : i32
      return %r : i32
    }"""
    assert run(program, x.view(np.int32)[0], y.view(np.int32)[0])[0] == x.astype(np.int32) @ y.astype(np.int32)


@pytest.mark.parametrize("form", ["c", "llvm"])
def test_other_compilers_get_plain_products(cairn, tmp_path, form):
    x = draw(np.int8, 64, 64)
    (tmp_path / "model.mlir").write_text(product(x, x, x, "[1] x [0]"))
    cairn("compile", tmp_path / "model.mlir", f"--emit={form}", "-o", tmp_path / "model.c")
    assert "pairs" not in (tmp_path / "model.c").read_text()
