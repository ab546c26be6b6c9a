"""Each script of transform_cases leaves its program's results as they were, and makes the IR that mlir-opt makes."""

import re

import numpy as np
import pytest
from test_like_mlir_opt import MLIR_OPT, normal_form, opt
from transform_cases import CASES, CLEAN, RAW, program, script

DYNAMIC_SIZE = 11
ELEMENTS = {"f32": np.float32, "i8": np.int8, "i32": np.int32, "i64": np.int64}


def small_integers(program):
    """Every order of summing these gives the same bits."""
    random = np.random.default_rng(0)
    for sizes, element in re.findall(r"%\w+: \w+<((?:[\d?]+x)*)(\w+)>", program.splitlines()[0]):
        shape = [DYNAMIC_SIZE if size == "?" else int(size) for size in sizes.split("x")[:-1]]
        yield random.integers(-9, 10, shape).astype(ELEMENTS[element])


@pytest.mark.parametrize("name", CASES)
def test_results_stay_the_same(run_with, tmp_path, name):
    case, schedule = CASES[name], tmp_path / "schedule.mlir"
    schedule.write_text(script(case.steps))
    inputs = list(small_integers(case.program))
    before = run_with(["-O0"], case.program, *inputs)
    after = run_with(["--schedule", schedule], case.program, *inputs)
    np.testing.assert_array_equal(after, before)


def by_case(text):
    return "\n".join(normal_form(text)).split("// -----")


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")
@pytest.mark.parametrize(("likeness", "flags"), [([RAW], []), ([RAW, CLEAN], ["--canonicalize", "--cse"])])
def test_same_as_mlir_opt(tools, likeness, flags):
    names = [name for name, case in CASES.items() if case.likeness in likeness]
    source = "\n// -----\n".join(CASES[name].program + script(CASES[name].steps) for name in names)
    ours, theirs = (opt(tool, source, "--transform-interpreter", *flags) for tool in (tools / "cairn-opt", MLIR_OPT))
    assert ours.stderr == theirs.stderr == ""
    pairs = zip(names, by_case(ours.stdout), by_case(theirs.stdout), strict=True)
    assert [name for name, our, their in pairs if our != their] == []


# ---- Fusion on buffers

BUFFER = "memref<10x6xf32>"
PRODUCE = "linalg.negf ins(a) outs(t)"
ROW = "%row = memref.subview %NAME[3, 0] [1, 6] [1, 1] : $a to memref<6xf32, strided<[1], offset: 18>>\n"
CLEAR_ROW = ROW + "linalg.fill ins(%zero : f32) outs(%row : memref<6xf32, strided<[1], offset: 18>>)"


def on_buffers(producer, between="", consumer="linalg.mul ins(t, b) outs(c)"):
    return program(
        "a=10x6 b=10x6 t=10x6 u=10x6 c=10x6",
        f"%zero = arith.constant 0.0 : f32\n{producer}\n{between}\n{consumer}",
        "memref",
    ).replace("return", f"linalg.sub ins(%c, %t : {BUFFER}, {BUFFER}) outs(%c : {BUFFER})\nreturn")


def tiled(cairn_opt, source, step="%t, %l:2 = structured.tile_using_for %m tile_sizes [4, 3]"):
    source += script(f"%m = match linalg.mul\n{step}")
    return cairn_opt(source, "--transform-interpreter", "--transform-drop-scripts", "--canonicalize").stdout


def places_of(name, text):
    """How deep each such op stands in the loops of its function."""
    return [len(indent) // 2 - 2 for indent in re.findall(rf"^( +){name} ", text, re.M)]


FUSIONS = {
    "plain": (on_buffers(PRODUCE), [2]),
    "past unrelated work": (on_buffers(PRODUCE, CLEAR_ROW.replace("NAME", "b")), [2]),
    "of a chain": (on_buffers("linalg.negf ins(a) outs(u)\nlinalg.negf ins(u) outs(t)"), [2, 2]),
    "into its own destination": (on_buffers(PRODUCE, consumer="linalg.mul ins(a, b) outs(t)"), [2]),
    "past a write to its input": (on_buffers(PRODUCE, CLEAR_ROW.replace("NAME", "a")), [0]),
    "past a write to its output": (on_buffers(PRODUCE, CLEAR_ROW.replace("NAME", "t")), [0]),
    "past a read of its output": (on_buffers(PRODUCE, "linalg.copy ins(t) outs(b)"), [0]),
    "into a consumer that overwrites its input": (on_buffers(PRODUCE, consumer="linalg.mul ins(t, b) outs(a)"), [0]),
}


@pytest.mark.parametrize("name", FUSIONS)
def test_fusion_on_buffers(cairn_opt, run_with, name):
    source, places = FUSIONS[name]
    fused = cairn_opt(tiled(cairn_opt, source), "--linalg-fuse-into-tiles").stdout
    assert places_of("linalg.negf", fused) == places
    inputs = list(small_integers(source))
    np.testing.assert_array_equal(run_with([], fused, *inputs), run_with(["-O0"], source, *inputs))


def test_producer_stays_unless_tiles_cover_it(cairn_opt, run_with):
    partial = tiled(cairn_opt, on_buffers(PRODUCE)).replace("constant 6 : index", "constant 3 : index")
    fused = cairn_opt(partial, "--linalg-fuse-into-tiles").stdout
    assert places_of("linalg.negf", fused) == [0, 2]
    inputs = list(small_integers(on_buffers(PRODUCE)))
    np.testing.assert_array_equal(run_with([], fused, *inputs), run_with(["-O0"], partial, *inputs))


# ---- --schedule

LAYERS = """func.func @main(%x: tensor<12x20xf32>, %w: tensor<20x32xf32>, %v: tensor<32xf32>) -> tensor<12xf32> {
  %h = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0]
      : (tensor<12x20xf32>, tensor<20x32xf32>) -> tensor<12x32xf32>
  %a = stablehlo.abs %h : tensor<12x32xf32>
  %y = stablehlo.dot_general %a, %v, contracting_dims = [1] x [0]
      : (tensor<12x32xf32>, tensor<32xf32>) -> tensor<12xf32>
  return %y : tensor<12xf32>
}"""


def test_schedule_leaves_other_ops_to_the_default(cairn_opt, run_with, tmp_path):
    schedule = tmp_path / "schedule.mlir"
    schedule.write_text(script("%m = match linalg.matmul\n%t, %l:2 = structured.fuse %m tile_sizes [3, 16]"))
    x, w, v = small_integers(LAYERS)
    np.testing.assert_array_equal(run_with(["--schedule", schedule], LAYERS, x, w, v)[0], abs(x @ w) @ v)
    flags = [f"--transform-preload-library=transform-library-paths={schedule}", "--cairn-pipeline"]
    clustered = cairn_opt(LAYERS, *flags, "--mlir-print-ir-after=plan-cluster").stderr
    assert "plan.dispatch" in clustered and "call @scheduled" in clustered and "memref<3x16xf32" in clustered


@pytest.mark.parametrize(
    ("text", "message"),
    [
        ("module {}", "has no transform.named_sequence @__transform_main"),
        (script("%m = match linalg.matmul\nstructured.vectorize %m vector_sizes [1, 1, 1]"), "needs a vector size"),
        (script("%m = match func.func\nstructured.vectorize %m"), "schedule.mlir:4:1: error"),
    ],
)
def test_schedule_that_cannot_apply(cairn, tmp_path, text, message):
    (tmp_path / "model.mlir").write_text(LAYERS)
    (tmp_path / "schedule.mlir").write_text(text)
    process = cairn("bench", tmp_path / "model.mlir", "--schedule", tmp_path / "schedule.mlir", status=1)
    assert message in process.stderr


def test_output_of_cairn_opt_runs(cairn_opt, run_with):
    case = CASES["vectorize partial tiles"]
    transformed = cairn_opt(case.program + script(case.steps), "--transform-interpreter").stdout
    a, b, c = small_integers(case.program)
    np.testing.assert_array_equal(run_with([], transformed, a, b, c)[0], a @ b + c)
