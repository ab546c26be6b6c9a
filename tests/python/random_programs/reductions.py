"""Reductions, windows, products and convolutions, and the idioms that models build from them."""

import dataclasses
import math
import string

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from .elementwise import BINARY, INEXACT, NUMBERS, binary, compare, select, smooth
from .movement import combiner, padded, padded_size
from .program import FLOATS, INTEGERS, ORDERED, Value, computed
from .values import (
    array_attribute,
    broadcast,
    convert,
    iota,
    limited,
    operand,
    pick,
    random_shape,
    random_size,
    random_subset,
    scalar_region,
    shuffled,
    splat,
)

HALVES = ("f16", "bf16")
MOST_PRODUCTS = 5e7  # In one op, which -O0 has to run too.


def identity(name, dtype):
    if name in ("maximum", "minimum"):
        low, high = (
            (-math.inf, math.inf) if dtype in FLOATS else (np.iinfo(INTEGERS[dtype]).min, np.iinfo(INTEGERS[dtype]).max)
        )
        return low if name == "maximum" else high
    return int(name in ("and", "multiply"))


def summable(block, value, name, count):
    """`value`, made small or wide enough for `count` of its elements to be combined."""
    if name != "add" or value.dtype not in FLOATS:
        return value
    value = limited(block, value, 60)
    return convert(block, value, "f32") if value.dtype in HALVES and count * value.bound > 30000 else value


def combined(shape, value, name, count):
    if name == "add":
        return computed(shape, value.dtype, value.bound * max(count, 1), value.error * count, count)
    return (
        value.reshaped(shape)
        if count and (name not in ("multiply", "xor") or value.dtype == "i1")
        else Value(tuple(shape), value.dtype)
    )


def reduce(block, name, value, axes):
    count = math.prod(value.shape[axis] for axis in axes)
    value = summable(block, value, name, count)
    initial = splat(block, (), value.dtype, identity(name, value.dtype))
    result = combined([size for axis, size in enumerate(value.shape) if axis not in axes], value, name, count)

    def evaluate(array, start):
        return BINARY[name].reduce(array, tuple(axes), array.dtype, initial=start)

    attribute = array_attribute("dimensions", axes)
    return block.op("reduce", [value, initial], result, evaluate, attribute, [combiner(block, name, value.dtype)])


def spread_back(block, reduced, shape, axes):
    return broadcast(block, reduced, shape, [axis for axis in range(len(shape)) if axis not in axes])


def random_axes(block, value):
    last, any_one = [value.rank - 1], [block.random.randrange(value.rank)]
    return block.random.choice([last, any_one, random_subset(block, range(value.rank), 0.6)])


def random_reduce(block):
    value = pick(block, least_rank=1, dtypes=ORDERED)
    name = block.random.choice(["and", "or"] if value.dtype == "i1" else ["add", "add", "add", "maximum", "minimum"])
    if value.dtype in INTEGERS and block.random.random() < 0.2:
        name = block.random.choice(["multiply", "xor"])
    reduce(block, name, value, random_axes(block, value))


def random_normalization(block):
    """Joins a reduction with its own operand, as norms do."""
    value = limited(block, pick(block, least_rank=1, dtypes=NUMBERS, nonempty=True))
    axes = random_axes(block, value)
    for _ in range(block.random.randint(1, 2)):
        reduced = limited(block, reduce(block, block.random.choice(["add", "maximum"]), value, axes), 100)
        spread = spread_back(block, convert(block, reduced, value.dtype), value.shape, axes)
        value = binary(block, block.random.choice(["subtract", "multiply", "minimum"]), value, spread)
        value = limited(block, value, 100)


def softmax(block, value, axis):
    """Of whole numbers in f32. Errors are relative here, so the result's is set by hand."""
    shifted = binary(
        block, "subtract", value, spread_back(block, reduce(block, "maximum", value, [axis]), value.shape, [axis])
    )
    first = len(block.values)
    powers = block.op("exponential", [shifted], Value(value.shape, "f32", 1, INEXACT), np.exp)
    total = spread_back(block, reduce(block, "add", powers, [axis]), value.shape, [axis])
    del block.values[first:]
    return block.op(
        "divide", [powers, total], computed(value.shape, "f32", 1, INEXACT, 8 + value.shape[axis]), np.divide
    )


def random_softmax(block):
    value = pick(block, least_rank=1, dtypes=["f32"], exact=True, nonempty=True)
    softmax(
        block, limited(block, value, 1000), block.random.choice([value.rank - 1, block.random.randrange(value.rank)])
    )


def random_argmax(block):
    value = pick(block, least_rank=1, dtypes=NUMBERS, exact=True, nonempty=True)
    axis = block.random.randrange(value.rank)
    positions = iota(block, value.shape, "i32", axis)

    def better(inner, a, i, b, j):
        is_tie_won = binary(inner, "and", compare(inner, "EQ", a, b), compare(inner, "LT", i, j))
        wins = binary(inner, "or", compare(inner, "GT", a, b), is_tie_won)
        return [select(inner, wins, a, b), select(inner, wins, i, j)]

    shape = value.shape[:axis] + value.shape[axis + 1 :]
    block.emit(
        "reduce",
        [value, positions, splat(block, (), value.dtype, identity("maximum", value.dtype)), splat(block, (), "i32", 0)],
        [value.reshaped(shape), positions.reshaped(shape)],
        lambda arrays: [arrays[value.name].max(axis), arrays[value.name].argmax(axis)],
        array_attribute("dimensions", [axis]),
        [scalar_region(block, [value.dtype, "i32"] * 2, better)],
    )


@dataclasses.dataclass
class Slide:
    """How a window moves along one axis."""

    width: int = 1
    stride: int = 1
    low: int = 0
    high: int = 0
    base_dilation: int = 1
    dilation: int = 1

    @classmethod
    def random(cls, block):
        choice = block.random.choice
        slide = cls(choice([1, 2, 3, 3, 3, 5]), choice([1, 1, 1, 2, 2, 3]))
        slide.low, slide.high = choice([(0, 0), (slide.width // 2,) * 2, (choice([0, 1, 2]), choice([0, 1, 3]))])
        if block.random.random() < 0.2:
            slide.base_dilation, slide.dilation = choice([1, 2]), choice([1, 2, 3])
        return slide

    def reach(self):
        return (self.width - 1) * self.dilation + 1

    def count(self, size):
        return max(
            (padded_size(size, self.low, self.high, self.base_dilation - 1) - self.reach()) // self.stride + 1, 0
        )


def windows_of(array, filler, slides):
    """An array with one axis for each position of the window, then one for each position in it."""
    counts = [slide.count(size) for slide, size in zip(slides, array.shape, strict=True)]
    if 0 in counts:
        return np.zeros(counts + [slide.width for slide in slides], array.dtype)
    array = padded(array, filler, *zip(*((s.low, s.high, s.base_dilation - 1) for s in slides), strict=True))
    steps = [slide.stride for slide in slides] + [slide.dilation for slide in slides]
    return sliding_window_view(array, [slide.reach() for slide in slides])[tuple(slice(None, None, s) for s in steps)]


def slide_attributes(slides, **fields):
    padding = [[slide.low, slide.high] for slide in slides]
    lists = [array_attribute(name, [getattr(slide, field) for slide in slides]) for name, field in fields.items()]
    return ", ".join([*lists, f"padding = dense<{padding or ''}> : tensor<{len(slides)}x2xi64>"])


def random_slides(block, value):
    axes = block.random.sample(range(value.rank), min(value.rank, block.random.randint(1, 2)))
    return [Slide.random(block) if axis in axes else Slide() for axis in range(value.rank)]


def random_reduce_window(block):
    value = pick(block, least_rank=1, dtypes=NUMBERS, nonempty=True)
    name, slides = block.random.choice(["add", "maximum"]), random_slides(block, value)
    axis = block.random.randrange(value.rank)
    if block.random.random() < 0.3 and value.size * value.shape[axis] < 3e6:  # A cumulative reduction.
        size, slides = value.shape[axis], [Slide() for _ in slides]
        slides[axis] = block.random.choice([Slide(size, low=size - 1), Slide(size, high=size - 1)])
    count = math.prod(slide.width for slide in slides)
    value = summable(block, limited(block, value, 100), name, count)
    # A window may hold nothing but padding, so the start is finite.
    initial = splat(block, (), value.dtype, 0 if name == "add" or value.dtype.startswith("u") else -100)
    result = combined(map(Slide.count, slides, value.shape), value, name, count)
    result.bound = max(result.bound, initial.bound)

    def evaluate(array, start):
        inner_axes = tuple(range(value.rank, 2 * value.rank))
        return BINARY[name].reduce(windows_of(array, start, slides), inner_axes, array.dtype, initial=start)

    attributes = slide_attributes(
        slides,
        window_dimensions="width",
        window_strides="stride",
        base_dilations="base_dilation",
        window_dilations="dilation",
    )
    block.op("reduce_window", [value, initial], result, evaluate, attributes, [combiner(block, name, value.dtype)])


def random_pool_gradient(block):
    value = pick(block, least_rank=1, dtypes=["f32", "f64"], exact=True, nonempty=True)
    slides = [
        Slide(s.width, s.stride, min(s.low, s.width - 1), min(s.high, s.width - 1)) for s in random_slides(block, value)
    ]
    source = limited(block, operand(block, map(Slide.count, slides, value.shape), value.dtype))
    count = math.prod(slide.width for slide in slides)

    def evaluate(array, gradient, _):
        def rows(items, filler):
            return windows_of(items, filler, slides).reshape(-1, count)

        chosen = rows(array, -math.inf).argmax(1)[:, None]
        places = np.take_along_axis(rows(np.arange(array.size).reshape(array.shape), 0), chosen, 1)
        return np.bincount(places.ravel(), gradient.ravel(), array.size)

    regions = [
        scalar_region(block, [value.dtype] * 2, lambda inner, a, b: [compare(inner, "GE", a, b)]),
        combiner(block, "add", value.dtype),
    ]
    attributes = slide_attributes(slides, window_dimensions="width", window_strides="stride")
    operands = [value, source, splat(block, (), value.dtype, 0)]
    block.op("select_and_scatter", operands, combined(value.shape, source, "add", count), evaluate, attributes, regions)


def sum_of_products(block, shape, left, right, count):
    bound = left.bound * right.bound * count
    error = (left.error * (right.bound + right.error) + right.error * left.bound) * count
    is_widened = block.random.random() < 0.5 or (left.dtype == "f16" and bound > 30000)
    dtype = {"f16": "f32", "bf16": "f32", "i8": "i32"}.get(left.dtype, left.dtype) if is_widened else left.dtype
    # Sums of 16-bit floats accumulate in f32, and round once.
    return computed(shape, dtype, bound, error, 2 + count / 4096 if dtype in HALVES else count + 1)


def dot(block, left, right, batching, contracting):
    """`batching` and `contracting` each hold the left operand's axes, then the right one's."""
    left_letters = string.ascii_lowercase[: left.rank]
    right_letters = list(string.ascii_uppercase[: right.rank])
    for left_axis, right_axis in [*zip(*batching, strict=True), *zip(*contracting, strict=True)]:
        right_letters[right_axis] = left_letters[left_axis]
    letters = [left_letters[axis] for axis in batching[0]]
    letters += [
        letter for letter in [*left_letters, *right_letters] if (letter in left_letters) != (letter in right_letters)
    ]
    sizes = dict(zip([*left_letters, *right_letters], left.shape + right.shape, strict=True))
    count = math.prod(left.shape[axis] for axis in contracting[0])
    result = sum_of_products(block, [sizes[letter] for letter in letters], left, right, count)
    formula = f"{left_letters},{''.join(right_letters)}->{''.join(letters)}"
    fields = [f"{side}_{kind}_dimensions" for kind in ("batching", "contracting") for side in ("lhs", "rhs")]
    entries = ", ".join(
        f"{name} = {axes}" for name, axes in zip(fields, [*batching, *contracting], strict=True) if axes
    )

    def evaluate(a, b):
        return np.einsum(formula, a.astype(float), b.astype(float), optimize=True)

    return block.op(
        "dot_general", [left, right], result, evaluate, f"dot_dimension_numbers = #stablehlo.dot<{entries}>"
    )


def random_dot(block):
    left = limited(block, pick(block, least_rank=1, dtypes=NUMBERS), 30)
    axes = shuffled(block, range(left.rank)) if block.random.random() < 0.5 else list(range(left.rank))
    contracted = [axes.pop() for _ in range(min(left.rank, block.random.choice([1, 1, 1, 1, 1, 2, 0])))]
    batch = axes[: block.random.choice([0, 0, 0, 1, 1, 2])]
    shared = [left.shape[axis] for axis in batch + contracted]
    rows = math.prod(size for axis, size in enumerate(left.shape) if axis not in contracted)
    room = min(block.program.most_elements // max(math.prod(shared), rows, 1) + 3, MOST_PRODUCTS // max(left.size, 1))
    sizes = [*shared, *random_shape(block, block.random.choice([1, 1, 1, 1, 0, 2 * (left.rank < 4)]), room)]
    order = shuffled(block, range(len(sizes))) if block.random.random() < 0.6 else list(range(len(sizes)))
    right = limited(block, operand(block, [sizes[position] for position in order], left.dtype), 30)
    places = [order.index(position) for position in range(len(shared))]
    batching, contracting = (batch, places[: len(batch)]), (contracted, places[len(batch) :])
    if block.random.random() < 0.25:
        dot(block, right, left, batching[::-1], contracting[::-1])
    else:
        dot(block, left, right, batching, contracting)


def random_matrix_product(block):
    """Of fresh matrices, which are as large as the program allows."""
    most = block.program.most_elements
    depth = random_size(block, 8 * math.sqrt(most)) or 1
    columns = random_size(block, most // depth) or 1
    rows = random_size(block, min(most // max(depth, columns), MOST_PRODUCTS / depth / columns))
    dtype, contracting = block.random.choice(["f32"] * 4 + NUMBERS), block.random.choices([0, 1], k=2)
    shapes = [(size, depth) if axis else (depth, size) for size, axis in zip([rows, columns], contracting, strict=True)]
    left, right = (limited(block, operand(block, shape, dtype)) for shape in shapes)
    dot(block, left, right, ([], []), ([contracting[0]], [contracting[1]]))


def random_attention(block):
    most = math.sqrt(block.program.most_elements)
    heads, queries, keys, depth = (random_size(block, limit) or 1 for limit in (3, most, most, most / 4))
    query, key, value = (
        limited(block, operand(block, (heads, n, depth), "f32", exact=True)) for n in (queries, keys, keys)
    )
    scores = dot(block, query, key, ([0], [0]), ([2], [2]))
    if block.random.random() < 0.5:
        scores = select(block, operand(block, scores.shape, "i1"), scores, splat(block, scores.shape, "f32", -9999))
    mixed = dot(block, softmax(block, scores, 2), value, ([0], [0]), ([2], [1]))
    mixed.bound, mixed.error = value.bound, value.bound * (keys + 16) * 3e-7  # The weights sum to one.


def random_layer(block):
    """A product with the bias and the activation that usually follow it."""
    block.random.choice([random_dot, random_matrix_product, random_convolution])(block)
    product = block.values[-1]
    if product.dtype == "f32" and product.rank:
        axis = block.random.choice([product.rank - 1, block.random.randrange(product.rank)])
        bias = broadcast(block, operand(block, [product.shape[axis]], "f32"), product.shape, [axis])
        biased = binary(block, "add", product, bias)
        if block.random.random() < 0.2:
            smooth(block, "tanh", biased)
        else:
            binary(block, "maximum", biased, splat(block, product.shape, "f32", 0))


def random_layout(block, outer, inner, spatial_count):
    spatial = [str(axis) for axis in range(spatial_count)]
    usual = [[outer, *spatial, inner], [outer, inner, *spatial], [*spatial, inner, outer]]
    return block.random.choice([*usual, usual[0], shuffled(block, usual[0])])


def convolve(image, kernel, slides, feature_groups, batch_groups):
    """Takes batch, feature, space and output, input, space; gives batch, feature, space."""
    count = len(slides)
    windows = windows_of(image.astype(float), 0, [Slide(), Slide(), *slides])
    windows = windows.reshape(windows.shape[: count + 2] + windows.shape[count + 4 :])
    groups = feature_groups * batch_groups
    parts = np.split(windows, groups, axis=0 if batch_groups > 1 else 1)
    summed = ([1, *range(2 + count, 2 + 2 * count)], list(range(1, 2 + count)))
    products = [np.tensordot(a, b, summed) for a, b in zip(parts, np.split(kernel.astype(float), groups), strict=True)]
    return np.moveaxis(np.concatenate(products, -1), -1, 1)


def random_convolution(block):
    spatial_count = block.random.choice([2, 2, 2, 2, 1, 1, 3])
    image_layout = random_layout(block, "b", "f", spatial_count)
    image = pick(block, dtypes=NUMBERS, nonempty=True)
    if image.rank != spatial_count + 2:
        side = (block.program.most_elements / 8) ** (1 / (spatial_count + 1)) + 2
        sizes = {"b": random_size(block, 4) or 1, "f": random_size(block, 3 * side) or 1}
        image = operand(
            block, [sizes.get(name) or block.random.randint(1, int(side)) for name in image_layout], image.dtype
        )
    image = limited(block, image, 30)
    sizes = dict(zip(image_layout, image.shape, strict=True))
    space = [str(axis) for axis in range(spatial_count)]
    slides = [Slide.random(block) for _ in space]
    if block.random.random() < 0.3:
        slides = [Slide(3, 1, 1, 1)] * spatial_count

    def divisor(size):
        return block.random.choice([d for d in range(1, 130) if size % d == 0][-3:])

    feature_groups, batch_groups = block.random.choice(
        [(1, 1)] * 4 + [(divisor(sizes["f"]), 1)] * 2 + [(1, divisor(sizes["b"]))]
    )
    groups, taps = feature_groups * batch_groups, math.prod(slide.width for slide in slides)
    counts = [slide.count(sizes[name]) for slide, name in zip(slides, space, strict=True)]
    points = max(sizes["b"] * math.prod(counts), 1)
    room = min(130, MOST_PRODUCTS / points / sizes["f"] / taps, 2 * block.program.most_elements / points + 3)
    outputs = groups * (random_size(block, room / groups) or 1)
    kernel_sizes = {
        "o": outputs,
        "i": sizes["f"] // feature_groups,
        **{n: s.width for n, s in zip(space, slides, strict=True)},
    }
    kernel_layout = random_layout(block, "o", "i", spatial_count)
    kernel = limited(block, operand(block, [kernel_sizes[name] for name in kernel_layout], image.dtype), 30)
    result_layout = block.random.choice([image_layout, random_layout(block, "b", "f", spatial_count)])
    result_sizes = {"b": sizes["b"] // batch_groups, "f": outputs, **dict(zip(space, counts, strict=True))}
    result = sum_of_products(
        block, [result_sizes[name] for name in result_layout], image, kernel, taps * kernel_sizes["i"]
    )

    def evaluate(x, w):
        x = x.transpose([image_layout.index(name) for name in ["b", "f", *space]])
        w = w.transpose([kernel_layout.index(name) for name in ["o", "i", *space]])
        return convolve(x, w, slides, feature_groups, batch_groups).transpose(
            [["b", "f", *space].index(n) for n in result_layout]
        )

    layouts = "[{}]x[{}]->[{}]".format(*map(", ".join, [image_layout, kernel_layout, result_layout]))
    attributes = slide_attributes(
        slides, window_strides="stride", lhs_dilation="base_dilation", rhs_dilation="dilation"
    )
    attributes += f", dimension_numbers = #stablehlo.conv<{layouts}>"
    attributes += f", feature_group_count = {feature_groups} : i64, batch_group_count = {batch_groups} : i64"
    block.op("convolution", [image, kernel], result, evaluate, attributes)


GENERATORS = {
    random_reduce: 8,
    random_normalization: 3,
    random_softmax: 1,
    random_argmax: 1,
    random_reduce_window: 3,
    random_pool_gradient: 1,
    random_dot: 7,
    random_matrix_product: 3,
    random_attention: 0.5,
    random_layer: 3,
    random_convolution: 3,
}
