"""--profile and --trace."""

import json

import pytest

# Each turn transposes its state, which the next turn must find in memory.
LOOP = """\
!m = tensor<64x64xf32>
func.func @main(%x: !m, %count: tensor<i32>) -> !m {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %product = stablehlo.dot %x, %x : (!m, !m) -> !m loc("we\\"ird\\\\\\n.py":7:1)
  %r:2 = stablehlo.while(%i = %zero, %y = %product) : tensor<i32>, !m
  cond {
    %more = stablehlo.compare LT, %i, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %turned = stablehlo.transpose %y, dims = [1, 0] : (!m) -> !m
    stablehlo.return %next, %turned : tensor<i32>, !m
  }
  return %r#1 : !m
}
"""


@pytest.fixture
def command(tmp_path, monkeypatch):
    monkeypatch.chdir(tmp_path)
    (tmp_path / "loop.mlir").write_text(LOOP)
    return "run", "loop.mlir", "--input", "64x64xf32=1", "--input", "i32=300"


def test_table_lists_copies_inside_loops(cairn, command):
    plain, profiled = cairn(*command), cairn(*command, "--profile")
    assert profiled.stdout == plain.stdout
    assert profiled.stderr.endswith("copies inside loops: 1\n  loop.mlir:12: kernel_2, 300 runs\n")


@pytest.mark.parametrize("flags", [[], ["-O0"]])
def test_trace_counts_work_and_keeps_file_names(cairn, command, tmp_path, flags):
    cairn(*command, "--trace", "trace.json", *flags)
    events = json.loads((tmp_path / "trace.json").read_text())["traceEvents"]
    products = [event["args"] for event in events if event["args"]["flops"]]
    assert [(product["flops"], product["source"]) for product in products] == [(2 * 64**3, 'we"ird\\\n.py:7')]
    assert sum(event["args"]["source"] == "loop.mlir:12" for event in events) == 256
    assert all(event["dur"] >= 0 for event in events)
