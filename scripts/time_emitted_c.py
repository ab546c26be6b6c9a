"""Times models as emitted C and in the JIT, on one thread, and checks that both give the same results.

Each NAME.mlir needs its arguments beside it, in NAME.inputs.npz.
"""

import argparse
import ctypes
import json
import pathlib
import re
import subprocess
import tempfile
import time

import numpy as np


def time_library(folder: pathlib.Path, arrays: list[np.ndarray], expected: list[np.ndarray]) -> float:
    """The best of a few calls, in milliseconds."""
    main = ctypes.CDLL(str(folder / "model.so")).model_main
    main.restype = ctypes.c_char_p
    size = int(re.findall(r"WORKSPACE_BYTES (\d+)", (folder / "model.h").read_text())[0])
    results = [np.empty_like(array) for array in expected]
    buffers = [np.empty(size, np.uint8), *arrays, *results]
    pointers = [ctypes.c_void_p(buffer.ctypes.data) for buffer in buffers]
    times: list[float] = []
    while len(times) < 3 or sum(times) < 0.2:
        start = time.perf_counter()
        assert main(*pointers) is None
        times.append(time.perf_counter() - start)
    for result, wanted in zip(results, expected, strict=True):
        if result.dtype.kind != "V":
            np.testing.assert_allclose(result, wanted, rtol=1e-3, atol=1e-3 * np.abs(wanted).max(initial=0))
    return 1e3 * min(times)


def aligned(array: np.ndarray) -> np.ndarray:
    """As `cairn bench` holds its arguments."""
    memory = np.empty(array.nbytes + 64, np.uint8)
    copy = memory[-memory.ctypes.data % 64 :][: array.nbytes].view(array.dtype).reshape(array.shape)
    copy[...] = array
    return copy


def measure(cairn: str, model: pathlib.Path, compilers: list[str]) -> str:
    inputs = model.with_suffix(".inputs.npz")
    call = [str(model), "--input", str(inputs), "--threads=1"]
    jit = json.loads(subprocess.check_output([cairn, "bench", *call, "--json"]))["run_ms"]
    line = f"{model.stem:24} JIT {jit:8.2f} ms"
    arrays = [aligned(array) for array in np.load(inputs).values()]
    with tempfile.TemporaryDirectory() as name:
        subprocess.run([cairn, "run", *call, "--output", f"{name}/results.npz"], check=True, stdout=subprocess.DEVNULL)
        expected = list(np.load(f"{name}/results.npz").values())
        for compiler in compilers:
            folder = pathlib.Path(tempfile.mkdtemp(dir=name))
            subprocess.run([cairn, "compile", model, "--emit=c", "-o", folder / "model.c"], check=True)
            start = time.perf_counter()
            flags = ["-O2", "-march=native", "-Wall", "-Werror", "-shared", "-fPIC"]
            subprocess.run([compiler, *flags, "model.c", "-o", "model.so", "-lm"], cwd=folder, check=True)
            seconds = time.perf_counter() - start
            line += f"   {compiler} {time_library(folder, arrays, expected) / jit:5.2f}x, built in {seconds:4.1f} s"
    return line


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("cairn")
    parser.add_argument("models", nargs="+", type=pathlib.Path)
    parser.add_argument("--compilers", default="gcc,clang")
    options = parser.parse_args()
    for model in options.models:
        print(measure(options.cairn, model, options.compilers.split(",")), flush=True)


if __name__ == "__main__":
    main()
