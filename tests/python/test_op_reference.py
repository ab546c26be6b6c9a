"""The examples of the op reference read, verify, and print as text that reads back to the same ops."""

import pathlib
import re
import shutil
import subprocess

import pytest

UPSTREAM = [
    "builtin",
    "func",
    "arith",
    "math",
    "complex",
    "cf",
    "scf",
    "affine",
    "index",
    "ub",
    "llvm",
    "spirv",
    "tensor",
    "memref",
    "linalg",
    "vector",
]
UPSTREAM += ["bufferization", "gpu", "nvvm"]
STABLEHLO = ["stablehlo", "chlo", "check"]
DIALECTS = [*UPSTREAM, "transform", *STABLEHLO, "executor", "linalg_ext", "plan", "rt", "sdy", "interpreter"]
DIALECTS += ["tensorrt"]
MLIR_OPT = shutil.which("mlir-opt-22")
CLEAR_FLAGS = b" <{fastmath = #arith.fastmath<none>}>"  # mlir-opt leaves these out of a few ops.
SYMBOLS = """
func.func private @idle()
func.func private @callee(f32) -> f32
func.func private @kernel(f32, tensor<8xf32>) -> tensor<8xf32>
func.func private @task(index, memref<8xf32>)
memref.global "private" @table : memref<2xi32> = uninitialized
"""
VALUES = """
%x: f32, %y: f32, %m: i32, %n: i32, %i: index, %j: index, %flag: i1, %z: complex<f32>,
%t: tensor<8xf32>, %t2: tensor<2x4xf32>, %row: tensor<4xf32>, %places: tensor<1xindex>,
%buffer: memref<8xf32>, %buffer2: memref<2x4xf32>, %bytes: memref<64xi8>,
%v: vector<4xf32>, %mask: vector<4xi1>, %lanes: vector<4xi32>
"""


SCRIPT = """
transform.named_sequence @same(%h: !transform.any_op {transform.readonly}) -> !transform.any_op {
  transform.yield %h : !transform.any_op
}
transform.named_sequence @example(%op: !transform.any_op, %other: !transform.any_op, %loop: !transform.op<"scf.for">,
                                  %value: !transform.any_value, %size: !transform.param<i64>)
"""


def as_script(example):
    sequences = example if example.startswith("transform.named") else f"{SCRIPT} {{\n{example}\ntransform.yield\n}}"
    return f"module attributes {{transform.with_named_sequence}} {{\n{sequences}\n}}"


def as_program(example):
    if re.match(r"(%[\w, %]+ = )?transform\.", example):
        return as_script(example)
    if example.startswith(
        (
            "module",
            "gpu.module",
            "gpu.binary",
            "func.func",
            "llvm.func",
            "spirv.module",
            "llvm.mlir.global",
            "memref.global",
            "sdy.mesh",
        )
    ):
        return example
    context = ", %context: !rt.execution_context" * ("%context" in example)
    return f"{SYMBOLS}func.func @example({VALUES}{context}) {{\n{example}\nreturn\n}}"


def as_stablehlo_programs(cairn_opt, texts):
    """These examples give their values any types. Each value starts as `none`, and the parser says what it needs."""
    bodies = [re.sub(r"(%\w+)", rf"\1_{i}", text) for i, text in enumerate(texts)]
    arguments = [{} for _ in texts]

    def as_function(body, types):
        signature = ", ".join(f"{name}: {type_}" for name, type_ in types.items())
        if body.startswith("stablehlo.return"):
            return f"func.func @example({signature}) {{\n{body}\n}}"
        if "@example" in body:  # The function serves as the example's own callee.
            result, type_ = body.split()[0], body.split()[-1]
            return f"func.func @example({signature}) -> {type_} {{\n{body}\nreturn {result} : {type_}\n}}"
        return f"func.func @example({signature}) {{\n{body}\nreturn\n}}"

    wanted = r"(%\w+_(\d+)) (?:is not defined|has type none, but is used here as (.*))"
    programs, previous = [], None
    while programs != previous:
        programs, previous = list(map(as_function, bodies, arguments)), programs
        errors = cairn_opt("\n// -----\n".join(programs), "--split-input-file", status=None).stderr
        for name, position, type_ in re.findall(wanted, errors):
            arguments[int(position)][name] = type_ or "none"
    return programs


@pytest.fixture(scope="module")
def examples(cairn_opt):
    """examples(dialect) gives the names of the dialect's ops, and a module of one module for each op."""
    sections = cairn_opt("", "--show-ops").stdout.split("\n### `")

    def collect(dialect):
        own = [text for text in sections if text.startswith(dialect + ".") and "```mlir" in text]
        texts = [re.search(r"```mlir\n(.*?)\n```", section, re.S)[1] for section in own]
        programs = as_stablehlo_programs(cairn_opt, texts) if dialect in STABLEHLO else map(as_program, texts)
        return [section.split("`")[0] for section in own], "".join(f"module {{\n{text}\n}}\n" for text in programs)

    return collect


@pytest.mark.parametrize("dialect", DIALECTS)
def test_examples_round_trip(cairn_opt, examples, dialect):
    names, program = examples(dialect)
    generic = cairn_opt(program, "--mlir-print-op-generic").stdout
    assert [name for name in names if f'"{name}"(' not in generic] == []
    custom = cairn_opt(generic).stdout
    assert dialect in (*STABLEHLO, "interpreter", "llvm") or not re.search(r'"\w+\.[\w.]+"\(', custom)
    assert cairn_opt(custom, "--mlir-print-op-generic").stdout == generic
    bytecode = cairn_opt(custom.encode(), "--emit-bytecode").stdout
    assert cairn_opt(bytecode).stdout.decode() == custom


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")
def test_examples_pass_both_ways_with_mlir_opt(cairn_opt, examples):
    program = "".join(examples(dialect)[1] for dialect in UPSTREAM).encode()
    generic = cairn_opt(program, "--mlir-print-op-generic").stdout

    def mlir_opt(data, *flags):
        return subprocess.check_output([MLIR_OPT, *flags], input=data, timeout=60)

    for form in [[], ["--mlir-print-op-generic"], ["--emit-bytecode"]]:
        theirs = mlir_opt(cairn_opt(program, *form).stdout, "--mlir-print-op-generic")
        assert theirs.replace(CLEAR_FLAGS, b"") == generic.replace(CLEAR_FLAGS, b"")
        assert cairn_opt(mlir_opt(program, *form), "--mlir-print-op-generic").stdout == generic
    for version in range(6):
        bytecode = mlir_opt(program, "--emit-bytecode", f"--emit-bytecode-version={version}")
        assert cairn_opt(bytecode, "--mlir-print-op-generic").stdout == generic


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")
def test_scripts_pass_both_ways_with_mlir_opt(cairn_opt, examples):
    """mlir-opt spells out default attributes, so both tools' texts are compared as it reads them."""

    def mlir_opt(data, *flags):
        return subprocess.check_output([MLIR_OPT, *flags], input=data, timeout=60)

    scripts = examples("transform")[1].encode()
    expected = mlir_opt(scripts)
    for form in [[], ["--mlir-print-op-generic"], ["--emit-bytecode"]]:
        assert mlir_opt(cairn_opt(scripts, *form).stdout) == expected
        assert mlir_opt(cairn_opt(mlir_opt(scripts, *form)).stdout) == expected


def test_page_is_current(cairn_opt):
    page = pathlib.Path(__file__).resolve().parents[2] / "docs" / "ops.md"
    is_current = page.read_text() == cairn_opt("", "--show-ops").stdout
    assert is_current, "run: build/bin/cairn-opt --show-ops -o docs/ops.md"
