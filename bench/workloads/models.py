"""Neural networks at their published sizes, with random weights: inference and training steps."""

from collections.abc import Callable

import jax
import jax.numpy as jnp
import numpy as np
from jax import Array, lax

from workloads import Tree, Workload, workload

rng = np.random.default_rng(0)

RESNET_DEPTHS = (3, 4, 6, 3)
RESNET_STRIDES = [2 if stage and i == 0 else 1 for stage, count in enumerate(RESNET_DEPTHS) for i in range(count)]
# Expansion, channels, blocks and the first block's stride.
MOBILENET_STAGES = [
    (1, 16, 1, 1),
    (6, 24, 2, 2),
    (6, 32, 3, 2),
    (6, 64, 4, 2),
    (6, 96, 3, 1),
    (6, 160, 3, 2),
    (6, 320, 1, 1),
]
MOBILENET_STRIDES = [stride if i == 0 else 1 for _, _, count, stride in MOBILENET_STAGES for i in range(count)]


def normal(*shape: int, scale: float = 1.0) -> np.ndarray:
    return rng.standard_normal(shape, np.float32) * np.float32(scale)


def dense(fan_in: int, fan_out: int) -> Tree:
    return normal(fan_in, fan_out, scale=fan_in**-0.5), normal(fan_out, scale=0.02)


def linear(x: Array, layer: Tree) -> Array:
    return x @ layer[0] + layer[1]


def norm_params(width: int) -> Tree:
    return 1 + normal(width, scale=0.02), normal(width, scale=0.02)


def layer_norm(x: Array, params: Tree) -> Array:
    centered = x - x.mean(-1, keepdims=True)
    return centered * lax.rsqrt((centered**2).mean(-1, keepdims=True) + 1e-5) * params[0] + params[1]


def attend(q: Array, k: Array, v: Array, mask: Array | bool = True) -> Array:
    scores = jnp.einsum("bqhd,bkhd->bhqk", q, k) * q.shape[-1] ** -0.5
    weights = jax.nn.softmax(jnp.where(mask, scores.astype(jnp.float32), -1e9), -1)
    return jnp.einsum("bhqk,bkhd->bqhd", weights.astype(v.dtype), v)


def transformer_params(vocab: int, width: int, depth: int, positions: int) -> Tree:
    def block() -> Tree:
        return {
            "norm1": norm_params(width),
            "qkv": dense(width, 3 * width),
            "out": dense(width, width),
            "norm2": norm_params(width),
            "up": dense(width, 4 * width),
            "down": dense(4 * width, width),
        }

    return {
        "tokens": normal(vocab, width, scale=0.05),
        "positions": normal(positions, width, scale=0.05),
        "blocks": [block() for _ in range(depth)],
        "norm": norm_params(width),
    }


def transformer(
    params: Tree, tokens: Array, heads: int, mix: Callable[[int, Array, Array, Array], Array], start: Array | int = 0
) -> Array:
    """`mix(layer index, q, k, v)` is the attention rule."""
    x = params["tokens"][tokens] + lax.dynamic_slice_in_dim(params["positions"], start, tokens.shape[1])
    for i, block in enumerate(params["blocks"]):
        qkv = jnp.split(linear(layer_norm(x, block["norm1"]), block["qkv"]), 3, -1)
        x += linear(mix(i, *(t.reshape(*x.shape[:2], heads, -1) for t in qkv)).reshape(x.shape), block["out"])
        x += linear(jax.nn.gelu(linear(layer_norm(x, block["norm2"]), block["up"])), block["down"])
    return layer_norm(x, params["norm"])


def causal(_: object, q: Array, k: Array, v: Array) -> Array:
    return attend(q, k, v, jnp.tri(q.shape[1], dtype=bool))


def conv(x: Array, kernel: Array, stride: int = 1, groups: int = 1) -> Array:
    return lax.conv_general_dilated(
        x, kernel, (stride, stride), "SAME", dimension_numbers=("NHWC", "HWIO", "NHWC"), feature_group_count=groups
    )


def conv_params(size: int, fan_in: int, fan_out: int) -> Tree:
    return normal(size, size, fan_in, fan_out, scale=(size * size * fan_in) ** -0.5), *norm_params(fan_out)


def conv_norm(x: Array, params: Tree, stride: int = 1, groups: int = 1) -> Array:
    return conv(x, params[0], stride, groups) * params[1] + params[2]


def cross_entropy(logits: Array, labels: Array) -> Array:
    return -jnp.take_along_axis(jax.nn.log_softmax(logits), labels[..., None], -1).mean()


def adam_step(loss: Callable[..., Array], params: Tree, *batch: np.ndarray) -> Workload:
    def step(params: Tree, mean: Tree, variance: Tree, *batch: Array) -> Tree:
        value, grads = jax.value_and_grad(loss)(params, *batch)
        mean = jax.tree.map(lambda m, g: 0.9 * m + 0.1 * g, mean, grads)
        variance = jax.tree.map(lambda v, g: 0.999 * v + 0.001 * g * g, variance, grads)
        params = jax.tree.map(lambda p, m, v: p - 1e-3 * m / (jnp.sqrt(v) + 1e-8), params, mean, variance)
        return value, params, mean, variance

    mean = jax.tree.map(lambda p: normal(*p.shape, scale=1e-2), params)
    return step, (params, mean, jax.tree.map(lambda p: np.full_like(p, 1e-4), params), *batch)


@workload
def gpt2_prefill() -> Workload:
    """GPT-2 124M reads 128 tokens."""

    def run(params: Tree, tokens: Array) -> Array:
        return transformer(params, tokens, 12, causal)[:, -1] @ params["tokens"].T

    return run, (transformer_params(50257, 768, 12, 1024), rng.integers(0, 50257, (1, 128), np.int32))


@workload
def gpt2_decode() -> Workload:
    """GPT-2 124M takes 8 steps against a key-value cache of 256 positions."""

    def run(params: Tree, tokens: Array, cache: Tree) -> Array:
        def step(cache: Tree, item: Tree) -> Tree:
            token, at = item
            cache = list(cache)

            def cached(i: int, q: Array, k: Array, v: Array) -> Array:
                cache[i] = tuple(
                    lax.dynamic_update_slice_in_dim(c, t, at, 1) for c, t in zip(cache[i], (k, v), strict=True)
                )
                return attend(q, cache[i][0], cache[i][1], jnp.arange(256) <= at)

            logits = transformer(params, token[None, None], 12, cached, at)[0, 0] @ params["tokens"].T
            return cache, logits

        return lax.scan(step, cache, (tokens, 128 + jnp.arange(8)))[1]

    cache = [(normal(1, 256, 12, 64), normal(1, 256, 12, 64)) for _ in range(12)]
    return run, (transformer_params(50257, 768, 12, 1024), rng.integers(0, 50257, 8, np.int32), cache)


@workload
def gpt2_short_bf16() -> Workload:
    """GPT-2 124M with bfloat16 weights reads 4 tokens."""
    params = jax.tree.map(lambda p: p.astype(jnp.bfloat16), transformer_params(50257, 768, 12, 1024))

    def run(params: Tree, tokens: Array) -> Array:
        return transformer(params, tokens, 12, causal) @ params["tokens"].T

    return run, (params, rng.integers(0, 50257, (1, 4), np.int32))


@workload
def minilm_embed() -> Workload:
    """A MiniLM-L6-sized encoder embeds 8 sentences of 64 tokens."""

    def run(params: Tree, tokens: Array) -> Array:
        return transformer(params, tokens, 12, lambda _, q, k, v: attend(q, k, v)).mean(1)

    return run, (transformer_params(30522, 384, 6, 512), rng.integers(0, 30522, (8, 64), np.int32))


@workload
def long_attention() -> Workload:
    """Causal attention over 2048 positions, 8 heads."""
    return lambda q, k, v: causal(0, q, k, v), tuple(normal(1, 2048, 8, 64) for _ in range(3))


@workload
def resnet50() -> Workload:
    """ResNet-50 on one 224x224 image."""
    blocks, width = [], 64
    for stage, count in enumerate(RESNET_DEPTHS):
        inner = 64 << stage
        for i in range(count):
            block = [conv_params(1, width, inner), conv_params(3, inner, inner), conv_params(1, inner, 4 * inner)]
            blocks.append(block + ([conv_params(1, width, 4 * inner)] if i == 0 else []))
            width = 4 * inner

    def run(stem: Tree, blocks: Tree, head: Tree, x: Array) -> Array:
        x = jax.nn.relu(conv_norm(x, stem, 2))
        x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), "SAME")
        for block, stride in zip(blocks, RESNET_STRIDES, strict=True):
            y = jax.nn.relu(conv_norm(jax.nn.relu(conv_norm(x, block[0])), block[1], stride))
            x = jax.nn.relu(conv_norm(y, block[2]) + (conv_norm(x, block[3], stride) if block[3:] else x))
        return linear(x.mean((1, 2)), head)

    return run, (conv_params(7, 3, 64), blocks, dense(2048, 1000), normal(1, 224, 224, 3))


@workload
def mobilenet_v2() -> Workload:
    """MobileNetV2 on one 224x224 image."""
    blocks, width = [], 32
    for expand, out, count, _ in MOBILENET_STAGES:
        for _ in range(count):
            inner = width * expand
            blocks.append((conv_params(1, width, inner), conv_params(3, 1, inner), conv_params(1, inner, out)))
            width = out

    def run(stem: Tree, blocks: Tree, last: Tree, head: Tree, x: Array) -> Array:
        x = jax.nn.relu6(conv_norm(x, stem, 2))
        for (up, depthwise, down), stride in zip(blocks, MOBILENET_STRIDES, strict=True):
            y = jax.nn.relu6(conv_norm(x, up))
            y = conv_norm(jax.nn.relu6(conv_norm(y, depthwise, stride, y.shape[-1])), down)
            x = x + y if x.shape == y.shape else y
        return linear(jax.nn.relu6(conv_norm(x, last)).mean((1, 2)), head)

    return run, (conv_params(3, 3, 32), blocks, conv_params(1, 320, 1280), dense(1280, 1000), normal(1, 224, 224, 3))


@workload
def mlp_train() -> Workload:
    """One Adam step of a 784-512-512-10 perceptron, batch 128."""

    def loss(layers: Tree, x: Array, labels: Array) -> Array:
        for layer in layers[:-1]:
            x = jax.nn.relu(linear(x, layer))
        return cross_entropy(linear(x, layers[-1]), labels)

    layers = [dense(784, 512), dense(512, 512), dense(512, 10)]
    return adam_step(loss, layers, normal(128, 784), rng.integers(0, 10, 128, np.int32))


@workload
def cnn_train() -> Workload:
    """One Adam step of a small convolutional classifier on 28x28 images, batch 64."""

    def loss(params: Tree, x: Array, labels: Array) -> Array:
        for layer in params[:2]:
            x = lax.reduce_window(
                jax.nn.relu(conv_norm(x, layer)), -jnp.inf, lax.max, (1, 2, 2, 1), (1, 2, 2, 1), "VALID"
            )
        return cross_entropy(linear(jax.nn.relu(linear(x.reshape(len(x), -1), params[2])), params[3]), labels)

    params = [conv_params(3, 1, 32), conv_params(3, 32, 64), dense(3136, 256), dense(256, 10)]
    return adam_step(loss, params, normal(64, 28, 28, 1), rng.integers(0, 10, 64, np.int32))


@workload
def transformer_train() -> Workload:
    """One Adam step of a 4-layer character-level transformer, batch 12 of 64 tokens."""

    def loss(params: Tree, tokens: Array) -> Array:
        return cross_entropy(transformer(params, tokens[:, :-1], 4, causal) @ params["tokens"].T, tokens[:, 1:])

    return adam_step(loss, transformer_params(65, 128, 4, 64), rng.integers(0, 65, (12, 65), np.int32))


@workload
def lstm_train() -> Workload:
    """One Adam step of an LSTM with 128 units over 100 steps, batch 16."""

    def loss(params: Tree, xs: Array, labels: Array) -> Array:
        def cell(state: Tree, x: Array) -> Tree:
            i, f, g, o = jnp.split(linear(jnp.concatenate([x, state[0]], -1), params[0]), 4, -1)
            memory = jax.nn.sigmoid(f) * state[1] + jax.nn.sigmoid(i) * jnp.tanh(g)
            return (jax.nn.sigmoid(o) * jnp.tanh(memory), memory), None

        (hidden, _), _ = lax.scan(cell, (jnp.zeros((16, 128)),) * 2, xs)
        return cross_entropy(linear(hidden, params[1]), labels)

    return adam_step(loss, [dense(160, 512), dense(128, 10)], normal(100, 16, 32), rng.integers(0, 10, 16, np.int32))


@workload
def graph_network() -> Workload:
    """Three rounds of message passing over 20,000 nodes and 200,000 edges."""

    def run(layers: Tree, x: Array, senders: Array, receivers: Array) -> Array:
        for layer in layers:
            x = jnp.tanh(linear(jax.ops.segment_sum(x[senders], receivers, len(x)) * 0.1, layer))
        return x

    return run, ([dense(64, 64) for _ in range(3)], normal(20000, 64), *rng.integers(0, 20000, (2, 200000), np.int32))


@workload
def matmul_1024() -> Workload:
    """A bare 1024x1024x1024 product: the distance to the FMA peak."""
    return jnp.matmul, (normal(1024, 1024), normal(1024, 1024))
