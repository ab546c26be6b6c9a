"""The functions of like_mlir_opt/ that have static signatures give the same results before and after their rewrites."""

import pathlib
import re
import shlex

import numpy as np
import pytest

FOLDER = pathlib.Path(__file__).parent / "like_mlir_opt"
TYPES = {"f32": np.float32, "i8": np.int8, "i16": np.int16, "i32": np.int32, "index": np.int64}

# A file, a function, and what stands for each `?` of its arguments in turn. Every index is 1.
CASES = [
    ("tensor-canonical", "elements", []),
    ("tensor-canonical", "pads", [3]),
    ("tensor-canonical", "pad_of_pad", [3]),
    ("tensor-canonical", "reshapes_of_casts", []),
    ("tensor-sizes", "concats", [2, 3]),
    ("tensor-sizes", "concat_dims", [2, 7, 3, 7, 3]),
    ("tensor-sizes", "pad_dims", [3, 5]),
    ("packing-canonical", "of_splats", [3]),
    ("packing-canonical", "inverses", []),
    ("packing-canonical", "trimmed", []),
    ("packing-canonical", "casts_and_fills", []),
    ("packing-as-reshapes", "last", []),
    ("packing-as-reshapes", "column", []),
    ("packing-as-reshapes", "whole", []),
    ("tensor-patterns", "static", []),
    ("tensor-patterns", "dynamic", [3, 4, 3, 4]),
    ("tensor-patterns", "restored", [4]),
    ("tensor-patterns", "dropped_again", []),
    ("tensor-patterns", "slices", [3, 17, 20]),
    ("tensor-patterns", "units", []),
    ("tensor-patterns", "after_unpack", []),
    ("tensor-patterns", "before_unpack", []),
    ("tensor-patterns", "after_pack", []),
    ("tensor-patterns", "pad_and_trim", []),
]


def arguments_for(function, sizes):
    random, sizes = np.random.default_rng(0), iter(sizes)
    for dimensions, element in re.findall(r"%\w+: (?:tensor<)?((?:[\d?]+x)*)(\w+)", function.split(")")[0]):
        shape = [next(sizes) if size == "?" else int(size) for size in dimensions.split("x")[:-1]]
        yield np.asarray(1 if element == "index" else random.integers(1, 99, shape), TYPES[element])


@pytest.mark.parametrize(("file", "name", "sizes"), CASES, ids=[f"{file}-{name}" for file, name, _ in CASES])
def test_same_results(cairn_opt, run_with, file, name, sizes):
    text = (FOLDER / f"{file}.mlir").read_text()
    part = next(part for part in text.split("// -----") if f"@{name}(" in part)
    function = re.search(rf"func\.func @{name}\(.*?\n}}\n", part, re.S)[0].replace(f"@{name}(", "@main(")
    script = "".join(re.findall(r"module attributes.*", part, re.S))
    inputs = list(arguments_for(function, sizes))
    before = run_with(["-O0"], function, *inputs)
    for flags in re.findall(r"^// FLAGS: (.+)", text, re.M):
        after = run_with(["-O0"], cairn_opt(function + script, *shlex.split(flags)).stdout, *inputs)
        for old, new in zip(before, after, strict=True):
            np.testing.assert_array_equal(new, old, strict=True)


@pytest.mark.parametrize("rows", ["7", "?"])
def test_pack_and_unpack_place_each_element(run, rows):
    outer = "3" if rows == "7" else "?"
    plain, packed = f"tensor<{rows}x4xi32>", f"tensor<2x{outer}x2x3xi32>"
    tiling = "outer_dims_perm = [1, 0] inner_dims_pos = [1, 0] inner_tiles = [2, 3]"
    program = f"""func.func @main(%a: {plain}, %d: {packed}, %x: i32) -> ({packed}, {plain}) {{
      %p = linalg.pack %a padding_value(%x : i32) {tiling} into %d : {plain} -> {packed}
      %u = linalg.unpack %d {tiling} into %a : {packed} -> {plain}
      return %p, %u : {packed}, {plain}
    }}"""
    a, d = np.arange(28, dtype=np.int32).reshape(7, 4), np.arange(36, dtype=np.int32).reshape(2, 3, 2, 3)
    p, u = run(program, a, d, np.int32(-1))
    padded = np.pad(a, [(0, 2), (0, 0)], constant_values=-1)
    np.testing.assert_array_equal(p, padded.reshape(3, 3, 2, 2).transpose(2, 0, 3, 1))
    np.testing.assert_array_equal(u, d.transpose(1, 3, 0, 2).reshape(9, 4)[:7])


def test_tosa_pad_puts_each_amount_on_its_side(cairn_opt, run_with):
    source = (FOLDER / "tosa.mlir").read_text()
    function = source[source.index("func.func @given_filler") :]
    a = np.arange(10, dtype=np.int32).reshape(2, 5)
    (padded,) = run_with([], cairn_opt(function, "--tosa-to-tensor", "--canonicalize").stdout, a, np.int32([-1]))
    np.testing.assert_array_equal(padded, np.pad(a, [(1, 2), (3, 4)], constant_values=-1))
