"""The examples of the op reference read, verify, and print as text that reads back to the same ops."""

import pathlib
import re
import subprocess

import pytest

DIALECTS = ["builtin", "func", "arith", "math", "complex", "cf", "scf", "tensor", "memref", "vector"]
DIALECTS += ["linalg", "linalg_ext", "plan", "rt"]
SYMBOLS = """
func.func private @callee(f32) -> f32
func.func private @kernel(f32, tensor<8xf32>) -> tensor<8xf32>
func.func private @task(index, memref<8xf32>)
memref.global "private" @table : memref<2xi32> = uninitialized
"""
VALUES = """
%x: f32, %y: f32, %m: i32, %n: i32, %i: index, %j: index, %flag: i1, %z: complex<f32>,
%t: tensor<8xf32>, %t2: tensor<2x4xf32>, %row: tensor<4xf32>,
%buffer: memref<8xf32>, %buffer2: memref<2x4xf32>, %bytes: memref<64xi8>,
%v: vector<4xf32>, %mask: vector<4xi1>, %lanes: vector<4xi32>, %context: !rt.execution_context
"""


@pytest.fixture(scope="module")
def opt(tools):
    def command(text, *flags):
        process = subprocess.run([tools / "cairn-opt", *flags], input=text, capture_output=True, text=True, timeout=60)
        assert process.returncode == 0, process.stderr
        return process.stdout

    return command


def as_program(example):
    if example.startswith(("module", "func.func", "memref.global")):
        return example
    return f"{SYMBOLS}func.func @example({VALUES}) {{\n{example}\nreturn\n}}"


@pytest.mark.parametrize("dialect", DIALECTS)
def test_examples_round_trip(opt, dialect):
    sections = [text for text in opt("", "--show-ops").split("\n### `") if text.startswith(dialect + ".")]
    names = [section.split("`")[0] for section in sections]
    examples = [re.search(r"```mlir\n(.*?)\n```", section, re.S)[1] for section in sections]
    programs = "\n// -----\n".join(map(as_program, examples))

    generic = opt(programs, "--split-input-file", "--mlir-print-op-generic")
    for name, program in zip(names, generic.split("// -----"), strict=True):
        assert f'"{name}"(' in program
    custom = opt(generic, "--split-input-file")
    assert not re.search(r'"\w+\.[\w.]+"\(', custom)
    assert opt(custom, "--split-input-file", "--mlir-print-op-generic") == generic


def test_page_is_current(opt):
    page = pathlib.Path(__file__).resolve().parents[2] / "docs" / "ops.md"
    is_current = page.read_text() == opt("", "--show-ops")
    assert is_current, "run: build/bin/cairn-opt --show-ops -o docs/ops.md"
