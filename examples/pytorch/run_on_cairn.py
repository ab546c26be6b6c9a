"""Exports ResNet-18 or DistilBERT from PyTorch to linalg, runs it with Cairn, and compares results and times.

    pip install torch torch-mlir timm transformers
    python examples/pytorch/run_on_cairn.py resnet18 [--any-size]

The weights come from Hugging Face. The model, its inputs and PyTorch's result are left in --folder.
"""

import argparse
import json
import pathlib
import statistics
import subprocess
import time

import numpy as np
import timm
import torch
import transformers
from torch_mlir import fx


class Encoder(torch.nn.Module):
    """DistilBERT, with tensors alone as its arguments and result."""

    def __init__(self, name: str) -> None:
        super().__init__()
        self.model = transformers.AutoModel.from_pretrained(name)
        # torch-mlir finds only the buffers that a checkpoint would hold.
        embeddings = self.model.embeddings
        embeddings.register_buffer("position_ids", embeddings.position_ids, persistent=True)

    def forward(self, tokens: torch.Tensor, mask: torch.Tensor) -> torch.Tensor:
        return self.model(input_ids=tokens, attention_mask=mask).last_hidden_state


def load(name: str, any_size: bool) -> tuple[torch.nn.Module, list[torch.Tensor], int]:
    """The model, its inputs, and the dimension of those that may vary."""
    if name == "resnet18":
        images = torch.randn(2 if any_size else 1, 3, 224, 224)  # PyTorch fixes a dimension whose example is 1.
        return timm.create_model("resnet18.a1_in1k", pretrained=True), [images], 0
    tokens = torch.randint(1000, 20000, (1, 128))
    return Encoder("distilbert/distilbert-base-uncased"), [tokens, torch.ones_like(tokens)], 1


def median_milliseconds(model: torch.nn.Module, inputs: list[torch.Tensor]) -> float:
    times = []
    for _ in range(25):
        start = time.perf_counter()
        model(*inputs)
        times.append(1e3 * (time.perf_counter() - start))
    return statistics.median(times[5:])


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("model", choices=["resnet18", "distilbert"])
    parser.add_argument("--any-size", action="store_true", help="compile once for any batch size, or any length")
    parser.add_argument("--folder", type=pathlib.Path, default=pathlib.Path("build/pytorch"))
    parser.add_argument("--cairn", default="build/bin/cairn")
    options = parser.parse_args()
    options.folder.mkdir(parents=True, exist_ok=True)
    path, given, wanted = (options.folder / f"{options.model}{end}" for end in [".mlirbc", "_in.npz", "_out.npz"])

    torch.manual_seed(0)
    torch.set_grad_enabled(False)
    model, inputs, axis = load(options.model, options.any_size)
    model.eval()
    shapes = [{axis: torch.export.Dim.DYNAMIC}] * len(inputs) if options.any_size else None
    module = fx.export_and_import(model, *inputs, output_type="linalg-on-tensors", dynamic_shapes=shapes)
    with path.open("wb") as file:
        module.operation.write_bytecode(file)
    np.savez(given, *(tensor.numpy() for tensor in inputs))
    np.savez(wanted, model(*inputs).numpy())

    if options.any_size:
        subprocess.run([options.cairn, "compile", path, "-o", path.with_suffix(".cairn")], check=True)
        path = path.with_suffix(".cairn")
    subprocess.run([options.cairn, "run", path, "--input", given, "--expect", wanted], check=True)
    figures = json.loads(subprocess.check_output([options.cairn, "bench", path, "--input", given, "--json"]))
    with torch.inference_mode():
        print(f"Cairn {figures['run_ms']:.1f} ms, PyTorch {median_milliseconds(model, inputs):.1f} ms")


if __name__ == "__main__":
    main()
