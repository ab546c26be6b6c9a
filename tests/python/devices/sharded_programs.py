"""Runs in a process with 8 of Cairn's devices. Every placement of the arguments must give one device's answer."""

import itertools
import sys

import jax
import jax.numpy as jnp
import numpy as np
from jax import lax
from jax.experimental import serialize_executable
from jax.sharding import AxisType, NamedSharding
from jax.sharding import PartitionSpec as P

MESH = jax.make_mesh((2, 2, 2), tuple("xyz"), (AxisType.Auto,) * 3)
ROWS = np.array([[7, 0, -9, 3], [3, 3, 12, 5]])


def products(a, b):
    return jnp.einsum("ijk,ikl->ijl", a, b), jnp.einsum("ijk,ijl->kl", a, b).T + a[0], jnp.sum(a * b, (0, 2))


def reductions(a, b):
    return a.max(1), (a > b).any((0, 1)), jnp.argmin(b, 2), jnp.cumsum(a, 1), jnp.sort(b, 0), *lax.top_k(a, 2)


def movement(a, b):
    joined = jnp.concatenate([a, b[::-1]], 1)
    updated = lax.dynamic_update_slice(a, b[:, :2], (0, a[0, 0, 0].astype(int), 0))
    padded = lax.pad(b, 1.0, [(0, 0, 0), (1, -1, 0), (0, 0, 1)])
    return joined.reshape(32, -1), a.reshape(2, 4, 64) + jnp.arange(64), updated, padded, b[:, 1::2]


def lookups(a, b):
    picked = jnp.take_along_axis(a, jnp.abs(b).astype(int), 1)
    return a.at[ROWS].get(mode="clip"), picked, a.at[ROWS].add(b.reshape(2, 4, 8, 8)), a.at[:, ROWS[0]].max(b[:, :4])


def convolutions(a, b):
    def convolve(a, b):
        return lax.reduce_window(lax.conv(a, b[..., :3], (1,), "SAME"), -np.inf, lax.max, (1, 1, 2), (1, 1, 2), "VALID")

    result, pull = jax.vjp(convolve, a, b)
    return result, *pull(result)


def control_flow(a, b):
    total, rows = lax.scan(lambda total, row: (total + row @ b[0], row.sum(0)), jnp.zeros((8, 8)), a)
    return total, rows, lax.cond(a.sum() > 0, lambda: a + b, lambda: b.transpose(1, 2, 0))


def random_sharding(random):
    places = random.integers(0, 4, 3)
    order = random.permutation(3)
    return NamedSharding(MESH, P(*(tuple("xyz"[i] for i in order if places[i] == place) for place in range(3))))


def check_placements(function, seed):
    """Small integers keep every sum exact, whatever its order."""
    random = np.random.default_rng(seed)
    arrays = random.integers(-3, 4, (2, 8, 8, 8)).astype(np.float32)
    middle = random_sharding(random)
    actual = jax.jit(lambda a, b: function(a, lax.with_sharding_constraint(b, middle)))(
        *(jax.device_put(array, random_sharding(random)) for array in arrays)
    )
    for got, wanted in zip(actual, jax.jit(function)(*arrays), strict=True):
        for shard in got.addressable_shards:
            np.testing.assert_array_equal(shard.data, np.asarray(wanted)[shard.index], f"{function.__name__} {seed}")


def check_collectives():
    def body(x):
        total = lax.psum(x, ("x", "y", "z"))  # Large enough to be reduced in parts, which do not divide it.
        ring = lax.ppermute(x, ("y", "z"), [(0, 1), (1, 2), (2, 3)])
        return total, lax.pmax(x, "y"), ring, lax.all_gather(x, "x")[0], x * 0 + lax.axis_index("z")

    x = np.random.default_rng(0).integers(0, 100, (2, 2, 2, 5001)).astype(np.int32)
    mapped = jax.shard_map(body, mesh=MESH, in_specs=P(*"xyz"), out_specs=P(*"xyz"), check_vma=False)
    ring = np.concatenate([np.zeros((2, 1, 5001)), x.reshape(2, 4, -1)[:, :3]], 1).reshape(x.shape)
    expected = x.sum((0, 1, 2)), x.max(1, keepdims=True), ring, x[0], np.arange(2)[:, None]
    for got, wanted in zip(jax.jit(mapped)(x), expected, strict=True):
        np.testing.assert_array_equal(got, np.broadcast_to(wanted, x.shape))


def check_callback_runs_once():
    calls = []

    def note(x):
        calls.append(x.shape)
        return x + 1

    x = jax.device_put(np.arange(8, dtype=np.float32), NamedSharding(MESH, P(("z", "x"))))
    result = jax.jit(lambda x: jax.pure_callback(note, jax.ShapeDtypeStruct((8,), x.dtype), x) + x)(x)
    np.testing.assert_array_equal(result, 2 * np.arange(8) + 1)
    assert calls == [(8,)]


def check_saved_program_keeps_its_devices():
    devices = jax.devices()[::-4]
    mesh = jax.make_mesh((2,), ("x",), (AxisType.Auto,), devices=devices)
    x = jax.device_put(np.arange(4, dtype=np.float32), NamedSharding(mesh, P("x")))
    saved = serialize_executable.serialize(jax.jit(lambda x: x - x.sum()).lower(x).compile())
    result = serialize_executable.deserialize_and_load(*saved, execution_devices=devices)(x)
    assert [(shard.device, *shard.data.tolist()) for shard in result.addressable_shards] == [
        (devices[0], -6, -5),
        (devices[1], -4, -3),
    ]


if __name__ == "__main__":
    check_saved_program_keeps_its_devices()
    check_collectives()
    check_callback_runs_once()
    functions = products, reductions, movement, lookups, convolutions, control_flow
    for seed, function in zip(range(int(sys.argv[1])), itertools.cycle(functions)):
        check_placements(function, seed)
