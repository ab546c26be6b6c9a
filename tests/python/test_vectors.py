"""Vectors of any rank and size compute what NumPy does, however they are cut into registers."""

import itertools

import numpy as np
import pytest

PADDING = -7


def typed(kind, shape, element="f32"):
    return f"{kind}<{''.join(f'{size}x' for size in shape)}{element}>"


def listed(items, form="{}"):
    return ", ".join(map(form.format, items))


class Program:
    """Builds one function op by op, with NumPy's value for each vector."""

    def __init__(self, seed):
        self.random = np.random.default_rng(seed)
        self.lines, self.inputs, self.results = [], [], []

    def op(self, text):
        self.lines.append(f"%v{len(self.lines)} = {text}")
        return f"%v{len(self.lines) - 1}"

    def indices(self, numbers):
        return listed([self.op(f"arith.constant {number} : index") for number in numbers])

    def tensor(self, shape):
        self.inputs.append(self.random.integers(-4, 5, shape).astype(np.float32))
        return f"%in{len(self.inputs) - 1}", self.inputs[-1]

    def vector(self, shape):
        name, array = self.tensor(shape)
        types = f"{typed('tensor', shape)}, {typed('vector', shape)}"
        return self.op(f"vector.transfer_read {name}[{self.indices([0] * len(shape))}], %padding : {types}"), array

    def mask(self, shape):
        """A box, or else a random one."""
        if self.random.random() < 0.5:
            (name, array), zero = self.vector(shape), self.op(f"arith.constant dense<0.0> : {typed('vector', shape)}")
            return self.op(f"arith.cmpf ogt, {name}, {zero} : {typed('vector', shape)}"), array > 0
        bounds = [self.random.integers(1, size + 2) for size in shape]
        array = np.zeros(shape, bool)
        array[tuple(map(slice, bounds))] = True
        return self.op(f"vector.create_mask {self.indices(bounds)} : {typed('vector', shape, 'i1')}"), array

    def expect(self, name, array):
        tensor, vector = typed("tensor", array.shape), typed("vector", array.shape)
        if not array.shape:
            name = self.op(f"vector.broadcast {name} : f32 to {vector}")
        empty, zeros = self.op(f"tensor.empty() : {tensor}"), self.indices([0] * array.ndim)
        self.results.append((self.op(f"vector.transfer_write {name}, {empty}[{zeros}] : {vector}, {tensor}"), array))

    def shape(self, rank):
        return [int(self.random.choice([1, 2, 3, 8, 11, 16] if i == rank - 1 else [1, 2, 3, 5])) for i in range(rank)]

    def check(self, run):
        arguments = listed([f"%in{i}: {typed('tensor', array.shape)}" for i, array in enumerate(self.inputs)])
        types = listed([typed("tensor", array.shape) for _, array in self.results])
        body = "\n".join([f"%padding = arith.constant {PADDING}.0 : f32", *self.lines])
        returned = listed([name for name, _ in self.results])
        actual = run(
            f"func.func @main({arguments}) -> ({types}) {{\n{body}\nreturn {returned} : {types}\n}}", *self.inputs
        )
        for result, (_, expected) in zip(actual, self.results, strict=True):
            np.testing.assert_array_equal(result, expected)


def transfer(program, is_read):
    """Any axes in any order, perhaps past the end, masked, or repeated."""
    random = program.random
    base, array = program.tensor([int(size) for size in random.integers(1, 12, random.integers(1, 4))])
    axes = [int(axis) for axis in random.permutation(array.ndim)[: random.integers(1, array.ndim + 1)]]
    if is_read and random.random() < 0.3:
        axes.insert(random.integers(len(axes) + 1), None)
    shape, start = program.shape(len(axes)), [int(random.integers(size)) for size in array.shape]
    in_order = sorted((axis, i) for i, axis in enumerate(axes) if axis is not None)
    mask, is_on = program.mask([shape[i] for _, i in in_order]) if random.random() < 0.5 else (None, None)
    written, values = (None, np.full(shape, PADDING, np.float32)) if is_read else program.vector(shape)
    updated = array.copy()
    for point in itertools.product(*map(range, shape)):
        place = tuple(first + (point[axes.index(axis)] if axis in axes else 0) for axis, first in enumerate(start))
        if all(np.less(place, array.shape)) and (not mask or is_on[tuple(point[i] for _, i in in_order)]):
            if is_read:
                values[point] = array[place]
            else:
                updated[place] = values[point]
    subscripts = listed(["0" if axis is None else f"d{axis}" for axis in axes])
    order = f"affine_map<({listed(range(array.ndim), 'd{}')}) -> ({subscripts})>"
    tail = f"{f', {mask}' if mask else ''} {{permutation_map = {order}}}"
    place, tensor, vector = f"{base}[{program.indices(start)}]", typed("tensor", array.shape), typed("vector", shape)
    if is_read:
        program.expect(program.op(f"vector.transfer_read {place}, %padding{tail} : {tensor}, {vector}"), values)
    else:
        program.results.append(
            (program.op(f"vector.transfer_write {written}, {place}{tail} : {vector}, {tensor}"), updated)
        )


def move_once(program, name, array):
    random, source = program.random, typed("vector", array.shape)
    kind, row = random.integers(8), int(random.integers(array.shape[0]))
    if kind == 0:
        order = [int(axis) for axis in random.permutation(array.ndim)]
        text, result = f"vector.transpose {name}, {order} : {source} to RESULT", array.transpose(order)
    elif kind == 1:
        text, result = f"vector.shape_cast {name} : {source} to RESULT", array.reshape(array.shape[::-1])
    elif kind == 2 and array.ndim < 3:
        text, result = f"vector.broadcast {name} : {source} to RESULT", np.stack([array] * 2)
    elif kind == 3 and array.ndim > 1:
        position = program.indices([row]) if random.random() < 0.5 else row
        text, result = f"vector.extract {name}[{position}] : RESULT from {source}", array[row]
    elif kind == 4:
        lists = f"offsets = [{row}], sizes = [{len(array) - row}], strides = [1]"
        text, result = f"vector.extract_strided_slice {name} {{{lists}}} : {source} to RESULT", array[row:]
    elif kind == 5:
        (part, values), result = program.vector([int(random.integers(array.shape[-1])) + 1]), array.copy()
        offsets = [size - 1 for size in array.shape[:-1]] + [array.shape[-1] - len(values)]
        result[(*offsets[:-1], slice(offsets[-1], None))] = values
        text = f"vector.insert_strided_slice {part}, {name} {{offsets = {offsets}, strides = [1]}}"
        text += f" : {typed('vector', values.shape)} into {source}"
    elif kind == 6:
        picks = [int(pick) for pick in random.integers(2 * len(array), size=5)]
        text, result = f"vector.shuffle {name}, {name} {picks} : {source}, {source}", np.concatenate([array] * 2)[picks]
    else:
        text, result = f"arith.addf {name}, {name} : {source}", array * 2
    return program.op(text.replace("RESULT", typed("vector", result.shape))), result


def movement(program):
    name, array = program.vector(program.shape(program.random.integers(1, 4)))
    for _ in range(4):
        name, array = move_once(program, name, array)
    program.expect(name, array)


def masked(program, text, shape, result):
    """Returns the op's result, and the points at which it works."""
    if program.random.random() < 0.5:
        return program.op(text), np.ones(shape, bool)
    mask, is_on = program.mask(shape)
    return program.op(f"vector.mask {mask} {{ {text} }} : {typed('vector', shape, 'i1')} -> {result}"), is_on


def accumulator(program, shape):
    return (*program.vector(shape), typed("vector", shape)) if shape else ("%padding", np.float32(PADDING), "f32")


def reduction(program):
    shape = program.shape(program.random.integers(1, 4))
    axes = sorted(map(int, program.random.permutation(len(shape))[: program.random.integers(len(shape)) + 1]))
    kinds = [("add", np.add, 0), ("maximumf", np.maximum, -np.inf), ("minnumf", np.minimum, np.inf)]
    (kind, combine, neutral), (name, array) = kinds[program.random.integers(len(kinds))], program.vector(shape)
    acc, start, result = accumulator(program, [size for i, size in enumerate(shape) if i not in axes])
    text = f"vector.multi_reduction <{kind}>, {name}, {acc} {axes} : {typed('vector', shape)} to {result}"
    name, is_on = masked(program, text, shape, result)
    program.expect(name, np.asarray(combine(start, combine.reduce(np.where(is_on, array, neutral), tuple(axes)))))


def contraction(program):
    forms = ["ik,kj->ij", "ik,jk->ij", "ki,kj->ji", "ik,k->i", "k,kj->j", "k,k->", "bik,bkj->bij", "ik,ik->i"]
    form = forms[program.random.integers(len(forms))]
    subscripts = form.replace("->", ",").split(",")
    loops = sorted(set("".join(subscripts)))
    sizes = {loop: int(program.random.choice([1, 3, 8, 10])) for loop in loops}
    (a, left), (b, right) = (program.vector([sizes[loop] for loop in own]) for own in subscripts[:2])
    acc, start, result = accumulator(program, [sizes[loop] for loop in subscripts[2]])
    maps = listed([f"affine_map<({listed(loops)}) -> ({listed(own)})>" for own in subscripts])
    iterators = listed(['"parallel"' if loop in subscripts[2] else '"reduction"' for loop in loops])
    text = f"vector.contract {{indexing_maps = [{maps}], iterator_types = [{iterators}]}} {a}, {b}, {acc}"
    text += f" : {typed('vector', left.shape)}, {typed('vector', right.shape)} into {result}"
    name, is_on = masked(program, text, [sizes[loop] for loop in loops], result)
    program.expect(name, np.asarray(start + np.einsum(f"{''.join(loops)},{form}", is_on, left, right)))


KINDS = {
    "reads": lambda program: transfer(program, True),
    "writes": lambda program: transfer(program, False),
    "movement": movement,
    "reductions": reduction,
    "contractions": contraction,
}


@pytest.mark.parametrize("kind", KINDS)
def test_random_vector_ops(run, kind):
    program = Program(seed=0)
    for _ in range(30):
        KINDS[kind](program)
    program.check(run)


def test_read_keeps_its_value_past_a_write(run):
    """Loads are put off until they are needed, but not past a store to the same memory."""
    source = """func.func @main(%m: memref<20xf32>) -> memref<20xf32> {
      %c0 = arith.constant 0 : index
      %c1 = arith.constant 1 : index
      %c3 = arith.constant 3 : index
      %first = vector.load %m[%c0] : memref<20xf32>, vector<19xf32>
      %sum = scf.for %i = %c0 to %c3 step %c1 iter_args(%total = %first) -> vector<19xf32> {
        %next = vector.load %m[%c0] : memref<20xf32>, vector<19xf32>
        vector.store %next, %m[%c1] : memref<20xf32>, vector<19xf32>
        %more = vector.fma %next, %first, %total : vector<19xf32>
        scf.yield %more : vector<19xf32>
      }
      vector.store %sum, %m[%c0] : memref<20xf32>, vector<19xf32>
      return %m : memref<20xf32>
    }"""
    array = np.arange(20, dtype=np.float32)
    expected, total = array.copy(), array[:19].copy()
    for _ in range(3):
        total += expected[:19] * array[:19]
        expected[1:] = expected[:19].copy()
    expected[:19] = total
    np.testing.assert_array_equal(run(source, array)[0], expected)
