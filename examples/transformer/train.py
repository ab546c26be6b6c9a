"""Trains a small transformer, data-parallel and tensor-parallel, to continue arithmetic sequences.

    JAX_PLATFORMS=cairn CAIRN_NUM_DEVICES=4 python train.py --tensor-parallel 2
    JAX_PLATFORMS=cairn mpirun -n 4 python train.py --tensor-parallel 2

The model is written for one device. Only the placement of its weights and batches says how to split it.
"""

import argparse
import os
from collections.abc import Iterator
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

VOCABULARY, LENGTH, WIDTH, HEADS, LAYERS, BATCH = 32, 16, 64, 4, 2, 32
LEARNING_RATE = 0.3

# Each weight's shape, and which of its dimensions the "model" axis splits: heads, hidden units or tokens.
LAYER = {
    "attend": ((3, WIDTH, HEADS, WIDTH // HEADS), PartitionSpec(None, None, "model")),
    "merge": ((HEADS, WIDTH // HEADS, WIDTH), PartitionSpec("model")),
    "expand": ((WIDTH, 4 * WIDTH), PartitionSpec(None, "model")),
    "contract": ((4 * WIDTH, WIDTH), PartitionSpec("model")),
}
WEIGHTS = {
    "tokens": ((VOCABULARY, WIDTH), PartitionSpec("model")),
    "positions": ((LENGTH, WIDTH), PartitionSpec()),
    **{f"{name}{layer}": entry for layer in range(LAYERS) for name, entry in LAYER.items()},
}
Weights = dict[str, jax.Array]


def normalize(x: jax.Array) -> jax.Array:
    return x * jax.lax.rsqrt(jnp.mean(x * x, -1, keepdims=True) + 1e-5)


def loss_of(weights: Weights, text: jax.Array) -> jax.Array:
    x = weights["tokens"][text[:, :-1]] + weights["positions"]
    for layer in range(LAYERS):
        query, key, value = jnp.einsum("btw,swhd->sbthd", normalize(x), weights[f"attend{layer}"])
        attended = jax.nn.dot_product_attention(query, key, value, is_causal=True)
        x += jnp.einsum("bthd,hdw->btw", attended, weights[f"merge{layer}"])
        x += jax.nn.gelu(normalize(x) @ weights[f"expand{layer}"]) @ weights[f"contract{layer}"]
    scores = jax.nn.log_softmax(normalize(x) @ weights["tokens"].T)
    return -jnp.mean(jnp.take_along_axis(scores, text[:, 1:, None], -1))


def step(weights: Weights, text: jax.Array) -> tuple[Weights, jax.Array]:
    loss, gradients = jax.value_and_grad(loss_of)(weights, text)
    return jax.tree.map(lambda weight, gradient: weight - LEARNING_RATE * gradient, weights, gradients), loss


def place(array: np.ndarray[Any, Any], mesh: Mesh, spec: PartitionSpec) -> jax.Array:
    """Every process makes the same array, and keeps its own part."""
    return jax.make_array_from_callback(array.shape, NamedSharding(mesh, spec), array.__getitem__)


def train(devices: list[Any], tensor_parallel: int, steps: int) -> Iterator[float]:
    shape = (len(devices) // tensor_parallel, tensor_parallel)
    mesh = jax.make_mesh(shape, ("data", "model"), (AxisType.Auto,) * 2, devices=devices)
    random = np.random.default_rng(0)
    weights = {
        name: place(random.standard_normal(size, np.float32) / 16, mesh, spec) for name, (size, spec) in WEIGHTS.items()
    }
    shardings = {name: weight.sharding for name, weight in weights.items()}
    compiled = jax.jit(step, donate_argnums=0, out_shardings=(shardings, None))
    for _ in range(steps):
        start, stride = random.integers(VOCABULARY, size=(BATCH, 1)), random.integers(1, 3, size=(BATCH, 1))
        text = ((start + stride * np.arange(LENGTH + 1)) % VOCABULARY).astype(np.int32)
        weights, loss = compiled(weights, place(text, mesh, PartitionSpec("data")))
        yield float(loss)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("--tensor-parallel", type=int, choices=(1, 2, 4), default=1, help="devices that share a model")
    parser.add_argument("--steps", type=int, default=100)
    options = parser.parse_args()
    if "OMPI_COMM_WORLD_SIZE" in os.environ:
        jax.distributed.initialize()
    if jax.device_count() % options.tensor_parallel or BATCH % (jax.device_count() // options.tensor_parallel):
        parser.error(f"{jax.device_count()} devices cannot share the model and a batch of {BATCH} in this way")
    for number, loss in enumerate(train(jax.devices(), options.tensor_parallel, options.steps)):
        if jax.process_index() == 0:
            print(f"step {number}: loss {loss:.6f}", flush=True)


if __name__ == "__main__":
    main()
