"""The CUDA path from end to end, on the stand-in for NVIDIA's libraries. No test here runs on a card."""

import collections
import os
import pathlib
import subprocess
import sys

import ml_dtypes
import numpy as np
import pytest
from machine import STAND_IN

RANDOM = np.random.default_rng(0)


@pytest.fixture
def calls(monkeypatch, tmp_path):
    """Puts the stand-in in place. calls() counts the calls that it has had, by name."""
    log = tmp_path / "calls"
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN))
    monkeypatch.setenv("STAND_IN_LOG", str(log))
    return lambda: collections.Counter(log.read_text().split())


@pytest.mark.parametrize(
    ("setting", "value", "message"),
    [("STAND_IN_CARDS", "0", "needs an NVIDIA card, and the driver finds none"), ("STAND_IN_CHIP", "61", "sm_61")],
)
def test_an_unfit_machine_is_named(cairn, calls, monkeypatch, setting, value, message):
    monkeypatch.setenv(setting, value)
    source = "func.func @main() { return }"
    assert message in cairn("run", "-", "--device=cuda", input=source, status=1).stderr


def test_a_long_loop_is_replayed_as_graphs(run_with, calls):
    source = """func.func @main(%x: tensor<100xi32>) -> tensor<100xi32> {
      %zero = stablehlo.constant dense<0> : tensor<i32>
      %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i32>, tensor<100xi32> cond {
        %end = stablehlo.constant dense<1500> : tensor<i32>
        %more = stablehlo.compare LT, %i, %end : (tensor<i32>, tensor<i32>) -> tensor<i1>
        stablehlo.return %more : tensor<i1>
      } do {
        %one = stablehlo.constant dense<1> : tensor<i32>
        %next = stablehlo.add %i, %one : tensor<i32>
        %back = stablehlo.reverse %y, dims = [0] : tensor<100xi32>
        %sum = stablehlo.subtract %x, %back : tensor<100xi32>
        stablehlo.return %next, %sum : tensor<i32>, tensor<100xi32>
      }
      return %r#1 : tensor<100xi32>
    }"""
    x = RANDOM.integers(-99, 99, 100, np.int32)
    np.testing.assert_array_equal(run_with(["--device=cuda"], source, x)[0], x + 750 * (x - x[::-1]))
    assert calls()["cuGraphLaunch"] >= 3 and calls()["cuLaunchKernel"] < 1000
    assert calls()["cuMemcpyHtoDAsync_v2"] == calls()["cuMemcpyDtoHAsync_v2"] == 1


@pytest.mark.parametrize(
    ("element", "dtype", "summed"),
    [
        ("f32", np.float32, (2, 1)),
        ("f64", np.float64, (1, 1)),
        ("f16", np.float16, (2, 2)),
        ("bf16", ml_dtypes.bfloat16, (1, 2)),
    ],
)
def test_large_products_go_to_cublas(run_with, calls, element, dtype, summed):
    left, right = (RANDOM.integers(-1, 2, shape).astype(np.float32) for shape in [(2, 130, 129), (2, 129, 131)])
    expected = (left @ right).astype(dtype)
    left, right = (left if summed[0] == 2 else left.mT), (right if summed[1] == 1 else right.mT)
    a, b, c = (f"tensor<{'x'.join(map(str, x.shape))}x{element}>" for x in (left, right, expected))
    source = f"""func.func @main(%a: {a}, %b: {b}) -> {c} {{
      %c = stablehlo.dot_general %a, %b, batching_dims = [0] x [0], contracting_dims = [{summed[0]}] x [{summed[1]}]
        : ({a}, {b}) -> {c}
      return %c : {c}
    }}"""
    (result,) = run_with(["--device=cuda", "--features=cublas"], source, left.astype(dtype), right.astype(dtype))
    np.testing.assert_array_equal(result.view(dtype), expected)
    assert calls()["cublasGemmStridedBatchedEx"] == 1


def test_devices_of_one_process_share_a_card(run_with, calls):
    source = """module attributes {mhlo.num_replicas = 3 : i32} {
      func.func @main(%x: tensor<50xui32>) -> (tensor<150xui32>, tensor<50xui32>) {
        %id = stablehlo.replica_id : tensor<ui32>
        %ids = stablehlo.broadcast_in_dim %id, dims = [] : (tensor<ui32>) -> tensor<50xui32>
        %own = stablehlo.add %x, %ids : tensor<50xui32>
        %all = "stablehlo.all_gather"(%own) {all_gather_dim = 0, replica_groups = dense<[[2, 0, 1]]> : tensor<1x3xi64>}
          : (tensor<50xui32>) -> tensor<150xui32>
        %none = "stablehlo.collective_permute"(%own) {source_target_pairs = dense<[[0, 1]]> : tensor<1x2xi64>}
          : (tensor<50xui32>) -> tensor<50xui32>
        return %all, %none : tensor<150xui32>, tensor<50xui32>
      }
    }"""
    x = RANDOM.integers(1, 99, 50, np.uint32)
    gathered, unsent = run_with(["--device=cuda"], source, x)
    np.testing.assert_array_equal(gathered, np.concatenate([x + 2, x, x + 1]))
    assert not unsent.any()


def test_random_programs(calls):
    pytest.importorskip("cairn")
    script = pathlib.Path(__file__).with_name("on_gpu.py")
    seeds = map(str, range(int(os.environ.get("CAIRN_CUDA_PROGRAMS", "30"))))
    child = subprocess.run([sys.executable, script, "--seeds", "random", *seeds], capture_output=True, text=True)
    assert (child.returncode, child.stderr) == (0, "")
    assert calls()["cuLaunchKernel"] and calls()["cuGraphLaunch"]
