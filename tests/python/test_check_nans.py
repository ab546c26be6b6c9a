"""--check-nans blames the op whose NaN reached a result, and no other."""

import re

import numpy as np
import pytest
from machine import TARGETS

GUARDED = """func.func @main(%x: tensor<3xf32>) -> tensor<3xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<3xf32>
  %log = stablehlo.log %x : tensor<3xf32>
  %root = stablehlo.sqrt %log : tensor<3xf32> loc("train.py":7:3)
  %is_positive = stablehlo.compare GT, %x, %zero : (tensor<3xf32>, tensor<3xf32>) -> tensor<3xi1>
  %y = stablehlo.select %is_positive, %root, %zero : tensor<3xi1>, tensor<3xf32>
  return %y : tensor<3xf32>
}"""

# The state falls by one on each turn. The logarithm stands first, but its operand turns negative later.
LOOP = """func.func @main(%x: tensor<f32>) -> (tensor<f32>, tensor<f32>) {
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %end = stablehlo.constant dense<-5.0> : tensor<f32>
  %r:3 = stablehlo.while(%left = %x, %logs = %one, %roots = %one) : tensor<f32>, tensor<f32>, tensor<f32>
  cond {
    %goes_on = stablehlo.compare GT, %left, %end : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %log = stablehlo.log %left : tensor<f32>
    %next = stablehlo.subtract %left, %one : tensor<f32>
    %root = stablehlo.sqrt %next : tensor<f32>
    %more_logs = stablehlo.add %logs, %log : tensor<f32>
    %more_roots = stablehlo.add %roots, %root : tensor<f32>
    stablehlo.return %next, %more_logs, %more_roots : tensor<f32>, tensor<f32>, tensor<f32>
  }
  return %r#1, %r#2 : tensor<f32>, tensor<f32>
}"""

STRUCTURED = """func.func @main(%x: tensor<3xf32>) -> (tensor<3xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<3xf32>
  %squares = linalg.mul ins(%x, %x : tensor<3xf32>, tensor<3xf32>) outs(%empty : tensor<3xf32>) -> tensor<3xf32>
  %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%partial = %zero) -> f32 {
    %item = tensor.extract %x[%i] : tensor<3xf32>
    %root = math.sqrt %item : f32
    %next = arith.addf %partial, %root : f32
    scf.yield %next : f32
  }
  return %squares, %sum : tensor<3xf32>, f32
}"""


@pytest.fixture
def blame(cairn):
    def run_checked(source, literal, *flags):
        return cairn("run", "-", "--check-nans", "--input", literal, *flags, input=source, status=1).stderr

    return run_checked


@pytest.mark.parametrize("flag", ["-O0", *(f"--target={target}" for target in TARGETS)])
def test_a_discarded_nan_is_not_blamed(blame, run_with, flag):
    (clean,) = run_with([flag, "--check-nans"], GUARDED, np.array([-1, 1, np.e], np.float32))
    np.testing.assert_allclose(clean, [0, 0, 1], rtol=1e-6)
    assert blame(GUARDED, "3xf32=-1,0.5,2", flag).splitlines() == [
        "<stdin>:4:11: error: 'stablehlo.sqrt' made a NaN",
        GUARDED.splitlines()[3],
        "          ^",
        "note: this op comes from train.py:7:3",
    ]


@pytest.mark.parametrize("element", ["bf16", "f16", "f64", "f8E4M3FN"])
def test_other_floats(blame, element):
    assert "'stablehlo.sqrt' made a NaN" in blame(GUARDED.replace("f32", element), f"3x{element}=-1,0.5,2")


def test_the_earliest_turn_wins(blame):
    assert blame(LOOP, "f32=3.5").startswith(
        "<stdin>:11:13: error: 'stablehlo.sqrt' made a NaN, after 3 full turns of the outermost loop"
    )


def test_loops_and_scalars_below_stablehlo(blame):
    assert blame(STRUCTURED, "3xf32=1,-1,2").startswith(
        "<stdin>:10:13: error: 'math.sqrt' made a NaN, after 1 full turn "
    )
    assert "a NaN came in with argument 0 of 'main'" in blame(STRUCTURED, "3xf32=1,-1,nan")


def test_a_saved_program_of_any_size_checks_too(cairn, tmp_path):
    source = "func.func @main(%x: T) -> T {\n  %y = stablehlo.log %x : T\n  return %y : T\n}".replace(
        "T", "tensor<?xf32>"
    )
    saved = tmp_path / "log.cairn"
    cairn("compile", "-", "--check-nans", "-o", saved, input=source)
    assert cairn("run", saved, "--input", "2xf32=1,1").stdout == "2xf32=0,0\n"
    assert ":2:8: error: 'stablehlo.log' made" in cairn("run", saved, "--input", "3xf32=1,1,-1", status=1).stderr


def test_what_cannot_be_checked_is_refused(cairn, blame, tmp_path):
    assert "no memrefs" in blame("func.func @main(%x: memref<f32>) {\n  return\n}", "f32=1")
    flags = ["--check-nans", "--emit=c", "-o", tmp_path / "model.c"]
    assert "needs Cairn's runtime" in cairn("compile", "-", *flags, input=GUARDED, status=1).stderr


def random_step(random, values, line):
    """Gives an op's text, its numbers, and for each the line to blame, or infinity."""
    a, b, c = random.integers(max(0, len(values) - 4), len(values), 3)
    (x, x_blame), (y, y_blame), (z, _) = values[a], values[b], values[c]
    text, numbers, inherited = [
        (f"stablehlo.sqrt %v{a}", np.sqrt(x), x_blame),
        (f"stablehlo.negate %v{a}", -x, x_blame),
        (f"stablehlo.minimum %v{a}, %v{b}", np.minimum(x, y), np.minimum(x_blame, y_blame)),
        (f"stablehlo.reverse %v{a}, dims = [0]", x[::-1], x_blame[::-1]),
        (f"stablehlo.select %is_positive{c}, %v{a}, %v{b}", np.where(z > 0, x, y), np.where(z > 0, x_blame, y_blame)),
    ][random.integers(5)]
    return text, numbers, np.where(np.isnan(numbers), np.minimum(inherited, line), np.inf)


@pytest.mark.parametrize("seed", range(30))
def test_random_graphs_against_numpy(cairn, seed):
    random = np.random.default_rng(seed)
    values = [(np.array([-4, 9, 16, 1, 25], np.float32), np.full(5, np.inf))]
    lines = ["func.func @main(%v0: T) -> T { %zero = stablehlo.constant dense<0.0> : T"]
    for i in range(14):
        with np.errstate(invalid="ignore"):
            text, *value = random_step(random, values, i + 2)
        test = f"%is_positive{i} = stablehlo.compare GT, %v{i}, %zero : (T, T) -> tensor<5xi1>"
        lines.append(f"{test} %v{i + 1} = {text} : {'tensor<5xi1>, ' * ('select' in text)}T")
        values.append(value)
    source = re.sub(r"\bT\b", "tensor<5xf32>", "\n".join([*lines, "return %v14 : T }"]))
    line = values[-1][1].min()
    process = cairn("run", "-", "--check-nans", "--input=5xf32=-4,9,16,1,25", input=source, status=int(line < np.inf))
    assert process.stderr.startswith(f"<stdin>:{line:.0f}:") or line == np.inf
