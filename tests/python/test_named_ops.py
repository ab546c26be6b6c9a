"""Linalg's named ops, on programs made from the subscripts that the op reference gives for each."""

import re
import shutil
import subprocess

import numpy as np
import pytest

MLIR_OPT = shutil.which("mlir-opt-22")
STRIDES, DILATIONS = [2, 1, 3], [1, 3, 2]


def tensor_type(shape, element):
    return "tensor<" + "".join(f"{size}x" for size in shape) + element + ">"


class TabledOp:
    """One op with a different extent for each loop, and with strides and dilations if it takes them."""

    def __init__(self, name, subscripts):
        self.name = name
        self.operands = [operand.split() for operand in re.split(",|->", subscripts)]
        letters = sorted(set(re.findall("[a-zA-Z]", subscripts)))
        self.extents = {letter: 2 + i % 3 for i, letter in enumerate(letters)}
        windows = [subscript for subscript in self.operands[0] if "+" in subscript]
        self.is_strided = bool(windows) and not re.fullmatch(r"conv_\dd", name)
        self.steps = {
            window: (STRIDES[i], DILATIONS[i]) if self.is_strided else (1, 1) for i, window in enumerate(windows)
        }
        self.is_quantized = name.endswith("_q") or name.startswith("quantized")
        last = {letter: extent - 1 for letter, extent in self.extents.items()}
        self.shapes = [[self.position(subscript, last) + 1 for subscript in operand] for operand in self.operands]

    def position(self, subscript, loops):
        stride, dilation = self.steps.get(subscript, (1, 0))
        return stride * loops[subscript[0]] + dilation * loops[subscript[-1]]

    def text(self, result, operands):
        """The op on three named values of i8, i8 and i32 elements, and on the zero points %p and %q."""
        a, b, c = self.types()
        attributes = ""
        if self.is_strided:
            count = len(self.steps)
            strides, dilations = (f"dense<{steps[:count]}> : tensor<{count}xi64>" for steps in (STRIDES, DILATIONS))
            attributes = f"{{strides = {strides}, dilations = {dilations}}}"
        points, point_types = (", %p, %q", ", i32, i32") if self.is_quantized else ("", "")
        return (
            f"{result} = linalg.{self.name} {attributes} ins({operands[0]}, {operands[1]}{points} : "
            f"{a}, {b}{point_types}) outs({operands[2]} : {c}) -> {c}"
        )

    def types(self):
        return [tensor_type(shape, element) for shape, element in zip(self.shapes, ["i8", "i8", "i32"], strict=True)]

    def function(self):
        a, b, c = self.types()
        return f"""func.func @{self.name}(%a: {a}, %b: {b}, %c: {c}, %p: i32, %q: i32) -> {c} {{
          {self.text("%r", ["%a", "%b", "%c"])}
          return %r : {c}
        }}\n"""


@pytest.fixture(scope="module")
def tabled_ops(cairn_opt):
    found = re.findall(r"### `linalg\.(\w+)`\s+[^`\n]*`([^`]*->[^`]*)`", cairn_opt("", "--show-ops").stdout)
    assert len(found) == 59
    return [TabledOp(name, subscripts) for name, subscripts in found]


def pointwise_function(name, input_count, element):
    type_ = tensor_type([3], element)
    inputs = ["%c" if name == "select" else "%a", "%b", "%a"][:input_count]
    types = ["tensor<3xi1>" if value == "%c" else type_ for value in inputs]
    return f"""func.func @{name}_{element}(%a: {type_}, %b: {type_}, %c: tensor<3xi1>) -> {type_} {{
      %r = linalg.{name} ins({", ".join(inputs)} : {", ".join(types)}) outs(%a : {type_}) -> {type_}
      return %r : {type_}
    }}\n"""


UNARY = ["exp", "log", "abs", "ceil", "floor", "negf", "reciprocal", "round", "sqrt", "rsqrt", "square", "tanh", "erf"]
POINTWISE = [
    *((name, 1, "f32") for name in UNARY),
    *((name, 2, element) for name in ["add", "sub", "mul", "div", "max", "min"] for element in ["f32", "i16"]),
    *[("add", 2, "i1"), ("mul", 2, "i1"), ("div_unsigned", 2, "i8"), ("powf", 2, "f64"), ("select", 3, "f32")],
]


@pytest.mark.skipif(not MLIR_OPT, reason="needs mlir-opt-22")
@pytest.mark.parametrize("flags", [[], ["--linalg-generalize-named-ops"]])
def test_ops_mean_what_they_do_in_mlir(cairn_opt, tabled_ops, flags):
    program = "".join([op.function() for op in tabled_ops] + [pointwise_function(*op) for op in POINTWISE]).encode()
    theirs = subprocess.check_output([MLIR_OPT, *flags], input=program, timeout=60)
    assert cairn_opt(program, *flags).stdout.decode() == theirs.decode()
    bytecode = subprocess.check_output([MLIR_OPT, "--emit-bytecode"], input=program, timeout=60)
    assert cairn_opt(bytecode, *flags).stdout == theirs


def expected_result(op, a, b, c, zero_points):
    """By the op's subscripts, one point at a time."""
    c = c.copy()
    p, q = zero_points if op.is_quantized else (0, 0)
    for point in np.ndindex(*op.extents.values()):
        loops = dict(zip(op.extents, point, strict=True))
        at_a, at_b, at_c = (tuple(op.position(subscript, loops) for subscript in operand) for operand in op.operands)
        x = int(a[at_a]) % 256 if op.name.endswith("unsigned") else int(a[at_a])
        if "max" in op.name or "min" in op.name:
            c[at_c] = (max if "max" in op.name else min)(c[at_c], x)
        else:
            c[at_c] += x if "sum" in op.name else (x - p) * (int(b[at_b]) - q)
    return c


def test_ops_compute_what_their_subscripts_say(run_with, tabled_ops):
    rng = np.random.default_rng(0)
    arrays, arguments, lines, expected = [], [], [], []
    for i, op in enumerate(tabled_ops):
        a, b = (rng.integers(-128, 128, shape, dtype=np.int8) for shape in op.shapes[:2])
        c = rng.integers(0, 100, op.shapes[2], dtype=np.int32)
        names = [f"%a{i}", f"%b{i}", f"%c{i}"]
        arrays += [a, b, c]
        arguments += [f"{name}: {type_}" for name, type_ in zip(names, op.types(), strict=True)]
        lines.append(op.text(f"%r{i}", names))
        expected.append(expected_result(op, a, b, c, (3, -5)))
    types = ", ".join(op.types()[2] for op in tabled_ops)
    program = f"""func.func @main({", ".join(arguments)}, %p: i32, %q: i32) -> ({types}) {{
      {" ".join(lines)}
      return {", ".join(f"%r{i}" for i in range(len(lines)))} : {types}
    }}"""
    for flags in [["-O0"], []]:
        results = run_with(flags, program, *arrays, np.int32(3), np.int32(-5))
        for op, got, wanted in zip(tabled_ops, results, expected, strict=True):
            np.testing.assert_array_equal(got, wanted, op.name)
