"""Measures a workload on a platform of JAX. Tracing and lowering do not count as compile time."""

import dataclasses
import pathlib
import re
import time
from collections.abc import Callable

import jax
import numpy as np
from workloads import Tree, make_workload

from runners import Figures, Job, median_seconds, seconds_of


@dataclasses.dataclass
class Trial:
    function: Callable[..., Tree]
    arguments: Tree
    figures: Figures
    results: Tree


def peak_megabytes() -> float:
    return int(re.findall(r"VmHWM:\s*(\d+)", pathlib.Path("/proc/self/status").read_text())[0]) / 1024


def run_on(platform: str, job: Job) -> Trial:
    if jax.config.values["jax_platforms"] is None:
        jax.config.update("jax_platforms", platform)
        # Start-up is not compile time. On a GPU that includes cuBLAS's.
        jax.jit(lambda x: x @ x + 1)(np.ones((512, 512), np.float32)).block_until_ready()
    jax.config.update("jax_enable_x64", False)  # An earlier workload of this process may have set it.
    function, arguments = make_workload(job.suite, job.name)
    arguments = jax.block_until_ready(jax.device_put(arguments))
    lowered = jax.jit(function).lower(*arguments)
    start = time.perf_counter()
    compiled = lowered.compile()
    compile_seconds = time.perf_counter() - start

    def call() -> Tree:
        return jax.block_until_ready(compiled(*arguments))

    first = seconds_of(call)
    run = median_seconds(call, job)
    # Work that is put off to the first call counts as compiling.
    figures = {"compile_ms": 1e3 * (compile_seconds + max(0.0, first - run)), "run_ms": 1e3 * run}
    return Trial(
        function, arguments, figures | {"peak_mb": peak_megabytes(), "device": jax.devices()[0].device_kind}, call()
    )
