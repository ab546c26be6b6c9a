"""Six of the workloads, written once for the libraries that cannot read StableHLO.

They are built from whole layers, so that a library can use its fused kernels. Weights are constants, and each
batch norm is folded into its convolution.
"""

from collections.abc import Callable
from typing import Any, Protocol

import numpy as np
from workloads import Tree
from workloads.models import MOBILENET_STRIDES, RESNET_STRIDES

Value = Any  # A library's tensor.


class Layers(Protocol):
    """Activations are "none", "relu", "relu6" and "gelu". A residual is added before the activation."""

    def embed(self, tokens: Value, table: np.ndarray, positions: np.ndarray) -> Value: ...
    def layer_norm(self, x: Value, scale: np.ndarray, shift: np.ndarray) -> Value: ...
    def linear(
        self, x: Value, weights: np.ndarray, bias: np.ndarray | None, activation: str = "none", residual: Value = None
    ) -> Value: ...
    def split_in_three(self, x: Value) -> list[Value]: ...
    def attend(self, q: Value, k: Value, v: Value, heads: int, is_causal: bool) -> Value:
        """Each is [batch, positions, heads * size]."""

    def convolve(self, x: Value, layer: "Convolution", activation: str, residual: Value = None) -> Value: ...
    def max_pool(self, x: Value) -> Value:
        """3x3 with a stride of 2, padded at the far edges."""

    def mean(self, x: Value, axes: tuple[int, ...]) -> Value: ...
    def last_position(self, x: Value) -> Value: ...
    def matmul(self, x: Value, y: Value) -> Value: ...


class Convolution:
    """Channels-first, with the padding that "SAME" gives to an even size."""

    def __init__(self, params: Tree, stride: int = 1, is_depthwise: bool = False) -> None:
        kernel, scale, self.bias = params
        self.weights = np.ascontiguousarray((kernel * scale).transpose(3, 2, 0, 1))
        self.stride = stride
        self.groups = len(self.weights) if is_depthwise else 1
        padding = max(len(kernel) - stride, 0)
        self.before, self.after = padding // 2, padding - padding // 2


# A function of the layers and the inputs, and those inputs.
Network = tuple[Callable[..., Value], list[np.ndarray]]


def transformer(layers: Layers, params: Tree, tokens: Value, positions: np.ndarray, is_causal: bool) -> Value:
    x = layers.embed(tokens, params["tokens"], positions)
    for block in params["blocks"]:
        q, k, v = layers.split_in_three(layers.linear(layers.layer_norm(x, *block["norm1"]), *block["qkv"]))
        x = layers.linear(layers.attend(q, k, v, 12, is_causal), block["out"][0], block["out"][1], residual=x)
        up = layers.linear(layers.layer_norm(x, *block["norm2"]), block["up"][0], block["up"][1], "gelu")
        x = layers.linear(up, block["down"][0], block["down"][1], residual=x)
    return layers.layer_norm(x, *params["norm"])


def gpt2_prefill(params: Tree, tokens: np.ndarray) -> Network:
    positions, head = params["positions"][: tokens.shape[1]], params["tokens"].T

    def run(layers: Layers, tokens: Value) -> Value:
        return layers.linear(layers.last_position(transformer(layers, params, tokens, positions, True)), head, None)

    return run, [tokens]


def minilm_embed(params: Tree, tokens: np.ndarray) -> Network:
    positions = params["positions"][: tokens.shape[1]]
    return lambda layers, tokens: layers.mean(transformer(layers, params, tokens, positions, False), (1,)), [tokens]


def long_attention(*qkv: np.ndarray) -> Network:
    heads = qkv[0].shape[2]
    return lambda layers, *qkv: layers.attend(*qkv, heads, True), [x.reshape(*x.shape[:2], -1) for x in qkv]


def resnet50(stem: Tree, blocks: Tree, head: Tree, image: np.ndarray) -> Network:
    stem = Convolution(stem, 2)
    blocks = [
        [Convolution(params, stride if i % 2 else 1) for i, params in enumerate(block)]
        for block, stride in zip(blocks, RESNET_STRIDES, strict=True)
    ]

    def run(layers: Layers, x: Value) -> Value:
        x = layers.max_pool(layers.convolve(x, stem, "relu"))
        for block in blocks:
            y = layers.convolve(layers.convolve(x, block[0], "relu"), block[1], "relu")
            x = layers.convolve(y, block[2], "relu", layers.convolve(x, block[3], "none") if block[3:] else x)
        return layers.linear(layers.mean(x, (2, 3)), *head)

    return run, [image.transpose(0, 3, 1, 2)]


def mobilenet_v2(stem: Tree, blocks: Tree, last: Tree, head: Tree, image: np.ndarray) -> Network:
    stem, last = Convolution(stem, 2), Convolution(last)
    blocks = [
        (Convolution(up), Convolution(depthwise, stride, True), Convolution(down))
        for (up, depthwise, down), stride in zip(blocks, MOBILENET_STRIDES, strict=True)
    ]

    def run(layers: Layers, x: Value) -> Value:
        x = layers.convolve(x, stem, "relu6")
        for up, depthwise, down in blocks:
            keeps_shape = depthwise.stride == 1 and up.weights.shape[1] == len(down.weights)
            y = layers.convolve(layers.convolve(x, up, "relu6"), depthwise, "relu6")
            x = layers.convolve(y, down, "none", x if keeps_shape else None)
        return layers.linear(layers.mean(layers.convolve(x, last, "relu6"), (2, 3)), *head)

    return run, [image.transpose(0, 3, 1, 2)]


def matmul_1024(x: np.ndarray, y: np.ndarray) -> Network:
    """Neither operand is a weight, so neither is packed ahead of time."""
    return lambda layers, x, y: layers.matmul(x, y), [x, y]


NETWORKS: dict[str, Callable[..., Network]] = {
    make.__name__: make for make in (gpt2_prefill, minilm_embed, long_attention, resnet50, mobilenet_v2, matmul_1024)
}
