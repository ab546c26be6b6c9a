"""Ops that move elements: reshapes, slices, pads, gathers, scatters and sorts."""

import dataclasses
import math

import numpy as np

from .elementwise import BINARY, NUMBERS, binary, compare
from .program import FLOATS, computed, mixture
from .values import (
    array_attribute,
    broadcast,
    clamp,
    indices,
    limited,
    operand,
    pick,
    random_dtype,
    random_shape,
    random_size,
    random_subset,
    reshape,
    scalar_region,
    shuffled,
    splat,
    take_slice,
    transpose,
)


def padded_size(size, low, high, interior):
    return low + high + size + max(size - 1, 0) * interior


def padded(array, filler, lows, highs, interiors):
    for axis, (low, high, interior) in enumerate(zip(lows, highs, interiors, strict=True)):
        array = np.moveaxis(array, axis, 0)
        result = np.full((max(padded_size(len(array), low, high, interior), 0), *array.shape[1:]), filler, array.dtype)
        places = low + (interior + 1) * np.arange(len(array))
        is_kept = (places >= 0) & (places < len(result))
        result[places[is_kept]] = array[is_kept]
        array = np.moveaxis(result, 0, axis)
    return array


def random_reshape(block):
    value = pick(block)
    shape = list(value.shape)
    for _ in range(block.random.randint(1, 3)):
        axis = block.random.randint(0, len(shape))
        size = math.prod(shape[axis : axis + 2])
        factor = block.random.choice([f for f in range(1, 65) if size % f == 0])
        shape[axis : axis + 2] = block.random.choice([[size], [factor, size // factor], [size // factor, factor]])
    reshape(
        block, value, tuple(size for size in shape if size != 1 or (len(shape) < 6 and block.random.random() < 0.6))
    )


def random_transpose(block):
    value = pick(block, least_rank=2)
    transpose(block, value, shuffled(block, range(value.rank)))


def random_broadcast(block):
    value = pick(block)
    added = random_shape(
        block, block.random.randint(0, 2 * (value.rank < 5)), block.program.most_elements // max(value.size, 1) + 1
    )
    rank = value.rank + len(added)
    order = shuffled(block, range(rank))
    axes = order[: value.rank] if block.random.random() < 0.2 else sorted(order[: value.rank])
    sizes = dict(zip([*axes, *order[value.rank :]], [*value.shape, *added], strict=True))
    broadcast(block, value, tuple(sizes[axis] for axis in range(rank)), axes)


def random_slice(block):
    value = pick(block, least_rank=1)
    starts = [block.random.choice([0, 0, min(size, 1), block.random.randint(0, size // 2)]) for size in value.shape]
    limits = [
        block.random.choice([size, size, max(start, size - 1), block.random.randint(min(start + 1, size), size)])
        for start, size in zip(starts, value.shape, strict=True)
    ]
    take_slice(block, value, starts, limits, [block.random.choice([1, 1, 1, 1, 2, 3]) for _ in starts])


def random_reverse(block):
    value = pick(block, least_rank=1)
    axes = random_subset(block, range(value.rank))
    block.op("reverse", [value], value, lambda array: np.flip(array, axes), array_attribute("dimensions", axes))


def random_pad(block):
    value = pick(block, least_rank=1)
    filler = operand(block, (), value.dtype)
    amounts = [0, 0, 0, 1, 1, 2, -1] + [17] * (value.rank < 3)
    lows, highs = ([block.random.choice(amounts) if size > 1 else 1 for size in value.shape] for _ in range(2))
    interiors = [block.random.choice([0] * 7 + [1, 2]) for _ in value.shape]
    result = mixture(map(padded_size, value.shape, lows, highs, interiors), [value, filler])
    attributes = map(
        array_attribute, ["edge_padding_low", "edge_padding_high", "interior_padding"], [lows, highs, interiors]
    )
    block.op("pad", [value, filler], result, lambda x, f: padded(x, f, lows, highs, interiors), ", ".join(attributes))


def random_concatenate(block):
    first = pick(block, least_rank=1)
    axis = block.random.randrange(first.rank)

    def with_size(size):
        return (*first.shape[:axis], size, *first.shape[axis + 1 :])

    sizes = [first.shape[axis], random_size(block, first.shape[axis] + 2)]
    others = [with_size(block.random.choice(sizes)) for _ in range(block.random.choice([0, 1, 1, 1, 2, 3, 6]))]
    parts = shuffled(block, [first, *(operand(block, shape, first.dtype) for shape in others)])
    result = mixture(with_size(sum(part.shape[axis] for part in parts)), parts)
    block.op("concatenate", parts, result, lambda *arrays: np.concatenate(arrays, axis), f"dimension = {axis} : i64")


def random_stencil(block):
    """Adds shifted slices of a value, and writes the sum back over its interior."""
    value = limited(block, pick(block, least_rank=1, dtypes=NUMBERS))
    margins = [block.random.randint(0, min(2, size // 2)) for size in value.shape]
    inner = [size - 2 * margin for size, margin in zip(value.shape, margins, strict=True)]

    def shifted():
        starts = [block.random.randint(0, 2 * margin) for margin in margins]
        return take_slice(block, value, starts, np.add(starts, inner).tolist(), [1] * value.rank)

    total = shifted()
    for _ in range(block.random.randint(1, 3)):
        total = binary(block, "add", total, shifted())
    update_slice(block, value, total, [splat(block, (), "i32", margin) for margin in margins])


def random_window(block, shape):
    return tuple(
        block.random.choice([size, size, min(size, 1), block.random.randint(min(size, 1), size)]) for size in shape
    )


def window_at(shape, window, starts):
    starts = [min(max(int(start), 0), size - width) for start, size, width in zip(starts, shape, window, strict=True)]
    return tuple(slice(start, start + width) for start, width in zip(starts, window, strict=True))


def dynamic_slice(block, value, window, starts):
    def read(array, *at):
        return array[window_at(value.shape, window, at)]

    return block.op(
        "dynamic_slice", [value, *starts], value.reshaped(window), read, array_attribute("slice_sizes", window)
    )


def update_slice(block, value, update, starts):
    def write(array, patch, *at):
        array = array.copy()
        array[window_at(value.shape, update.shape, at)] = patch
        return array

    return block.op("dynamic_update_slice", [value, update, *starts], mixture(value.shape, [value, update]), write)


def random_starts(block, value):
    dtype = block.random.choice(["i32", "i32", "i32", "i64", "ui32", "i8"])
    return [indices(block, (), size, dtype) for size in value.shape]


def random_dynamic_slice(block):
    value = pick(block, least_rank=1)
    dynamic_slice(block, value, random_window(block, value.shape), random_starts(block, value))


def random_update(block):
    value = pick(block, least_rank=1)
    update = operand(block, random_window(block, value.shape), value.dtype)
    update_slice(block, value, update, random_starts(block, value))


@dataclasses.dataclass
class Windows:
    """What gather and scatter share: a batch of windows in an operand, at places that a tensor of indices gives."""

    sizes: tuple  # Of a window, for each axis of the operand.
    indexed: list  # The operand's axis for each component of an index.
    collapsed: list
    paired: list  # At most one axis of the operand, which goes with the first axis of the batch.
    batch: tuple
    index_axis: int
    window_axes: list  # Among the axes of the result or the updates.

    @classmethod
    def random(cls, block, shape):
        axes = shuffled(block, range(len(shape)))
        paired = [axes.pop()] if len(axes) > 1 and block.random.random() < 0.25 else []
        indexed = axes[: block.random.choice([1, 1, 1, 2, 3])]
        collapsed = sorted(random_subset(block, indexed, 0.75))
        sizes = tuple(1 if a in collapsed + paired else size for a, size in enumerate(random_window(block, shape)))
        room = block.program.most_elements // math.prod(sizes) // math.prod(shape[a] for a in paired) + 2
        batch = (*(shape[a] for a in paired), *random_shape(block, block.random.choice([0, 1, 1, 1, 2]), room))
        window_rank = len(shape) - len(collapsed) - len(paired)
        order = range(len(batch) + window_rank)
        order = shuffled(block, order) if block.random.random() < 0.4 else order
        index_axis = block.random.choice([len(batch), block.random.randint(0, len(batch))])
        return cls(sizes, indexed, collapsed, paired, batch, index_axis, sorted(order[len(batch) :]))

    def kept_axes(self):
        return [axis for axis in range(len(self.sizes)) if axis not in self.collapsed + self.paired]

    def shape(self):
        window, batch = iter(self.sizes[axis] for axis in self.kept_axes()), iter(self.batch)
        rank = len(self.batch) + len(self.window_axes)
        return tuple(next(window if axis in self.window_axes else batch) for axis in range(rank))

    def index_shape(self):
        return (*self.batch[: self.index_axis], len(self.indexed), *self.batch[self.index_axis :])

    def attribute(self, kind, fields):
        batching = [int(self.index_axis == 0)] * len(self.paired)
        lists = [self.window_axes, self.collapsed, self.paired, batching, self.indexed]
        entries = "".join(f"{name} = {items}, " for name, items in zip(fields, lists, strict=True) if items)
        return f"#stablehlo.{kind}<{entries}index_vector_dim = {self.index_axis}>"

    def places(self, index_array, clamp_to=None):
        """For each axis of the operand, the position of every element of shape()."""
        grid = np.indices(self.shape())
        batch = tuple(grid[axis] for axis in range(len(grid)) if axis not in self.window_axes)
        components = np.moveaxis(index_array.astype(np.int64), self.index_axis, 0)
        places = [np.zeros(self.shape(), np.int64) for _ in self.sizes]
        for axis, starts in zip(self.indexed, components, strict=True):
            places[axis] += (np.clip(starts, 0, clamp_to[axis] - self.sizes[axis]) if clamp_to else starts)[batch]
        for axis in self.paired:
            places[axis] += batch[0]
        for axis, window_axis in zip(self.kept_axes(), self.window_axes, strict=True):
            places[axis] += grid[window_axis]
        return tuple(places)


GATHER_FIELDS = "offset_dims collapsed_slice_dims operand_batching_dims start_indices_batching_dims start_index_map"
SCATTER_FIELDS = (
    "update_window_dims inserted_window_dims input_batching_dims scatter_indices_batching_dims "
    "scatter_dims_to_operand_dims"
)


def random_windows(block, value):
    windows = Windows.random(block, value.shape)
    dtype = block.random.choice(["i32", "i32", "i32", "i64", "ui32", "i16"])
    return windows, indices(block, windows.index_shape(), value.shape[windows.indexed[0]], dtype)


def random_gather(block):
    value = pick(block, least_rank=1, nonempty=True)
    windows, starts = random_windows(block, value)
    numbers = windows.attribute("gather", GATHER_FIELDS.split())
    attributes = f"dimension_numbers = {numbers}, {array_attribute('slice_sizes', windows.sizes)}"
    result = value.reshaped(windows.shape())
    block.op("gather", [value, starts], result, lambda x, at: x[windows.places(at, value.shape)], attributes)


def combiner(block, name, dtype):
    return scalar_region(block, [dtype, dtype], lambda inner, a, b: [binary(inner, name, a, b)])


def random_scatter(block):
    value = limited(block, pick(block, least_rank=1, dtypes=NUMBERS, nonempty=True), 100)
    windows, starts = random_windows(block, value)
    if any(windows.sizes[axis] > 1 for axis in windows.indexed):
        # Implementations differ on a window that is partly outside.
        starts = clamp(block, starts, 0, min(value.shape[axis] - windows.sizes[axis] for axis in windows.indexed))
    updates = limited(block, operand(block, windows.shape(), value.dtype))
    count = math.prod(windows.batch)
    name = block.random.choice(["maximum"] + ["add"] * 3 * (count < 30 or value.dtype not in ("f16", "bf16")))
    result = mixture(value.shape, [value, updates])
    if name == "add":
        error = value.error + count * updates.error
        result = computed(value.shape, value.dtype, value.bound + count * updates.bound, error, count)

    def scatter(array, at, patch):
        array, places = array.copy(), windows.places(at)
        is_inside = np.all([(p >= 0) & (p < size) for p, size in zip(places, value.shape, strict=True)], axis=0)
        BINARY[name].at(array, tuple(p[is_inside] for p in places), patch[is_inside])
        return array

    attribute = f"scatter_dimension_numbers = {windows.attribute('scatter', SCATTER_FIELDS.split())}"
    block.op("scatter", [value, starts, updates], result, scatter, attribute, [combiner(block, name, value.dtype)])


def random_sort(block):
    keys = pick(block, least_rank=1, dtypes=NUMBERS, exact=True)
    operands = [keys] + [operand(block, keys.shape, random_dtype(block)) for _ in range(block.random.randint(0, 2))]
    axis = block.random.randrange(keys.rank)
    is_descending = (keys.dtype in FLOATS or keys.bound < 1e9) and block.random.random() < 0.4

    def sort(arrays):
        order = np.argsort(-arrays[keys.name].astype(float) if is_descending else arrays[keys.name], axis, "stable")
        return [np.take_along_axis(arrays[value.name], order, axis) for value in operands]

    def precedes(inner, a, b, *_):
        return [compare(inner, "GT" if is_descending else "LT", a, b)]

    region = scalar_region(block, [value.dtype for value in operands for _ in range(2)], precedes)
    block.emit("sort", operands, operands, sort, f"dimension = {axis} : i64, is_stable = true", [region])


GENERATORS = {
    random_reshape: 6,
    random_transpose: 6,
    random_broadcast: 4,
    random_slice: 5,
    random_reverse: 2,
    random_pad: 4,
    random_concatenate: 4,
    random_dynamic_slice: 2,
    random_stencil: 1,
    random_update: 3,
    random_gather: 3,
    random_scatter: 3,
    random_sort: 1,
}
