"""Runs whole JAX programs on Cairn and on XLA:CPU, checks that they agree, and prints Markdown tables.

A program's time is that of its process: imports, tracing and compilation count. The least of several runs is shown.
"""

import argparse
import os
import pathlib
import subprocess
import sys
import time

import numpy as np

# The relative difference that each program's numbers may have. Rounding sends two chains of NUTS different ways, so
# their means differ by the error of sampling.
TOLERANCES = {"train_transformer": 1e-3, "stiff_ode": 1e-6, "sample_nuts": 1e-2, "fit_convnet": 1e-3}
DISPATCH_ROWS = ("jit call on 8 floats", "the same, awaited", "first eager op of a shape")


def run(name: str, platform: str) -> tuple[float, list[float]]:
    environment = os.environ | {"JAX_PLATFORMS": platform, "KERAS_BACKEND": "jax"}
    start = time.perf_counter()
    output = subprocess.check_output([sys.executable, pathlib.Path(__file__).with_name(f"{name}.py")], env=environment)
    return time.perf_counter() - start, [float(word) for word in output.split()]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawDescriptionHelpFormatter)
    parser.add_argument("programs", nargs="*", default=["dispatch", *TOLERANCES])
    parser.add_argument("--runs", type=int, default=3)
    options = parser.parse_args()
    print("| | Cairn | XLA:CPU | Largest relative difference |\n|---|---|---|---|")
    for name in options.programs:
        runs = [(run(name, "cairn"), run(name, "cpu")) for _ in range(options.runs)]
        seconds = np.min([[elapsed for elapsed, _ in pair] for pair in runs], axis=0)
        numbers = np.array([[printed for _, printed in pair] for pair in runs])
        if name == "dispatch":
            for row, (cairn, xla) in zip(DISPATCH_ROWS, numbers.min(0).T, strict=True):
                print(f"| {row} | {cairn:,.1f} µs | {xla:,.1f} µs | |", flush=True)
            continue
        difference = np.abs(numbers[:, 0] / numbers[:, 1] - 1).max()
        print(f"| `{name}.py` | {seconds[0]:.1f} s | {seconds[1]:.1f} s | {difference:.0e} |", flush=True)
        np.testing.assert_allclose(numbers[:, 0], numbers[:, 1], rtol=TOLERANCES[name])


if __name__ == "__main__":
    main()
