"""Measures one workload on XLA:CPU, then writes it out for Cairn.

    python bench/reference.py SUITE NAME FOLDER

Prints the figures as JSON, and writes NAME.mlir, NAME.inputs.npz and NAME.expected.npz. The figures are taken
as `cairn bench` takes its own. Tracing and lowering do not count as compile time.
"""

import importlib
import json
import pathlib
import re
import statistics
import sys
import time
from collections.abc import Callable

import jax
import numpy as np
from workloads import MISCOMPILED_BY_XLA, WORKLOADS, Tree


def seconds(function: Callable[..., Tree], arguments: Tree) -> float:
    start = time.perf_counter()
    jax.block_until_ready(function(*arguments))
    return time.perf_counter() - start


def measure(function: Callable[..., Tree], arguments: Tree) -> dict[str, float]:
    jax.jit(lambda x: x + 1)(1.0).block_until_ready()  # Start-up is not compile time.
    lowered = jax.jit(function).lower(*arguments)
    start = time.perf_counter()
    compiled = lowered.compile()
    compile_seconds = time.perf_counter() - start
    first = seconds(compiled, arguments)
    runs: list[float] = []
    while len(runs) < 5 or (sum(runs) < 1 and len(runs) < 500):
        runs.append(seconds(compiled, arguments))
    run = statistics.median(runs)
    peak_kilobytes = re.findall(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[0]
    return {
        "compile_ms": 1e3 * (compile_seconds + max(0.0, first - run)),
        "run_ms": 1e3 * run,
        "peak_mb": int(peak_kilobytes) / 1024,
    }


def export(name: str, function: Callable[..., Tree], arguments: Tree, folder: pathlib.Path) -> None:
    (folder / f"{name}.mlir").write_text(jax.jit(function, keep_unused=True).lower(*arguments).as_text())
    np.savez(folder / f"{name}.inputs.npz", *jax.tree.leaves(arguments))
    with jax.disable_jit(name in MISCOMPILED_BY_XLA):
        np.savez(folder / f"{name}.expected.npz", *jax.tree.leaves(jax.jit(function)(*arguments)))


def main() -> None:
    suite, name, folder = sys.argv[1:]
    jax.config.update("jax_platforms", "cpu")
    importlib.import_module(f"workloads.{suite}")
    function, arguments = WORKLOADS[name]()
    arguments = jax.block_until_ready(jax.device_put(arguments))
    print(json.dumps(measure(function, arguments)))
    export(name, function, arguments, pathlib.Path(folder))


if __name__ == "__main__":
    main()
