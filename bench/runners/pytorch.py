"""PyTorch, channels-last and with fused attention: as it is, and with the fused oneDNN operators on packed
weights that torch.compile picks for a frozen model."""

import functools
from collections.abc import Callable
from typing import Any

import numpy as np
import torch
from torch import Tensor
from torch.nn import functional
from workloads import make_workload

from runners import Figures, Job, check_and_time, fastest
from runners.networks import NETWORKS, Convolution, Network


class Eager:
    def __init__(self) -> None:
        self.weights: dict[int, Tensor] = {}

    def constant(self, array: Any, prepare: Callable[[Tensor], Tensor] = lambda x: x) -> Any:
        """Prepared on the first call, which is not timed."""
        if array is not None and id(array) not in self.weights:
            self.weights[id(array)] = prepare(torch.from_numpy(array))
        return self.weights.get(id(array))

    def finish(self, x: Tensor, activation: str, residual: Tensor | None) -> Tensor:
        if residual is not None:
            x += residual
        match activation:
            case "relu":
                return x.relu_()
            case "relu6":
                return x.clamp_(0, 6)
            case "gelu":
                return functional.gelu(x, approximate="tanh")
        return x

    def embed(self, tokens: Tensor, table: np.ndarray, positions: np.ndarray) -> Tensor:
        return functional.embedding(tokens, self.constant(table)) + self.constant(positions)

    def layer_norm(self, x: Tensor, scale: np.ndarray, shift: np.ndarray) -> Tensor:
        return functional.layer_norm(x, scale.shape, self.constant(scale), self.constant(shift))

    def linear(
        self, x: Tensor, weights: np.ndarray, bias: np.ndarray | None, activation: str = "none", residual: Any = None
    ) -> Tensor:
        rows = self.constant(weights, lambda w: w.T.contiguous())
        return self.finish(functional.linear(x, rows, self.constant(bias)), activation, residual)

    def split_in_three(self, x: Tensor) -> list[Tensor]:
        return list(x.chunk(3, -1))

    def attend(self, q: Tensor, k: Tensor, v: Tensor, heads: int, is_causal: bool) -> Tensor:
        q, k, v = (x.unflatten(-1, (heads, -1)).transpose(1, 2) for x in (q, k, v))
        return functional.scaled_dot_product_attention(q, k, v, is_causal=is_causal).transpose(1, 2).flatten(2)

    def pad(self, x: Tensor, layer: Convolution) -> Tensor:
        """Convolutions pad both sides alike, so this adds what the far sides need beyond that."""
        extra = layer.after - layer.before
        return functional.pad(x, (0, extra, 0, extra)) if extra else x

    def convolve(self, x: Tensor, layer: Convolution, activation: str, residual: Any = None) -> Tensor:
        weights = self.constant(layer.weights, lambda w: w.contiguous(memory_format=torch.channels_last))
        x = torch.conv2d(
            self.pad(x, layer), weights, self.constant(layer.bias), layer.stride, layer.before, 1, layer.groups
        )
        return self.finish(x, activation, residual)

    def max_pool(self, x: Tensor) -> Tensor:
        return functional.max_pool2d(x, 3, 2, ceil_mode=True)

    def mean(self, x: Tensor, axes: tuple[int, ...]) -> Tensor:
        return x.mean(axes)

    def last_position(self, x: Tensor) -> Tensor:
        return x[:, -1]

    def matmul(self, x: Tensor, y: Tensor) -> Tensor:
        return x @ y


class OneDnn(Eager):
    POST_OPS: dict[str, tuple[str, list[float], str]] = {
        "none": ("none", [], ""),
        "relu": ("relu", [], ""),
        "relu6": ("hardtanh", [0.0, 6.0], ""),
        "gelu": ("gelu", [], "tanh"),
    }
    ops = torch.ops.mkldnn

    def linear(
        self, x: Tensor, weights: np.ndarray, bias: np.ndarray | None, activation: str = "none", residual: Any = None
    ) -> Tensor:
        packed = self.constant(weights, lambda w: self.ops._reorder_linear_weight(w.T.contiguous(), x[..., 0].numel()))
        if residual is not None:
            return self.ops._linear_pointwise.binary(x, residual, packed, self.constant(bias), "add")
        return self.ops._linear_pointwise.default(x, packed, self.constant(bias), *self.POST_OPS[activation])

    def convolve(self, x: Tensor, layer: Convolution, activation: str, residual: Any = None) -> Tensor:
        x = self.pad(x, layer)
        window = [layer.before] * 2, [layer.stride] * 2, [1, 1], layer.groups
        packed = self.constant(layer.weights, lambda w: self.ops._reorder_convolution_weight(w, *window, x.shape))
        operands = packed, self.constant(layer.bias), *window
        if residual is not None:
            unary = None if activation == "none" else activation
            return self.ops._convolution_pointwise_.binary(residual, x, *operands, "add", 1.0, unary, [], None)
        return self.ops._convolution_pointwise.default(x, *operands, *self.POST_OPS[activation])

    def matmul(self, x: Tensor, y: Tensor) -> Tensor:
        return self.ops._linear_pointwise.default(x, y.T, None, *self.POST_OPS["none"])


@torch.inference_mode()
def measure_layers(job: Job, network: Network, layers: Eager) -> Figures:
    run, arrays = network
    inputs = [torch.from_numpy(array) for array in arrays]
    shape = job.arrays("expected")[0].shape
    return check_and_time(lambda: [run(layers, *inputs).reshape(shape)], job)


def measure(job: Job) -> Figures:
    torch.set_num_threads(job.threads)
    network = NETWORKS[job.name](*make_workload(job.suite, job.name)[1])
    variants = {"eager": Eager(), "oneDNN": OneDnn()}
    return fastest({name: functools.partial(measure_layers, job, network, layers) for name, layers in variants.items()})
