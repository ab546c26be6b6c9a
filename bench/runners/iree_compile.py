"""Compiles StableHLO with IREE for this CPU. That takes seconds or minutes, so modules and failures are cached."""

import hashlib
import importlib.metadata
import json
import pathlib
import resource
import subprocess
from typing import Any

from iree.compiler.tools.binaries import find_tool

CPU_SECONDS_LIMIT = 120
STACK_BYTES = 8 << 20  # Of a worker. The default is too small for many of the workloads.
FLAGS = [
    "--iree-hal-target-device=local",
    "--iree-hal-local-target-device-backends=llvm-cpu",
    "--iree-llvmcpu-target-cpu=host",
    f"--iree-llvmcpu-stack-allocation-limit={STACK_BYTES // 4}",
    "--iree-input-demote-f64-to-f32=false",
]


def variants(text: str, cache: pathlib.Path) -> dict[str, list[str]]:
    """Data tiling speeds up some products and slows down others, and some programs compile only without O3."""
    found = {"O3": [*FLAGS, "--iree-opt-level=O3"]}
    if "error" in compile_module(text, found["O3"], cache)[1]:
        found["default"] = FLAGS
    if "stablehlo.dot_general" in text or "stablehlo.convolution" in text:
        found["data tiling"] = [
            *list(found.values())[-1],
            "--iree-opt-data-tiling",
            "--iree-llvmcpu-enable-ukernels=all",
        ]
    return found


def children_cpu_seconds() -> float:
    usage = resource.getrusage(resource.RUSAGE_CHILDREN)
    return usage.ru_utime + usage.ru_stime


def run_compiler(text: str, flags: list[str], module: pathlib.Path) -> dict[str, Any]:
    compiler = find_tool("iree-compile")
    command = ["prlimit", f"--cpu={CPU_SECONDS_LIMIT}", compiler, "-", *flags, "-o", str(module)]
    start = children_cpu_seconds()
    child = subprocess.run(command, input=text, capture_output=True, text=True)
    seconds = children_cpu_seconds() - start
    if not child.returncode:
        return {"compile_cpu_ms": 1e3 * seconds}
    if seconds > CPU_SECONDS_LIMIT - 1:
        return {"error": f"not compiled after {CPU_SECONDS_LIMIT} s of CPU time"}
    errors = [line.partition("error: ")[2] for line in child.stderr.splitlines() if "error: " in line]
    return {"error": errors[0] if errors else f"iree-compile ended with status {child.returncode}"}


def compile_module(text: str, flags: list[str], cache: pathlib.Path) -> tuple[pathlib.Path, dict[str, Any]]:
    """The module's file, and either `compile_cpu_ms` or `error`."""
    identity = json.dumps([importlib.metadata.version("iree-base-compiler"), flags, text])
    module = cache / f"{hashlib.sha256(identity.encode()).hexdigest()[:20]}.vmfb"
    record = module.with_suffix(".json")
    if not record.exists():
        cache.mkdir(parents=True, exist_ok=True)
        record.write_text(json.dumps(run_compiler(text, flags, module)))
    return module, json.loads(record.read_text())
