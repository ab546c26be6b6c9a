"""Random shapes and types, and finding or making a value that suits an op."""

import math

import numpy as np

from .program import (
    COMPLEX,
    DTYPES,
    FLOATS,
    INTEGERS,
    NARROW,
    SMALL,
    Block,
    Value,
    as_reference,
    computed,
    largest_part,
    mixture,
)

SMALL_SIZES = [1, 1, 2, 2, 3, 3, 4, 5, 7, 8, 9, 13, 15, 16, 17, 24, 31, 32, 33, 48, 63, 64, 65]
SIZES = [*SMALL_SIZES, 96, 100, 128, 129, 256, 257, 300, 512, 768, 1024, 1025, 2048, 5000, 40009, 131072]


def array_attribute(name, items):
    return f"{name} = array<i64{': ' * bool(len(items))}{', '.join(map(str, items))}>"


def random_size(block, most):
    if block.random.random() < 0.01:
        return 0
    sizes = [size for size in SIZES if size <= max(most, 1)]
    return block.random.choice(sizes[2 * len(sizes) // 3 :] if block.random.random() < 0.4 else sizes)


def random_shape(block, rank=None, most=None):
    rank = block.random.choices(range(6), [1, 3, 6, 4, 3, 1])[0] if rank is None else rank
    most, shape = most or block.program.most_elements, []
    for remaining in range(rank, 0, -1):
        shape.append(random_size(block, most ** min(1, 1.6 / remaining)))
        most //= max(shape[-1], 1)
    block.random.shuffle(shape)
    return tuple(shape)


def random_dtype(block):
    return block.random.choice(["f32"] * 14 + ["i32"] * 4 + list(DTYPES))


def random_subset(block, items, chance=0.5):
    return [item for item in items if block.random.random() < chance]


def shuffled(block, items):
    return block.random.sample(list(items), len(items))


def constant(block, array, dtype):
    array = as_reference(array, dtype)
    return splat(block, array.shape, dtype, array.flat[0] if array.size else 0, array)


def splat(block, shape, dtype, number, elements=None):
    """A constant that holds `number` everywhere, unless `elements` says otherwise."""
    data = as_reference(number, dtype) if elements is None or not elements.size else elements
    if dtype in ("i1", "i4"):
        literal = str(data.astype(bool if dtype == "i1" else int).tolist()).lower()
    else:
        literal = f'"0x{data.astype(DTYPES[dtype]).tobytes().hex().upper()}"'
    value = computed(shape, dtype, largest_part(data))
    attribute = f"value = dense<{literal if value.size else ''}> : {value.type}"
    return block.op("constant", [], value, lambda: np.broadcast_to(data, shape), attribute)


def iota(block, shape, dtype, axis):
    result = computed(shape, dtype, shape[axis])
    return block.op("iota", [], result, lambda: np.indices(shape)[axis], f"iota_dimension = {axis} : i64")


def fresh(block, shape, dtype):
    """A new argument, constant, splat or iota."""
    choice = block.random.random()
    numbers = block.program.small_numbers(shape, dtype)
    if choice < 0.05:
        return splat(block, shape, dtype, block.program.small_numbers((), dtype))
    if choice < 0.1 and shape:
        return broadcast(block, splat(block, (), dtype, block.program.small_numbers((), dtype)), shape, [])
    if choice < 0.2 and math.prod(shape) <= 3000:
        return constant(block, numbers, dtype)
    if choice < 0.26 and shape and dtype in (*FLOATS, *INTEGERS) and (max(shape) <= 100 or dtype in ("i32", "f32")):
        return iota(block, shape, dtype, block.random.randrange(len(shape)))
    value = block.program.add_input(numbers, dtype)
    block.values.append(value)
    return value


def is_usable(value):
    """Whether a mistake in the value would still show beside its error."""
    return value.error <= 0.02 * value.bound and (value.dtype not in FLOATS or value.bound < math.inf)


def recent(block, accepts):
    """A value that `accepts` takes, most likely a new one, or None."""
    candidates = [value for value in block.values if is_usable(value) and accepts(value)]
    if not candidates:
        return None
    return candidates[-1 - int(block.random.expovariate(0.4)) % len(candidates)]


def pick(block, least_rank=0, dtypes=DTYPES, exact=False, nonempty=False):
    """Any value with these properties. Scalars that served as indices and padding are mostly passed over."""
    least_size = 2 if block.random.random() < 0.85 else int(nonempty)

    def accepts(value):
        is_right_kind = value.rank >= least_rank and value.dtype in dtypes and not (exact and value.error)
        return is_right_kind and least_size <= value.size <= 2 * block.program.most_elements

    value = recent(block, accepts) if block.random.random() < 0.93 else None
    if value:
        return value
    shape, dtype = random_shape(block), random_dtype(block)
    while len(shape) < least_rank or (nonempty and 0 in shape):
        shape = random_shape(block)
    return fresh(block, shape, dtype if dtype in dtypes else block.random.choice(list(dtypes)))


def join_parts(block, real, imaginary):
    result = mixture(real.shape, [real, imaginary])
    result.dtype = COMPLEX
    return block.op("complex", [real, imaginary], result, lambda a, b: a + 1j * b)


def take_part(block, value, name):
    return block.op(name, [value], Value(value.shape, "f32", value.bound, value.error), getattr(np, name))


def convert(block, value, dtype):
    if value.dtype == dtype:
        return value
    if value.dtype == COMPLEX:
        return convert(block, take_part(block, value, block.random.choice(["real", "imag"])), dtype)
    if dtype == COMPLEX:
        return join_parts(block, convert(block, value, "f32"), fresh(block, value.shape, "f32"))
    if value.error and dtype not in FLOATS:
        return fresh(block, value.shape, dtype)
    if value.dtype in NARROW and dtype != "f32":
        return convert(block, convert(block, value, "f32"), dtype)
    if dtype in NARROW:
        value = limited(block, value)
    if value.dtype in FLOATS or dtype in FLOATS:
        value = limited(block, value, 100)
    if value.dtype in FLOATS and dtype.startswith("u"):
        value = block.op("abs", [value], value, np.abs)
    wraps = value.dtype in INTEGERS and value.dtype[0] != dtype[0] and dtype.startswith("u")
    result = computed(value.shape, dtype, math.inf if wraps else value.bound, value.error)
    return block.op("convert", [value], result, lambda array: array)


def clamp(block, value, low, high):
    limits = [splat(block, block.random.choice([(), value.shape]), value.dtype, number) for number in (low, high)]
    result = Value(value.shape, value.dtype, max(-low, high), value.error)
    return block.op("clamp", [limits[0], value, limits[1]], result, lambda a, x, b: np.clip(x, a, b))


def limited(block, value, bound=SMALL):
    """`value` if it is within `bound`, or else a small value that still depends on it."""
    if value.bound <= bound or value.dtype == "i1":
        return value
    if value.dtype == COMPLEX:
        return join_parts(block, *(limited(block, take_part(block, value, name), bound) for name in ("real", "imag")))
    if value.error or (value.bound < 30 and block.random.random() < 0.5):
        return clamp(block, value, 0 if value.dtype.startswith("u") else -SMALL, SMALL)
    divisor = splat(block, value.shape, value.dtype, SMALL)
    return block.op("remainder", [value, divisor], Value(value.shape, value.dtype, SMALL), np.fmod)


def reshape(block, value, shape):
    return block.op("reshape", [value], value.reshaped(shape), lambda array: array.reshape(shape))


def transpose(block, value, order):
    result = value.reshaped(value.shape[axis] for axis in order)
    return block.op("transpose", [value], result, lambda x: x.transpose(order), array_attribute("permutation", order))


def broadcast(block, value, shape, axes):
    def spread(array):
        ordered = array.transpose(np.argsort(axes).astype(int))
        return np.broadcast_to(np.expand_dims(ordered, [a for a in range(len(shape)) if a not in axes]), shape)

    attribute = array_attribute("broadcast_dimensions", axes)
    return block.op("broadcast_in_dim", [value], value.reshaped(shape), spread, attribute)


def take_slice(block, value, starts, limits, strides):
    ranges = tuple(map(slice, starts, limits, strides))
    result = value.reshaped(map(len, map(range, starts, limits, strides)))
    attributes = map(array_attribute, ["start_indices", "limit_indices", "strides"], [starts, limits, strides])
    return block.op("slice", [value], result, lambda array: array[ranges], ", ".join(attributes))


def adapt(block, shape, dtype, exact):
    """A value of this shape that comes from an older one of another shape, or None."""

    def source(accepts):
        return recent(block, lambda v: not (exact and v.error) and v.shape != shape and accepts(v))

    choice = block.random.random()
    if choice < 0.25 and (value := source(lambda v: v.size == math.prod(shape))):
        return reshape(block, value, shape)
    if choice < 0.5 and (value := source(lambda v: v.rank == len(shape) and all(np.greater_equal(v.shape, shape)))):
        starts = [block.random.randint(0, have - want) for have, want in zip(value.shape, shape, strict=True)]
        return take_slice(block, value, starts, np.add(starts, shape).tolist(), [1] * len(shape))
    if choice < 0.6 and len(shape) > 1:
        order = shuffled(block, range(len(shape)))
        return transpose(block, operand(block, tuple(shape[a] for a in np.argsort(order)), dtype, exact), order)
    if choice < 0.8 and shape:
        axes = random_subset(block, range(len(shape)))
        smaller = tuple(shape[axis] if block.random.random() < 0.8 else 1 for axis in axes)
        return broadcast(block, operand(block, smaller, dtype, exact), shape, axes)
    return None


def operand(block, shape, dtype, exact=False):
    """A value of this shape and type: an old one, one made from an old one, or a new one."""
    shape, value = tuple(shape), None
    if block.random.random() < 0.6:
        value = recent(block, lambda v: v.shape == shape and not (exact and v.error))
    value = value or adapt(block, shape, dtype, exact)
    return convert(block, value, dtype) if value else fresh(block, shape, dtype)


def indices(block, shape, extent, dtype="i32"):
    """Positions along an axis of `extent`, a few of them outside it."""
    if block.random.random() < 0.4:
        return limited(block, operand(block, shape, dtype), 1 << 20)
    numbers = block.program.small_numbers(
        shape, dtype, -1 - extent // 8, min(extent + extent // 8, 127 if "8" in dtype else 30000)
    )
    is_constant = block.random.random() < 0.3 and numbers.size <= 3000
    return constant(block, numbers, dtype) if is_constant else block.program.add_input(numbers, dtype)


def scalar_region(block, dtypes, build):
    """The text of a region over scalars. `build` takes the block and its arguments, and gives the results."""
    inner = Block(block.program, arguments=[Value((), dtype) for dtype in dtypes])
    return inner.region(build(inner, *inner.arguments))
