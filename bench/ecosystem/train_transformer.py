"""Flax and Optax: a two-layer transformer learns to reverse sequences. Prints the loss at every 50th step."""

import jax
import numpy as np
import optax
from flax import nnx

SYMBOLS, LENGTH, WIDTH, BATCH, STEPS = 32, 16, 64, 32, 300


class Block(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.norm = nnx.LayerNorm(WIDTH, rngs=rngs)
        self.attend = nnx.MultiHeadAttention(4, WIDTH, decode=False, rngs=rngs)
        self.mix = nnx.Sequential(
            nnx.LayerNorm(WIDTH, rngs=rngs),
            nnx.Linear(WIDTH, 4 * WIDTH, rngs=rngs),
            nnx.gelu,
            nnx.Dropout(0.1, rngs=rngs),
            nnx.Linear(4 * WIDTH, WIDTH, rngs=rngs),
        )

    def __call__(self, x: jax.Array) -> jax.Array:
        x = x + self.attend(self.norm(x))
        return x + self.mix(x)


class Transformer(nnx.Module):
    def __init__(self, rngs: nnx.Rngs) -> None:
        self.symbols = nnx.Embed(SYMBOLS, WIDTH, rngs=rngs)
        self.places = nnx.Embed(LENGTH, WIDTH, rngs=rngs)
        self.layers = nnx.Sequential(Block(rngs), Block(rngs), nnx.Linear(WIDTH, SYMBOLS, rngs=rngs))

    def __call__(self, tokens: jax.Array) -> jax.Array:
        return self.layers(self.symbols(tokens) + self.places(np.arange(LENGTH)))


@nnx.jit
def step(model: Transformer, optimizer: nnx.Optimizer, tokens: jax.Array) -> jax.Array:
    def loss_of(model: Transformer) -> jax.Array:
        return optax.softmax_cross_entropy_with_integer_labels(model(tokens), tokens[:, ::-1]).mean()

    loss, gradients = nnx.value_and_grad(loss_of)(model)
    optimizer.update(model, gradients)
    return loss


model = Transformer(nnx.Rngs(0))
schedule = optax.warmup_cosine_decay_schedule(0, 5e-4, 30, STEPS)
optimizer = nnx.Optimizer(model, optax.chain(optax.clip_by_global_norm(1), optax.adamw(schedule)), wrt=nnx.Param)
batches = np.random.default_rng(0).integers(SYMBOLS, size=(STEPS, BATCH, LENGTH), dtype=np.int32)
losses = [step(model, optimizer, tokens) for tokens in batches]
print(*losses[::50], losses[-1])
