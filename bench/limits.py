"""How near the workloads that one resource bounds come to the machine's limit, which limits.c measures."""

import pathlib
import re
import subprocess

from systems import Row

# The part of the products' arithmetic that is needed: a causal mask hides half of long_attention's.
COMPUTE_BOUND = {
    "gpt2_prefill": 1.0,
    "minilm_embed": 1.0,
    "long_attention": 0.5,
    "resnet50": 1.0,
    "mobilenet_v2": 1.0,
    "mlp_train": 1.0,
    "cnn_train": 1.0,
    "transformer_train": 1.0,
    "matmul_1024": 1.0,
}
# How often the arguments and results must cross the memory bus: gpt2_decode reads its weights at each step.
MEMORY_BOUND = {"gpt2_decode": 8, "gpt2_short_bf16": 1, "softmax_rows": 1}


def bounded(rows: dict[str, Row]) -> list[str]:
    return [name for name in rows if name in COMPUTE_BOUND or name in MEMORY_BOUND]


def measure(build: pathlib.Path, threads: int) -> dict[str, float]:
    """The best rates, by unit."""
    output = subprocess.run([build / "limits", str(threads)], check=True, capture_output=True, text=True).stdout
    rates = {unit: max(map(float, re.findall(rf"([\d.]+) {unit}", output))) for unit in ("GFLOP/s", "GB/s")}
    return rates | {"threads": threads}


def rate(name: str, row: Row, system: str) -> tuple[float, str]:
    nanoseconds = 1e6 * row[system]["run_ms"]
    if name in COMPUTE_BOUND:
        return COMPUTE_BOUND[name] * row["xla"]["flops"] / nanoseconds, "GFLOP/s"
    return MEMORY_BOUND[name] * row["xla"]["bytes"] / nanoseconds, "GB/s"
