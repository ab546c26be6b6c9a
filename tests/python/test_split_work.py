"""Loops and scatters that are large enough for threads to split, against XLA:CPU and NumPy.

All arithmetic is exact. CAIRN_BATCHED_LOOPS=N draws more loops.
"""

import os

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from jax import lax

TURNS = 24

# Each takes a state of shape (batch, width), a square matrix and the turn's number.
SEPARATE_STEPS = [
    lambda x, w, turn: x @ w,
    lambda x, w, turn: x + jnp.roll(x, 1, 1) * w[0],
    lambda x, w, turn: x + jnp.cumsum(x, 1, x.dtype),
    lambda x, w, turn: x + jnp.sort(x, 1),
    lambda x, w, turn: x + x.max(1, keepdims=True) + turn.astype(x.dtype),
    lambda x, w, turn: x + lax.broadcasted_iota(x.dtype, x.shape, 0) % 5,
    lambda x, w, turn: x + (np.arange(len(x)) % 3).astype(x.dtype)[:, None],
    lambda x, w, turn: x + jnp.take_along_axis(x, x.astype(int) % x.shape[1], 1),
    lambda x, w, turn: x + w[x[:, 0].astype(int) % len(w)],
    lambda x, w, turn: jax.vmap(lambda row: row.at[row[0].astype(int) % len(row)].add(3))(x),
    lambda x, w, turn: x.at[:, turn % x.shape[1]].set(x[:, 0]),
    lambda x, w, turn: x + x.reshape(-1)[:, None].reshape(x.shape).T[::-1].T,
    lambda x, w, turn: lax.cond(turn % 3 == 0, lambda: x + 1, lambda: x * 2),
    lambda x, w, turn: lax.fori_loop(0, 9, lambda _, y: (y + y[:, ::-1] + 1) % 7, x),
    lambda x, w, turn: x + (jax.random.bits(jax.random.key(turn), x.shape) % 4).astype(x.dtype),
]
MIXING_STEPS = [
    lambda x, w, turn: x + jnp.roll(x, 1, 0),
    lambda x, w, turn: x + x.max(0),
    lambda x, w, turn: x + x[::-1],
    lambda x, w, turn: x + x[x[:, 0].astype(int) % len(x)],
    lambda x, w, turn: x + (x[:, :1] * x[:, 0]).max(1, keepdims=True),
    lambda x, w, turn: x + x.T.reshape(x.shape),
    lambda x, w, turn: x.at[turn % len(x)].set(1),
    lambda x, w, turn: x.at[x[:, 0].astype(int) % len(x)].max(x),
]


def scan(step, x):
    def turn(state, number):
        x, phase, is_odd, shared = state
        x = step(x, number)
        return (x, phase * 1j + x[:, 0], is_odd ^ (x > 2), shared + number), x[:, 1]

    start = x, jnp.ones(len(x), jnp.complex64), x > 3, jnp.arange(3)
    return lax.scan(turn, start, jnp.arange(TURNS))


def masked_while(step, x):
    def row(x, turns):
        def turn(state):
            return step(state[0][None], jnp.int32(1))[0], state[1] + 1

        return lax.while_loop(lambda state: state[1] < turns, turn, (x, 0))

    return jax.vmap(row)(x, jnp.arange(len(x)) // 4)


def unmasked_while(step, x):
    def turn(state):
        return step(state[0], jnp.int32(1)), state[1] - 1 - (state[0][:, 0] > 3)

    return lax.while_loop(lambda state: (state[1] > 0).any(), turn, (x, jnp.arange(len(x)) // 4))


def mapped(step, x):
    return lax.map(lambda number: (step(x + number.astype(x.dtype), number).max(0), number), jnp.arange(TURNS * 4))


def draw(seed):
    random = np.random.default_rng(seed)
    loop = [scan, masked_while, scan, mapped, scan, unmasked_while][seed % 6]
    steps = list(random.choice(SEPARATE_STEPS, 3))
    if seed % 6 == 4 or (loop is mapped and random.integers(2)):
        steps[1] = random.choice(MIXING_STEPS)
    dtype = random.choice([np.float32, np.int32, np.uint32, np.uint8])
    batch, width = random.choice([64, 96, 126]), random.choice([3, 24, 64])

    def program(x, w):
        def step(x, turn):
            for function in steps:
                x = function(x, w, turn) % 7
            return x

        return loop(step, x)

    arguments = [random.integers(0, 7, shape).astype(dtype) for shape in ((batch, width), (width, width))]
    return jax.jit(program, keep_unused=True), arguments


@pytest.mark.parametrize("seed", range(int(os.environ.get("CAIRN_BATCHED_LOOPS", "12"))))
def test_batched_loop(run_with, seed):
    program, arguments = draw(seed)
    results = run_with([], program.lower(*arguments).as_text(), *arguments)
    for result, expected in zip(results, jax.tree.leaves(program(*arguments)), strict=True):
        np.testing.assert_array_equal(result, expected)


def test_parts_read_a_donated_argument_whole(run_with):
    x = np.random.default_rng(0).integers(0, 7, (64, 64)).astype(np.float32)
    program = jax.jit(lambda x: lax.fori_loop(0, 99, lambda _, y: (y @ x + 1) % 7, x), donate_argnums=0)
    np.testing.assert_array_equal(run_with([], program.lower(x).as_text(), x)[0], program(x))


def is_split(cairn_opt, program, *arguments):
    flags = ["--inline", "--stablehlo-simplify", "--convert-stablehlo-to-scf", "--stablehlo-empty-stacked-outputs"]
    text = jax.jit(program).lower(*arguments).as_text()
    return "scf.forall" in cairn_opt(text, "--target=scalar", *flags, "--stablehlo-split-batches").stdout


@pytest.mark.parametrize(
    ("loop", "mixes", "expected"),
    [(scan, 0, True), (scan, 1, False), (masked_while, 0, True), (unmasked_while, 0, False), (mapped, 1, True)],
)
def test_which_loops_are_split(cairn_opt, loop, mixes, expected):
    def step(x, _):
        return jnp.tanh(jnp.cumsum(x, 1) + (x.max(0) if mixes else 1))

    assert is_split(cairn_opt, lambda x: loop(step, x), np.ones((128, 64), np.float32)) == expected


@pytest.mark.parametrize("dtype", [np.float32, np.uint8, np.int32])
@pytest.mark.parametrize(("name", "combiner"), [("add", np.add), ("max", np.maximum), ("min", np.minimum)])
def test_scatter_into_copies(run_with, dtype, name, combiner):
    random = np.random.default_rng(0)
    table, updates = (random.integers(0, 99, shape).astype(dtype) for shape in ((900, 3), (1000, 12, 3)))
    rows = random.integers(0, 1000, (1000, 12), np.int32)
    table[7], rows[rows == 7] = -0.0, 8
    program = jax.jit(lambda table, rows, updates: getattr(table.at[rows], name)(updates, mode="drop"))
    (result,) = run_with([], program.lower(table, rows, updates).as_text(), table, rows, updates)
    combiner.at(table, rows[rows < 900], updates[rows < 900])
    assert result.tobytes() == table.tobytes()
