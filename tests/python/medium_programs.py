"""Seeded programs that are large enough to be tiled, packed and shared among threads. They hold small integers, so
every order of summing gives NumPy's answer exactly."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from numpy.lib.stride_tricks import sliding_window_view


def numbers(random, *shape):
    return random.integers(-3, 4, shape).astype(np.float32)


def shuffled(random, letters):
    return "".join(random.permutation(list(letters)))


def product(random):
    sizes = {"b": random.choice([1, 1, 3]), "m": random.choice([1, 3, 7, 12, 19, 64, 131])}
    sizes |= {letter: random.choice([2, 3, 33, 128, 257, 512, 770, 1030]) for letter in "kn"}
    left, right, result = (shuffled(random, letters) for letters in ("bmk", random.choice(["kn", "bkn"]), "bmn"))
    arguments = [numbers(random, *(sizes[letter] for letter in letters)) for letters in (left, right)]
    formula = f"{left},{right}->{result}"
    expected = np.maximum(np.einsum(formula, *arguments, optimize=True), 1)
    return lambda a, b: jnp.maximum(jnp.einsum(formula, a, b), 1), arguments, expected


def convolution(random):
    batch, height, width = random.integers(1, 3), *random.integers(7, 20, 2)
    channels, filters = random.choice([3, 32, 47, 96], 2)
    taps, stride = random.choice([1, 3, 3], 2), random.choice([1, 1, 2])
    image, kernel = numbers(random, batch, height, width, channels), numbers(random, *taps, channels, filters)
    windows = sliding_window_view(np.pad(image, [(0, 0), (1, 1), (1, 1), (0, 0)]), taps, (1, 2))[:, :, ::stride]
    expected = np.einsum("bxyiuv,uvio->bxyo", windows, kernel, optimize=True) + 1
    layouts = [random.choice(pair) for pair in (["NHWC", "NCHW"], ["HWIO", "OIHW"], ["NHWC", "NCHW"])]
    image, kernel, expected = (
        np.einsum(f"{usual}->{layout}", array).copy()
        for usual, layout, array in zip(["NHWC", "HWIO", "NHWC"], layouts, [image, kernel, expected], strict=True)
    )

    def convolve(image, kernel):
        return lax.conv_general_dilated(image, kernel, (1, stride), [(1, 1)] * 2, dimension_numbers=tuple(layouts)) + 1

    return convolve, [image, kernel], expected


def pairs(random):
    dimensions, (first, second) = random.integers(2, 9), random.integers(16, 130, 2)
    axis = random.integers(3)

    def interact(a, b, numpy=jnp):
        apart = numpy.sqrt((a[:, None] - b) ** 2) - b
        pull = apart * (apart * apart).sum(-1, keepdims=True)
        return pull[..., ::-1] if axis == 2 else pull.sum(axis)

    arguments = [numbers(random, first, dimensions), numbers(random, second, dimensions)]
    return interact, arguments, interact(*arguments, np)


def draw(seed):
    """The text of a program, its arguments and its result. In one of three, an operand is a constant."""
    random = np.random.default_rng(seed)
    function, arguments, expected = [product, product, convolution, pairs][seed % 4](random)
    fixed = {int(random.integers(2))} if random.integers(3) == 0 else set()

    def program(*given):
        return function(*(arguments[i] if i in fixed else given[i] for i in range(2)))

    return jax.jit(program, keep_unused=True).lower(*arguments).as_text(), arguments, expected
