"""A program under construction: its text, how NumPy evaluates it, and how far each value may be from that.

Most floats hold small whole numbers, for which every order of summation gives the same bits, so a wrong element
cannot hide in a tolerance. Each value carries a bound on its size and on its rounding error; ops that are not
continuous take only values whose error is zero.
"""

import dataclasses
import math
import random
import re

import ml_dtypes
import numpy as np

FLOATS = {"f32": np.float32, "f64": np.float64, "f16": np.float16, "bf16": ml_dtypes.bfloat16}
INTEGERS = {f"{sign}i{bits}": np.dtype(f"{sign}int{bits}") for sign in ("", "u") for bits in (8, 16, 32, 64)}
ORDERED = {**FLOATS, **INTEGERS, "i1": np.bool_}
COMPLEX = "complex<f32>"  # Its bound and error are those of each part.
NARROW = {"f8E4M3FN": ml_dtypes.float8_e4m3fn, "i4": ml_dtypes.int4}  # These only hold small, exact values.
DTYPES = {**ORDERED, **NARROW, COMPLEX: np.complex64}
SMALL = 7  # The bound of inputs and of loop state.


@dataclasses.dataclass(eq=False)
class Value:
    shape: tuple
    dtype: str
    bound: float = math.inf
    error: float = 0
    name: str = ""

    @property
    def type(self):
        return "tensor<" + "".join(f"{size}x" for size in self.shape) + self.dtype + ">"

    @property
    def size(self):
        return math.prod(self.shape)

    @property
    def rank(self):
        return len(self.shape)

    def reshaped(self, shape):
        return Value(tuple(shape), self.dtype, self.bound, self.error)


def computed(shape, dtype, bound, error=0, roundings=1):
    """A result whose true size is at most `bound`. With no `error` it is a whole number, exact if that fits."""
    if dtype in FLOATS or dtype == COMPLEX:
        epsilon = float(ml_dtypes.finfo(DTYPES[dtype]).eps)
        if error or bound > 2 / epsilon:
            error += roundings * epsilon * (bound + error)
    elif dtype == "i1":
        bound = 1
    elif dtype in INTEGERS and bound > np.iinfo(INTEGERS[dtype]).max:
        bound = math.inf
    return Value(tuple(shape), dtype, bound, error)


def mixture(shape, values):
    """A result whose elements are picked from `values`."""
    return Value(tuple(shape), values[0].dtype, max(v.bound for v in values), max(v.error for v in values))


def as_reference(array, dtype):
    """The reference computes floats in 64 bits, and wraps integers as the program does."""
    array = np.asarray(array)
    if dtype == COMPLEX:
        return array.astype(np.complex128)
    if dtype in FLOATS or dtype in NARROW:
        return array.astype(np.float64)
    if dtype in INTEGERS and array.dtype.kind == "f":
        array = array.astype(np.int64)
    return array.astype(DTYPES[dtype])


def largest_part(array):
    array = array.astype(complex)
    return float(max(np.abs(array.real).max(initial=0), np.abs(array.imag).max(initial=0)))


def names(values):
    return ", ".join(value.name for value in values)


def types(values):
    return ", ".join(value.type for value in values)


def function_text(arguments, lines, results):
    parameters = ", ".join(f"{value.name}: {value.type}" for value in arguments)
    body = "\n".join([*lines, f"return {names(results)} : {types(results)}"]).replace("\n", "\n  ")
    return f"func.func @main({parameters}) -> ({types(results)}) {{\n  {body}\n}}\n"


@dataclasses.dataclass
class Statement:
    text: str
    results: list
    evaluate: object  # From the arrays of all values so far, by name, to those of the results.

    def mentioned(self):
        return set(re.findall(r"%\w+", self.text))


class Block:
    def __init__(self, program, parent=None, arguments=()):
        self.program = program
        self.random = program.random
        self.depth = parent.depth + 1 if parent else 0
        self.arguments = [program.named(argument) for argument in arguments]
        self.values = [*(parent.values if parent else []), *self.arguments]
        self.statements = []

    def emit(self, op, operands, results, evaluate, attributes="", regions=()):
        """Adds an op in generic form. `evaluate` takes the arrays by name, and gives a list."""
        results = [self.program.named(result) for result in results]
        text = f'{names(results)} = "stablehlo.{op}"({names(operands)})'
        text += f" ({', '.join(regions)})" if regions else ""
        text += f" {{{attributes}}}" if attributes else ""
        self.statements.append(Statement(f"{text} : ({types(operands)}) -> ({types(results)})", results, evaluate))
        self.values += results
        return results

    def op(self, op, operands, result, function, attributes="", regions=()):
        """The same for an op of one result, which `function` computes from the operands' arrays."""

        def evaluate(arrays):
            return [function(*(arrays[operand.name] for operand in operands))]

        return self.emit(op, operands, [result], evaluate, attributes, regions)[0]

    def region(self, results):
        parameters = ", ".join(f"{value.name}: {value.type}" for value in self.arguments)
        ending = f'"stablehlo.return"({names(results)}) : ({types(results)}) -> ()'
        body = "\n".join([*(statement.text for statement in self.statements), ending]).replace("\n", "\n  ")
        return f"{{\n^bb0({parameters}):\n  {body}\n}}"

    def run(self, arrays, arguments, results):
        arrays.update(zip((value.name for value in self.arguments), arguments, strict=True))
        for statement in self.statements:
            for value, array in zip(statement.results, statement.evaluate(arrays), strict=True):
                arrays[value.name] = as_reference(array, value.dtype).reshape(value.shape)
        return [arrays[value.name] for value in results]


class Program:
    def __init__(self, seed):
        self.random = random.Random(seed)
        self.numbers = np.random.default_rng(seed)
        # Large programs cross the boundaries of tiles and of threads' shares.
        self.most_elements = self.random.choices([60, 3000, 100_000, 1_200_000], [30, 45, 23, 2])[0]
        self.emphasis = {}  # Factors for the weights of generators.
        self.name_count = 0
        self.inputs = {}
        self.results = []
        self.body = Block(self)

    def named(self, value):
        self.name_count += 1
        return dataclasses.replace(value, name=f"%v{self.name_count}")

    def small_numbers(self, shape, dtype, low=-SMALL, high=SMALL):
        low, high = (0, 1) if dtype == "i1" else (0 if dtype.startswith("u") else low, high)
        numbers = self.numbers.integers(low, high + 1, shape)
        if dtype == COMPLEX:
            numbers = numbers + 1j * self.numbers.integers(low, high + 1, shape)
        return as_reference(numbers, dtype)

    def add_input(self, array, dtype):
        value = self.named(computed(array.shape, dtype, largest_part(array)))
        self.inputs[value] = array
        return value

    def evaluate(self):
        """The reference's array for every value outside regions, by name."""
        arrays = {value.name: array for value, array in self.inputs.items()}
        with np.errstate(over="ignore"):
            self.body.run(arrays, [], [])
        return arrays

    def extract(self, results):
        """The text of the part that `results` need, and its arguments."""
        needed, lines = {value.name for value in results}, []
        for statement in reversed(self.body.statements):
            if any(value.name in needed for value in statement.results):
                needed |= statement.mentioned()
                lines.append(statement.text)
        arguments = [value for value in self.inputs if value.name in needed]
        return function_text(arguments, reversed(lines), results), arguments
