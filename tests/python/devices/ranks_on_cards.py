"""Collectives among three MPI ranks with CUDA cards. The last two share one, so only the first two can use NCCL."""

import os
import pathlib

import jax
import numpy as np
from jax import lax
from jax.sharding import Mesh, NamedSharding
from jax.sharding import PartitionSpec as P

RANK = int(os.environ["OMPI_COMM_WORLD_RANK"])
LOG = pathlib.Path(os.environ["TMPDIR"]) / f"rank{RANK}.log"
os.environ.update(CUDA_VISIBLE_DEVICES=str(min(RANK, 1)), STAND_IN_LOG=str(LOG))


def exchange(x):
    return (
        lax.psum(x, "x"),
        lax.ppermute(x, "x", [(0, 1)]),
        lax.all_to_all(x, "x", 1, 1),
        lax.all_gather(x * 2, "x")[0],
    )


def check(count):
    mesh = Mesh(jax.devices()[:count], "x")
    mapped = jax.jit(jax.shard_map(exchange, mesh=mesh, in_specs=P("x"), out_specs=P("x"), check_vma=False))
    for seed in range(3):
        x = np.random.default_rng(seed).integers(1, 100, (count, count, 33)).astype(np.float32)
        results = mapped(jax.make_array_from_callback(x.shape, NamedSharding(mesh, P("x")), x.__getitem__))
        for result, expected in zip(results, [x.sum(0), x[0] * (RANK == 1), x[:, RANK], 2 * x[0]], strict=True):
            np.testing.assert_array_equal(result.addressable_data(0), expected[None])


jax.distributed.initialize()
check(3)
assert "nccl" not in LOG.read_text()
if RANK < 2:
    check(2)
    assert LOG.read_text().count("ncclCommInitRank") == 1 and "ncclRecv" in LOG.read_text()
