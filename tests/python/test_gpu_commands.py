"""`--device` in each command, and executables with code for a GPU."""

import os
import re

import numpy as np
import pytest
from machine import NO_GPUS

# The weights are a constant on the device, and the sum is one kernel with more arguments than push constants hold.
COUNT = 20
WEIGHTS = np.arange(300, dtype=np.float32)
MODEL = f"""
!t = tensor<300xf32>
func.func @main({", ".join(f"%x{i}: !t" for i in range(COUNT))}) -> !t {{
  %s0 = stablehlo.constant dense<{WEIGHTS.tolist()}> : !t
  {" ".join(f"%s{i + 1} = stablehlo.subtract %x{i}, %s{i} : !t" for i in range(COUNT))}
  return %s{COUNT} : !t
}}"""
MISSING = {"vulkan": "no Vulkan driver is installed", "cuda": "libcuda|device"}


@pytest.fixture(scope="module")
def folder(tmp_path_factory, cairn):
    folder = tmp_path_factory.mktemp("gpu")
    inputs = np.random.default_rng(0).integers(-99, 99, (COUNT, 300)).astype(np.float32)
    np.savez(folder / "inputs.npz", *inputs)
    np.savez(folder / "expected.npz", WEIGHTS + inputs[1::2].sum(0) - inputs[::2].sum(0))
    (folder / "model.mlir").write_text(MODEL)
    for device in ("cpu", "cuda", "vulkan"):
        # Compiling needs no GPU.
        cairn(
            "compile", "model.mlir", "--device", device, "-o", f"{device}.cairn", cwd=folder, env=os.environ | NO_GPUS
        )
    return folder


@pytest.fixture
def command(cairn, folder):
    def run(*arguments, status=0, **variables):
        process = cairn(*arguments, status=status, cwd=folder, env=os.environ | variables)
        return process.stdout + process.stderr

    return run


EXPECT = ("--input", "inputs.npz", "--expect", "expected.npz")


@pytest.mark.parametrize(
    "model", [("model.mlir", "--device=vulkan"), ("vulkan.cairn",), ("vulkan.cairn", "--device=vulkan")], ids=" ".join
)
def test_runs_on_vulkan(command, model):
    assert command("run", *model, *EXPECT, CAIRN_GUARD_PAGES="after") == "1 result is as expected\n"


def test_bench_names_the_gpu_and_profiles_its_kernels(command):
    output = command("bench", "model.mlir", "--device=vulkan", "--profile")
    assert "gpu llvmpipe" in output
    assert "model.mlir:5" in output


def test_the_tests_run_under_the_validation_layer(command):
    output = command("run", "vulkan.cairn", *EXPECT, VK_LOADER_DEBUG="layer")
    assert re.search("Insert instance layer.*VK_LAYER_KHRONOS_validation", output)


def test_the_core_touches_no_gpu_library(command):
    loaded = command("run", "cpu.cairn", *EXPECT, LD_DEBUG="libs")
    assert "libc.so" in loaded
    assert "libvulkan" not in loaded
    assert "libcuda" not in loaded


@pytest.mark.parametrize("device", MISSING)
def test_an_absent_device_is_named(command, device):
    for arguments in (
        ("run", "model.mlir", "--device", device, *EXPECT),
        ("bench", "model.mlir", "--device", device),
        ("check", "model.mlir", "--device", device),
        ("run", f"{device}.cairn", *EXPECT),
        ("run", "cpu.cairn", "--features", device, *EXPECT),
    ):
        output = command(*arguments, status=1, **NO_GPUS)
        assert re.fullmatch(f"error: cannot load the feature '{device}': .*({MISSING[device]}).*\n", output)


def test_an_executable_runs_only_where_it_was_compiled_for(command):
    assert "compiled for the device cpu, not vulkan" in command("run", "cpu.cairn", "--device=vulkan", status=1)
    assert "compiled for the device vulkan, not cpu" in command("run", "vulkan.cairn", "--device=cpu", status=1)
    assert "lacks the feature 'vulkan'" in command("run", "vulkan.cairn", "--features=core", *EXPECT, status=1)
    assert "unknown device 'metal'" in command("run", "model.mlir", "--device=metal", status=1)
    assert "device: cuda" in command("inspect", "cuda.cairn")
