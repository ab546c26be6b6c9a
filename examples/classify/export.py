"""Writes ResNet-18 with its published weights as resnet18.mlirbc, and the names of its classes as labels.txt.

The function takes a 224 x 224 RGB picture as bytes, and gives the three likeliest classes with their probabilities.
"""

import argparse
import json
import pathlib

import jax
import jax.numpy as jnp
import numpy as np
from huggingface_hub import hf_hub_download
from jax import Array, export, lax
from numpy.typing import NDArray
from safetensors.numpy import load_file

MODEL = "timm/resnet18.a1_in1k"
LABELS = "microsoft/resnet-50"  # Its configuration names ImageNet's classes, which timm's does not.
MEAN, DEVIATION = np.array([[0.485, 0.456, 0.406], [0.229, 0.224, 0.225]], np.float32)

Weights = dict[str, NDArray[np.float32]]


def convolve(weights: Weights, name: str, norm: str, x: Array, stride: int = 1) -> Array:
    """The batch normalization that follows is folded into the filter."""
    scale = weights[f"{norm}.weight"] / np.sqrt(weights[f"{norm}.running_var"] + 1e-5)
    kernel = weights[f"{name}.weight"].transpose(2, 3, 1, 0) * scale
    padding = [(len(kernel) // 2,) * 2] * 2
    y = lax.conv_general_dilated(x, kernel, (stride, stride), padding, dimension_numbers=("NHWC", "HWIO", "NHWC"))
    return y + (weights[f"{norm}.bias"] - weights[f"{norm}.running_mean"] * scale)


def residual_block(weights: Weights, name: str, x: Array) -> Array:
    shrinks = f"{name}.downsample.0.weight" in weights
    y = jax.nn.relu(convolve(weights, f"{name}.conv1", f"{name}.bn1", x, 2 if shrinks else 1))
    y = convolve(weights, f"{name}.conv2", f"{name}.bn2", y)
    return jax.nn.relu(y + (convolve(weights, f"{name}.downsample.0", f"{name}.downsample.1", x, 2) if shrinks else x))


def classify(weights: Weights, picture: Array) -> tuple[Array, Array]:
    x = jax.nn.relu(convolve(weights, "conv1", "bn1", (picture[None] / 255 - MEAN) / DEVIATION, 2))
    x = lax.reduce_window(x, -jnp.inf, lax.max, (1, 3, 3, 1), (1, 2, 2, 1), ((0, 0), (1, 1), (1, 1), (0, 0)))
    for layer in range(1, 5):
        for block in range(2):
            x = residual_block(weights, f"layer{layer}.{block}", x)
    return lax.top_k(jax.nn.softmax(x.mean((0, 1, 2)) @ weights["fc.weight"].T + weights["fc.bias"]), 3)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("folder", type=pathlib.Path)
    folder = parser.parse_args().folder
    folder.mkdir(parents=True, exist_ok=True)

    weights = load_file(hf_hub_download(MODEL, "model.safetensors"))
    function = jax.jit(lambda picture: classify(weights, picture))
    exported = export.export(function)(jax.ShapeDtypeStruct((224, 224, 3), np.uint8))
    (folder / "resnet18.mlirbc").write_bytes(exported.mlir_module_serialized)

    labels = json.loads(pathlib.Path(hf_hub_download(LABELS, "config.json")).read_text())["id2label"]
    (folder / "labels.txt").write_text("".join(labels[str(i)] + "\n" for i in range(len(labels))))


if __name__ == "__main__":
    main()
