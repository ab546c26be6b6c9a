"""Fixtures that run the tools from $CAIRN_BUILD (build/ by default)."""

import os
import subprocess
import sys

import numpy as np
import pytest
from machine import BUILD, TARGETS, VULKAN_ENVIRONMENT

os.environ.update(VULKAN_ENVIRONMENT)

# Python cannot load a library that is built with AddressSanitizer, so there the package's tests are skipped.
if "-fsanitize=address" not in (BUILD / "CMakeCache.txt").read_text():
    sys.path.insert(0, str(BUILD / "python"))


@pytest.fixture(scope="session")
def tools():
    """The folder that holds `cairn` and `cairn-opt`."""
    return BUILD / "bin"


@pytest.fixture(scope="session")
def cairn(tools):
    """cairn(*arguments, status=0) runs the command, checks its exit status, and returns the finished process.

    A `status` of None accepts any refusal too.
    """

    def command(*arguments, status=0, **options):
        process = subprocess.run(
            [tools / "cairn", *map(str, arguments)], capture_output=True, text=True, timeout=300, **options
        )
        assert process.returncode in ((0, 1) if status is None else (status,)), process.stderr
        return process

    return command


@pytest.fixture(scope="session")
def cairn_opt(tools):
    """cairn_opt(source, *flags, status=0) does the same with `source` on standard input.

    The process's output is text if `source` is, and otherwise bytes.
    """

    def command(source, *flags, status=0):
        encoding = "utf-8" if isinstance(source, str) else None
        process = subprocess.run(
            [tools / "cairn-opt", *flags], input=source, capture_output=True, encoding=encoding, timeout=60
        )
        assert process.returncode in ((0, 1) if status is None else (status,)), process.stderr
        return process

    return command


@pytest.fixture(scope="session")
def run_with(cairn, tmp_path_factory):
    """run_with(flags, mlir, *arrays) gives the list of results of `cairn run`.

    Results of a type that NumPy lacks come back as raw bytes: `.view(ml_dtypes.bfloat16)` reads them.
    """
    folder = tmp_path_factory.mktemp("run")

    def run_model(flags, mlir, *arrays):
        model, inputs, outputs = folder / "model.mlir", folder / "inputs.npz", folder / "outputs.npz"
        model.write_text(mlir)
        np.savez(inputs, *arrays)
        cairn("run", model, "--input", inputs, "--output", outputs, *flags)
        with np.load(outputs) as results:
            return list(results.values())

    return run_model


@pytest.fixture(scope="session", params=["-O0", *(f"--target={target}" for target in TARGETS)])
def run(request, run_with):
    """run(mlir, *arrays) gives the list of results. A test that uses it runs at -O0 and once for each target."""
    return lambda mlir, *arrays: run_with([request.param], mlir, *arrays)
