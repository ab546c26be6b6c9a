"""Seeded programs that reach each GPU schedule, with sizes that do and do not fill its tiles, run on Vulkan and on the
stand-in for CUDA. They hold small integers, so every order of summing gives the answer of XLA's CPU back end exactly.
CAIRN_GPU_PROGRAMS=N runs more."""

import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax
from machine import STAND_IN
from medium_programs import convolution, numbers, shuffled
from random_programs.check import Checker
from random_programs.generate import generate


def pick(random, *choices):
    return choices[random.integers(len(choices))]


def rows(random):
    """Reductions that wait for each other, with the rows' own values read again, along or across memory."""
    shape = pick(random, (300, 5), (37, 64), (7, 1000), (130, 516), (2, 9001), (3, 40000), (6, 11, 36), (700, 100))
    axis = pick(random, -1, -1, 0, (0, -1))

    def center(x, shift):
        apart = x - x.max(axis, keepdims=True)
        total = (apart * apart).sum(axis, keepdims=True) + shift
        return apart * 2 + total, total, (x > 2).any(axis)

    return center, [numbers(random, *shape), numbers(random, *np.zeros(shape).sum(axis, keepdims=True).shape)]


def long_sums(random):
    """Cut into chunks, with and without terms left over."""
    shape = pick(random, (200003,), (160000,), (20011, 6), (2, 140009))
    axis = int(np.argmax(shape))
    return lambda x: (x * (lax.broadcasted_iota(x.dtype, shape, axis) % 3)).sum(axis) + 1, [numbers(random, *shape)]


def movement(random):
    shape = pick(random, (264, 256), (33, 2, 1000), (3, 128, 180), (20, 17, 9))
    order, type_ = random.permutation(len(shape)), pick(random, np.float32, np.int8, np.float16, np.int32)
    x = numbers(random, *shape).astype(type_)

    def move(x, y):
        return x.transpose(order) + y * lax.broadcasted_iota(y.dtype, y.shape, 0).clip(0, 5), jnp.pad(x[..., 1:], 2)

    return move, [x, x.transpose(order).copy()]


def product(random):
    sizes = {"b": pick(random, 1, 1, 3), "k": pick(random, 8, 33, 64, 130, 768)}
    sizes |= {letter: pick(random, 1, 4, 9, 32, 50, 132) for letter in "mn"}
    left, right, result = (shuffled(random, letters) for letters in ("bmk", pick(random, "kn", "bkn"), "bmn"))
    type_ = pick(random, np.float32, np.float32, np.int32)

    def layer(a, b, bias):
        total = jnp.einsum(f"{left},{right}->{result}", abs(a), b)
        return jnp.maximum(total + bias, 1), total

    shapes = [[sizes[letter] for letter in letters] for letters in (left, right, result[-1])]
    return layer, [numbers(random, *shape).astype(type_) for shape in shapes]


def wide_product(random):
    """Enough results for the largest tiles."""
    m, n = pick(random, (1024, 1024), (1000, 1030), (520, 2040), (4100, 130))
    return lambda a, b: a @ b + 1, [numbers(random, m, 9), numbers(random, 9, n)]


def few_rows(random):
    """Each thread takes several rows of a product, or several points that each meet all others."""
    m, k, n = pick(random, (2, 1030, 520), (3, 600, 900), (7, 4100, 130), (12, 45001, 4))
    formula = pick(random, "mk,kn->mn", "mk,nk->mn")
    shape = (k, n) if "kn" in formula else (n, k)
    return lambda a, b: jnp.maximum(jnp.einsum(formula, a, b), 1), [numbers(random, m, k), numbers(random, *shape)]


def pooling(random):
    window, stride, padding = pick(random, 2, 3, 4), pick(random, 1, 2, 3), pick(random, "SAME", "VALID")

    def pool(x):
        return (lax.reduce_window(x, -np.inf, lax.max, (1, window, 3, 1), (1, stride, 2, 1), padding) ** 2).sum()

    return jax.value_and_grad(pool), [numbers(random, 2, 13, 10, 5)]


def steps(random):
    """Small ops that share launches, with updates in place among them."""

    def step(state, x):
        state = [
            (part + x[: len(part)] * total) % 5 for part, total in zip(state, map(jnp.max, state[::-1]), strict=True)
        ]
        return state, (state[0], state[-1].sum(), x[::2])

    sizes = random.integers(40, 700, 3)
    return lambda xs, *state: lax.scan(step, list(state), xs), [
        numbers(random, 11, 700),
        *(numbers(random, size) for size in sizes),
    ]


def windows(random):
    return convolution(random)[:2]


def scans(random):
    shape, axis = pick(random, ((70001,), 0), ((3, 1025), 1), ((200, 6), 0), ((2, 4097, 3), 1))
    reverse = pick(random, False, True)
    return lambda x: (lax.cumsum(x, axis, reverse), lax.cummax(x * x.cumsum(axis), axis)), [numbers(random, *shape)]


def sorts(random):
    """With many ties, whose order must be kept."""
    shape, axis = pick(random, ((33,), 0), ((5, 257), 1), ((300, 3), 0), ((2049,), 0))
    k = min(pick(random, 1, 5, 32, 200), shape[-1])

    def sort(x, y):
        return jnp.argsort(x, axis), *lax.sort((x, y, x + y), axis, num_keys=2), *lax.top_k(x, k)

    return sort, [numbers(random, *shape), numbers(random, *shape)]


def extremes(random):
    shape, axis = pick(random, ((70001,), 0), ((3, 1025), 1), ((200, 6), 0), ((2, 300, 3), 1))
    return lambda x: (x.argmax(axis), x.argmin(axis)), [random.integers(-999, 999, shape).astype(np.float32)]


def scatters(random):
    """Updates that collide a little or a lot, and some that fall outside."""
    count, places, width = pick(random, (65, 40, 7), (1000, 3, 4), (3000, 2000, 2), (5000, 1, 1))
    indices = random.integers(-1, places + 1, (2, count)).astype(np.int32)
    options = {"mode": "drop", "wrap_negative_indices": False}
    windows = lax.ScatterDimensionNumbers((1,), (), (0,))
    forms = [
        lambda table, i, updates: table.at[(j := i[0])].add(updates, **options).at[j].min(updates * 9, **options),
        lambda table, i, updates: table.T.at[:, i[0]].set(updates.T, **options),
        lambda table, i, updates: table.at[i[0], i[1] % width].max(updates[:, 0], **options),
        lambda table, i, updates: table.at[i[0]].apply(lambda x: x % 7 * 3 + 1, **options),
        lambda table, i, updates: lax.scatter_add(table.ravel(), i[0, :, None], updates, windows, mode="drop"),
        lambda table, i, updates: jax.vmap(lambda row: table[:, 0].at[row].add(updates[:, 0], **options))(i),
    ]
    chosen = random.choice(len(forms), 2, replace=False)
    return lambda *x: [forms[i](*x) for i in chosen], [
        numbers(random, places, width),
        indices,
        numbers(random, count, width),
    ]


FAMILIES = [rows, product, movement, scatters, windows, scans, steps, sorts, few_rows, extremes, wide_product, pooling]
FAMILIES += [long_sums]
COUNT = int(os.environ.get("CAIRN_GPU_PROGRAMS", len(FAMILIES)))


@pytest.fixture(params=["vulkan", "cuda"])
def device(request, monkeypatch):
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN), prepend=os.pathsep)
    return request.param


@pytest.mark.parametrize("seed", range(COUNT))
def test_schedules_agree_with_xla(run_with, device, seed):
    function, arguments = FAMILIES[seed % len(FAMILIES)](np.random.default_rng(seed))
    function = jax.jit(function, keep_unused=True)
    results = run_with(["--device", device], function.lower(*arguments).as_text(), *arguments)
    for result, expected in zip(results, jax.tree.leaves(function(*arguments)), strict=True):
        np.testing.assert_array_equal(result, expected)


@pytest.mark.parametrize("seed", range(COUNT // 2))
def test_random_programs_agree_with_numpy(tools, tmp_path, device, seed):
    assert Checker((tools / "cairn").resolve(), [device], tmp_path).failure(generate(seed)) is None
