"""ONNX Runtime, with all its graph optimizations and each of its fused attention operators."""

import functools
from typing import Any

import numpy as np
import onnx
import onnxruntime
from workloads import make_workload

from runners import Figures, Job, check_and_time, fastest
from runners.networks import NETWORKS, Convolution, Network

MICROSOFT = "com.microsoft"
ATTENTIONS = ("MultiHeadAttention", "Attention", "GroupQueryAttention")


class Graph:
    """Layers that add nodes to an ONNX graph. A value is a name."""

    def __init__(self, attention: str, length: int) -> None:
        self.attention, self.length = attention, length
        self.nodes: list[onnx.NodeProto] = []
        self.constants: list[onnx.TensorProto] = []

    def name_of(self, operand: Any) -> str:
        if isinstance(operand, str):
            return operand
        self.constants.append(onnx.numpy_helper.from_array(np.asarray(operand), f"constant{len(self.constants)}"))
        return self.constants[-1].name

    def add_many(self, count: int, operator: str, *operands: Any, **attributes: Any) -> list[str]:
        results = [f"value{len(self.nodes)}_{i}" for i in range(count)]
        self.nodes.append(onnx.helper.make_node(operator, list(map(self.name_of, operands)), results, **attributes))
        return results

    def add(self, operator: str, *operands: Any, **attributes: Any) -> str:
        return self.add_many(1, operator, *operands, **attributes)[0]

    def finish(self, x: str, activation: str, residual: str | None) -> str:
        x = self.add("Add", x, residual) if residual else x
        match activation:
            case "relu":
                return self.add("Relu", x)
            case "relu6":
                return self.add("Clip", x, np.float32(0), np.float32(6))
        return x

    def embed(self, tokens: str, table: np.ndarray, positions: np.ndarray) -> str:
        return self.add("Add", self.add("Gather", table, tokens), positions)

    def layer_norm(self, x: str, scale: np.ndarray, shift: np.ndarray) -> str:
        return self.add("LayerNormalization", x, scale, shift, epsilon=1e-5)

    def linear(
        self, x: str, weights: np.ndarray, bias: np.ndarray | None, activation: str = "none", residual: Any = None
    ) -> str:
        x = self.add("MatMul", x, weights)
        if activation == "gelu":
            return self.add("FastGelu", x, bias, domain=MICROSOFT)
        return self.finish(x if bias is None else self.add("Add", x, bias), activation, residual)

    def split_in_three(self, x: str) -> list[str]:
        return self.add_many(3, "Split", x, axis=-1, num_outputs=3)

    def attend(self, q: str, k: str, v: str, heads: int, is_causal: bool) -> str:
        if self.attention == "MultiHeadAttention":
            return self.add(self.attention, q, k, v, num_heads=heads, unidirectional=int(is_causal), domain=MICROSOFT)
        if self.attention == "Attention":
            return self.add(self.attention, q, k, v, q_num_heads=heads, kv_num_heads=heads, is_causal=int(is_causal))
        lengths = np.array([self.length - 1], np.int32), np.int32(self.length)
        operands = (q, k, v, "", "", *lengths)
        return self.add_many(3, self.attention, *operands, num_heads=heads, kv_num_heads=heads, domain=MICROSOFT)[0]

    def convolve(self, x: str, layer: Convolution, activation: str, residual: Any = None) -> str:
        pads = [layer.before] * 2 + [layer.after] * 2
        x = self.add("Conv", x, layer.weights, layer.bias, strides=[layer.stride] * 2, pads=pads, group=layer.groups)
        return self.finish(x, activation, residual)

    def max_pool(self, x: str) -> str:
        return self.add("MaxPool", x, kernel_shape=[3, 3], strides=[2, 2], pads=[0, 0, 1, 1])

    def mean(self, x: str, axes: tuple[int, ...]) -> str:
        if axes == (2, 3):
            return self.add("Flatten", self.add("GlobalAveragePool", x))
        return self.add("ReduceMean", x, np.array(axes, np.int64), keepdims=0)

    def last_position(self, x: str) -> str:
        return self.add("Gather", x, np.int64(-1), axis=1)

    def matmul(self, x: str, y: str) -> str:
        return self.add("MatMul", x, y)


def measure_graph(job: Job, network: Network, attention: str) -> Figures:
    run, arrays = network
    inputs = {f"input{i}": np.ascontiguousarray(array) for i, array in enumerate(arrays)}
    graph, helper = Graph(attention, arrays[0].shape[1]), onnx.helper
    result = helper.make_tensor_value_info(run(graph, *inputs), onnx.TensorProto.FLOAT, None)
    arguments = [
        helper.make_tensor_value_info(name, helper.np_dtype_to_tensor_dtype(x.dtype), x.shape)
        for name, x in inputs.items()
    ]
    opsets = [helper.make_opsetid("", 23 if attention == "Attention" else 21), helper.make_opsetid(MICROSOFT, 1)]
    proto = helper.make_graph(graph.nodes, job.name, arguments, [result], graph.constants)
    options = onnxruntime.SessionOptions()
    options.intra_op_num_threads = job.threads
    session = onnxruntime.InferenceSession(
        helper.make_model(proto, opset_imports=opsets, ir_version=11).SerializeToString(), options
    )
    shape = job.arrays("expected")[0].shape
    return check_and_time(lambda: [session.run(None, inputs)[0].reshape(shape)], job)


def measure(job: Job) -> Figures:
    network = NETWORKS[job.name](*make_workload(job.suite, job.name)[1])
    # GroupQueryAttention is always causal.
    attentions = {"gpt2_prefill": ATTENTIONS, "long_attention": ATTENTIONS, "minilm_embed": ATTENTIONS[:2]}
    names = attentions.get(job.name, ["default"])
    return fastest({name: functools.partial(measure_graph, job, network, name) for name in names})
