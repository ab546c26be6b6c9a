"""What a call and a launch cost on a GPU, through each interface: python bench/gpu_overhead.py vulkan"""

import itertools
import json
import os
import pathlib
import subprocess
import sys
import timeit
from collections.abc import Callable

import numpy as np

BUILD = pathlib.Path(os.environ.get("CAIRN_BUILD", pathlib.Path(__file__).resolve().parents[1] / "build"))
TURNS = 1000


def lower(function: Callable[..., object], *arguments: object) -> str:
    import jax

    return str(jax.jit(function).lower(*arguments).as_text())


def best_microseconds(call: Callable[[], object], count: int = 20) -> float:
    return 1e6 * min(timeit.repeat(call, number=count, repeat=100)) / count


def command_microseconds(source: str, device: str) -> float:
    command = [str(BUILD / "bin" / "cairn"), "bench", "-", "--device", device, "--json"]
    outputs = [subprocess.check_output(command, input=source, text=True) for _ in range(5)]
    return 1e3 * float(min(json.loads(output)["run_ms"] for output in outputs))


def main(device: str) -> None:
    os.environ |= {"CAIRN_DEVICE": device, "JAX_PLATFORMS": "cairn"}
    sys.path.insert(0, str(BUILD / "python"))
    import cairn
    import jax

    x = np.ones(8, np.float32)
    source = lower(lambda x: x + x, x)
    double, jitted = cairn.compile(source, device=device), jax.jit(lambda x: x + x)
    eight = cairn.compile(lower(lambda x: list(itertools.accumulate([x + x] * 8)), x), device=device)
    loop = cairn.compile(lower(lambda x: jax.lax.fori_loop(0, TURNS, lambda _, x: x[::-1] + 1, x), x), device=device)
    there, in_jax = double.to_device(x), jax.device_put(x)
    figures = {
        "C, on the device": command_microseconds(source, device),
        "import cairn, on the device": best_microseconds(lambda: double.on_device(there)),
        "import cairn, with NumPy": best_microseconds(lambda: double(x)),
        "the same with 8 results": best_microseconds(lambda: eight(x)),
        "JAX": best_microseconds(lambda: jitted(in_jax)),
        "one launch in a loop": best_microseconds(lambda: loop.on_device(there), 1) / TURNS,
    }
    for name, microseconds in figures.items():
        print(f"{microseconds:8.1f} µs  {name}")


if __name__ == "__main__":
    main(sys.argv[1])
