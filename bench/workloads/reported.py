"""Small programs that each capture one complaint about tensor compilers: slow, wrong or unsupported."""

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from workloads import Tree, Workload, miscompiled_by_xla, workload


def _normal(rng: np.random.Generator, *shape: int, scale: float = 1.0) -> np.ndarray:
    return (scale * rng.standard_normal(shape)).astype(np.float32)


def _uniform(rng: np.random.Generator, lo: float, hi: float, *shape: int) -> np.ndarray:
    return rng.uniform(lo, hi, shape).astype(np.float32)


@workload
def reservoir_cascade_grad() -> Workload:
    """Slow run: gradient through a scan whose state is 32 separate scalars."""
    rng = np.random.default_rng(0)
    tanks = 32

    def loss(rates: Tree, rain: Array) -> Array:
        def step(levels: Tree, inflow: Array) -> Tree:
            new = []
            for rate, level in zip(rates, levels, strict=True):
                outflow = rate * level / (1.0 + 0.1 * level)
                new.append(level + inflow - outflow)
                inflow = outflow
            return new, inflow

        _, discharge = lax.scan(step, [jnp.float32(1.0)] * tanks, rain)
        return jnp.sum((discharge - 0.2) ** 2)

    rates = [np.asarray(r) for r in _uniform(rng, 0.3, 0.6, tanks)]
    return jax.value_and_grad(loss), (rates, _uniform(rng, 0.0, 1.0, 2000))


@workload
def robot_arm_inertia() -> Workload:
    """Slow run: a 12-joint chain of 3x3 products, evaluated one pose at a time."""
    rng = np.random.default_rng(0)
    joints = 12

    def inertia(angles: Array, links: Array, masses: Array) -> Array:
        frame, tip = jnp.eye(3), jnp.zeros(3)
        axes, pivots, tips = [], [], []
        for j in range(joints):
            u, v, w = j % 3, (j + 1) % 3, (j + 2) % 3
            c, s = jnp.cos(angles[j]), jnp.sin(angles[j])
            turn = jnp.eye(3).at[v, v].set(c).at[w, w].set(c).at[v, w].set(-s).at[w, v].set(s)
            axes.append(frame[:, u])
            pivots.append(tip)
            frame = frame @ turn
            tip = tip + frame @ links[j]
            tips.append(tip)
        arm = jnp.stack(tips)[:, None] - jnp.stack(pivots)[None]
        jac = jnp.cross(jnp.stack(axes)[None], arm) * jnp.tri(joints)[..., None]
        return jnp.einsum("b,bik,bjk->ij", masses, jac, jac)

    def fn(poses: Array, links: Array, masses: Array) -> Array:
        return lax.map(lambda q: inertia(q, links, masses), poses)

    return fn, (
        _uniform(rng, -1.5, 1.5, 2000, joints),
        _normal(rng, joints, 3, scale=0.2),
        _uniform(rng, 0.5, 2.0, joints),
    )


@workload
def column_ranks() -> Workload:
    """Slow run: stable argsort down the short, strided axis of a wide table."""
    rng = np.random.default_rng(0)
    return lambda table: jnp.argsort(table, axis=0, stable=True), (_normal(rng, 96, 4000),)


@workload
def many_tiny_inverses() -> Workload:
    """Slow run: invert forty thousand well-conditioned 3x3 matrices."""
    rng = np.random.default_rng(0)
    mats = _uniform(rng, -0.5, 0.5, 40000, 3, 3) + 2.0 * np.eye(3, dtype=np.float32)
    # Shuffled rows make each matrix need its own pivot order.
    order = np.argsort(rng.random((40000, 3)), axis=1)
    return jnp.linalg.inv, (np.take_along_axis(mats, order[:, :, None], axis=1),)


@workload
def channels_first_conv_loop() -> Workload:
    """Slow run: a channels-first convolution inside a loop body."""
    rng = np.random.default_rng(0)

    def fn(signal: Array, taps: Array) -> Array:
        def layer(_: object, h: Array) -> Array:
            return signal + 0.5 * jnp.tanh(lax.conv(h, taps, (1,), "SAME"))

        return lax.fori_loop(0, 3, layer, signal)

    return fn, (_normal(rng, 2, 96, 512), _normal(rng, 96, 96, 3, scale=0.05))


@workload
def softened_gravity() -> Workload:
    """Memory and slow run: an all-pairs sum that needs no all-pairs temporary."""
    rng = np.random.default_rng(0)

    def fn(probes: Array, bodies: Array, masses: Array) -> Array:
        gap = bodies[None] - probes[:, None]
        dist = jnp.sqrt(jnp.sum(gap * gap, axis=-1, keepdims=True) + 0.05)
        return jnp.sum(masses[:, None] * gap / dist**3, axis=1)

    return fn, (_normal(rng, 1500, 3), _normal(rng, 2500, 3), _uniform(rng, 0.0, 1e-3, 2500))


@workload
def tree_messages_grad() -> Workload:
    """Slow run: gradient of a loop that reads one row of a big table and writes another."""
    rng = np.random.default_rng(0)
    nodes, width = 1500, 48

    def loss(bias: Array, parent: Array) -> Array:
        def visit(table: Array, i: Array) -> Tree:
            return table.at[i].set(jnp.tanh(0.7 * table[parent[i]] + bias[i])), None

        table, _ = lax.scan(visit, jnp.zeros_like(bias), jnp.arange(1, nodes))
        return jnp.sum(table * table)

    parent = (rng.random(nodes) * np.arange(nodes)).astype(np.int32)
    return jax.grad(loss), (_normal(rng, nodes, width, scale=0.5), parent)


@workload
def unpack_triangles() -> Workload:
    """Slow run: scatter packed vectors into a batch of lower-triangular matrices."""
    rng = np.random.default_rng(0)
    n = 40
    rows, cols = np.tril_indices(n)

    def fn(packed: Array) -> Array:
        return jnp.zeros((packed.shape[0], n, n), packed.dtype).at[:, rows, cols].add(packed)

    return fn, (_normal(rng, 2000, rows.size),)


@workload
def binned_likelihood_grad() -> Workload:
    """Slow compile: gradient of a likelihood unrolled over 40 differently sized channels."""
    rng = np.random.default_rng(0)
    params, channels = 24, 40
    picks = [rng.choice(params, 3, replace=False).tolist() for _ in range(channels)]
    data = []
    for c in range(channels):
        bins = 3000 + 37 * c
        base = _uniform(rng, 5.0, 20.0, bins)
        data.append((base, _uniform(rng, 0.0, 0.2, bins), rng.poisson(base).astype(np.float32)))

    def loss(theta: Array, data: Tree) -> Array:
        total = 0.5 * jnp.sum(theta * theta)
        for (a, b, c), (base, tilt, seen) in zip(picks, data, strict=True):
            mean = base * jnp.exp(0.3 * theta[a] + tilt * theta[b]) + jax.nn.softplus(theta[c])
            total += jnp.mean(mean - seen * jnp.log(mean))
        return total

    return jax.value_and_grad(loss), (_normal(rng, params, scale=0.5), data)


@workload
@miscompiled_by_xla
def delay_line_shift() -> Workload:
    """Wrong result: an array updated with a shifted slice of itself must read the old rows."""
    rng = np.random.default_rng(0)

    def fn(samples: Array) -> Array:
        line = 3 * samples - 7
        return lax.dynamic_update_slice(line, line[:-2], (2, 0))[None]

    return fn, (rng.integers(-1000, 1000, (8192, 384), dtype=np.int32),)


@workload
def spectral_blur() -> Workload:
    """Unsupported op: forward and inverse 2-D FFTs whose sizes are not powers of two."""
    rng = np.random.default_rng(0)
    h, w = 360, 250

    def fn(images: Array) -> Array:
        k2 = jnp.fft.fftfreq(h)[:, None] ** 2 + jnp.fft.rfftfreq(w) ** 2
        return jnp.fft.irfft2(jnp.fft.rfft2(images) / (1.0 + 20.0 * k2), s=(h, w))

    return fn, (_normal(rng, 12, h, w),)
