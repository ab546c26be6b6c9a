"""The inner loops of products keep every accumulator in a register."""

import itertools
import re

import pytest
from machine import TARGETS

LANES = {"x86-64-v3": 8, "x86-64-v4": 16, "aarch64": 4}
LISTED = list(LANES) if "x86-64-v3" in TARGETS else TARGETS


def product_loops(cairn, folder, mlir, target):
    """The instructions of each innermost loop that multiplies and adds."""
    model, listing = folder / "model.mlir", folder / "model.s"
    model.write_text(mlir)
    cairn("compile", model, "--emit=asm", "-o", listing, f"--target={target}")
    loops = re.findall(r"; inner loop\n( +(\w+) .*? 0x\2)\n", listing.read_text(), re.DOTALL)
    return [
        [line.split(None, 1)[1] for line in body.splitlines()] for body, _ in loops if re.search("vfmadd|fmla", body)
    ]


def assert_no_moves_or_spills(loop):
    """A shift overwrites its operand, so scaling the loop's counter may start with a copy."""
    assert not [line for line in loop if "sp" in line or line.startswith(("vmovaps", "jmp", "orr v", "b "))]
    assert all(after.startswith("shl") for line, after in itertools.pairwise(loop) if line.startswith("mov "))


def register_tile(rows, columns, lanes):
    """c[rows, columns] += a[rows, k] * b[k, columns], in vectors, for several tiles of a."""
    vector, memref = f"vector<{lanes}xf32>", "memref<65536xf32>"
    cells = [(i, j) for i in range(rows) for j in range(columns)]
    types = ", ".join([vector] * len(cells))
    numbers = {0, 1, 64, *range(rows + 1), *range(0, (len(cells) + 1) * lanes, lanes)}
    lines = [f"func.func @main(%a: {memref}, %b: {memref}, %c: {memref}) {{"]
    lines += [f"%n{n} = arith.constant {n} : index" for n in numbers]
    lines += ["scf.for %tile = %n0 to %n64 step %n1 {"]
    lines += [f"%c{i}_{j} = vector.load %c[%n{n * lanes}] : {memref}, {vector}" for n, (i, j) in enumerate(cells)]
    carried = ", ".join(f"%old{i}_{j} = %c{i}_{j}" for i, j in cells)
    lines += [
        f"%sums:{len(cells)} = scf.for %k = %n0 to %n64 step %n1 iter_args({carried}) -> ({types}) {{",
        f"%depth = arith.muli %k, %n{rows} : index",
        "%row = arith.addi %tile, %depth : index",
        f"%column = arith.muli %k, %n{columns * lanes} : index",
    ]
    for j in range(columns):
        lines += [f"%at_b{j} = arith.addi %column, %n{j * lanes} : index"]
        lines += [f"%b{j} = vector.load %b[%at_b{j}] : {memref}, {vector}"]
    for i in range(rows):
        lines += [f"%at_a{i} = arith.addi %row, %n{i} : index", f"%x{i} = memref.load %a[%at_a{i}] : {memref}"]
        lines += [f"%a{i} = vector.broadcast %x{i} : f32 to {vector}"]
        lines += [f"%new{i}_{j} = math.fma %a{i}, %b{j}, %old{i}_{j} : {vector}" for j in range(columns)]
    lines += [f"scf.yield {', '.join(f'%new{i}_{j}' for i, j in cells)} : {types}", "}"]
    lines += [f"vector.store %sums#{n}, %c[%n{n * lanes}] : {memref}, {vector}" for n in range(len(cells))]
    return "\n".join([*lines, "}", "return", "}"])


@pytest.mark.parametrize(
    ("target", "rows", "columns"),
    [("x86-64-v3", 6, 2), ("x86-64-v3", 4, 3), ("x86-64-v4", 6, 4), ("x86-64-v4", 14, 2), ("x86-64-v4", 30, 1)],
)
def test_register_tile_has_only_loads_and_multiply_adds(cairn, tmp_path, target, rows, columns):
    if target not in LISTED:
        pytest.skip("lists x86-64 code")
    (loop,) = product_loops(cairn, tmp_path, register_tile(rows, columns, LANES[target]), target)
    assert_no_moves_or_spills(loop)
    broadcasts = rows if columns > 1 else 0  # With one user, a broadcast is part of the multiply-add.
    assert sum(line.startswith("v") for line in loop) == rows * columns + columns + broadcasts
    assert sum(not line.startswith("v") for line in loop) <= 6


@pytest.mark.parametrize("target", LISTED)
@pytest.mark.parametrize("element", ["f32", "f64"])
@pytest.mark.parametrize(("m", "k", "n"), [(512, 512, 512), (100, 300, 70), (1, 768, 3072)])
def test_scheduled_product_does_not_spill(cairn, tmp_path, target, element, m, k, n):
    a, b, c = (f"tensor<{x}x{y}x{element}>" for x, y in [(m, k), (k, n), (m, n)])
    mlir = f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %c = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : ({a}, {b}) -> {c}
      return %c : {c}
    }}"""
    loops = product_loops(cairn, tmp_path, mlir, target)
    assert loops
    for loop in loops:
        assert_no_moves_or_spills(loop)


@pytest.mark.parametrize("target", LISTED)
def test_values_that_outlive_a_loop_yield_to_its_accumulators(cairn, tmp_path, target):
    """Forty vectors are live across a loop that needs no register but those of its four sums."""
    vector, memref = f"vector<{LANES[target]}xf32>", "memref<4096xf32>"
    types = ", ".join([vector] * 4)
    lines = [f"func.func @main(%a: {memref}) {{"]
    lines += [f"%n{i} = arith.constant {16 * i} : index" for i in range(44)]
    lines += [f"%v{i} = vector.load %a[%n{i}] : {memref}, {vector}" for i in range(44)]
    carried = ", ".join(f"%old{i} = %v{40 + i}" for i in range(4))
    lines += [f"%sums:4 = scf.for %k = %n0 to %n40 step %n1 iter_args({carried}) -> ({types}) {{"]
    lines += [f"%new{i} = math.fma %old{i}, %old{i}, %old{i} : {vector}" for i in range(4)]
    lines += [f"scf.yield %new0, %new1, %new2, %new3 : {types}", "}"]
    stored = [f"%sums#{i}" for i in range(4)] + [f"%v{i}" for i in range(40)]
    lines += [f"vector.store {value}, %a[%n{i}] : {memref}, {vector}" for i, value in enumerate(stored)]
    (loop,) = product_loops(cairn, tmp_path, "\n".join([*lines, "return", "}"]), target)
    assert_no_moves_or_spills(loop)
