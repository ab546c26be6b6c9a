"""What runs on the host and what on the GPU: the report says so, and the results are NumPy's."""

import os
import re

import numpy as np
import pytest
from machine import STAND_IN

VULKAN = ["--device=vulkan"]


@pytest.fixture
def inspect(cairn, tmp_path):
    """inspect(mlir, *flags, status=0) gives the placement report, or the error."""

    def report(mlir, *flags, status=0):
        (tmp_path / "model.mlir").write_text(mlir)
        process = cairn("inspect", "model.mlir", *(flags or VULKAN), status=status, cwd=tmp_path)
        return process.stderr if status else process.stdout[process.stdout.index("placement of") :]

    return report


def count(report, what):
    return int(re.search(rf"{what}: (\d+)", report)[1])


UNTIL_LARGE = """
func.func @main(%x: tensor<64xf32>, %n: tensor<i32>) -> (tensor<64xf32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %none = stablehlo.constant dense<0.0> : tensor<f32>
  %limit = stablehlo.constant dense<1.0e5> : tensor<f32>
  %r:2 = stablehlo.while(%i = %zero, %v = %x) : tensor<i32>, tensor<64xf32>
  cond {
    %sum = stablehlo.reduce(%v init: %none) applies stablehlo.add across dimensions = [0]
        : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
    %is_small = stablehlo.compare LT, %sum, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    %is_early = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    %goes_on = stablehlo.and %is_small, %is_early : tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i32>
    %back = stablehlo.reverse %v, dims = [0] : tensor<64xf32>
    %grown = stablehlo.add %back, %v : tensor<64xf32>
    stablehlo.return %next, %grown : tensor<i32>, tensor<64xf32>
  }
  return %r#1, %r#0 : tensor<64xf32>, tensor<i32>
}"""


def test_a_condition_costs_one_download_and_its_counter_none(inspect):
    report = inspect(UNTIL_LARGE)
    assert count(report, "kernel calls on the GPU") == 2
    assert re.findall(r"(model.mlir:\d+): (tensor<\w+>) goes to the (\w+)", report) == [
        ("model.mlir:11", "tensor<f32>", "host")
    ]
    assert "model.mlir:16: arithmetic on scalars" in report
    assert "%next = stablehlo.add %i, %one" in report


@pytest.mark.parametrize("level", [[], ["-O0"]])
@pytest.mark.parametrize(("most", "turns"), [(3, 3), (100, 6)])
def test_a_loop_stops_for_either_reason(run_with, level, most, turns):
    x = np.arange(64, dtype=np.float32)
    grown, taken = run_with(VULKAN + level, UNTIL_LARGE, x, np.int32(most))
    assert taken == turns
    np.testing.assert_array_equal(grown, (x + x[::-1]) * 2 ** (turns - 1))


# Each turn's start comes from the data, and so does the total that the loop carries.
CHASING = """
func.func @main(%links: tensor<50xi32>, %start: tensor<i32>) -> (tensor<i32>, tensor<i32>) {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %turns = stablehlo.constant dense<20> : tensor<i32>
  %r:3 = stablehlo.while(%i = %zero, %at = %start, %total = %zero) : tensor<i32>, tensor<i32>, tensor<i32>
  cond {
    %goes_on = stablehlo.compare LT, %i, %turns : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %slice = stablehlo.dynamic_slice %links, %at, sizes = [1] : (tensor<50xi32>, tensor<i32>) -> tensor<1xi32>
    %link = stablehlo.reshape %slice : (tensor<1xi32>) -> tensor<i32>
    %term = stablehlo.multiply %link, %i : tensor<i32>
    %sum = stablehlo.add %total, %term : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %link, %sum : tensor<i32>, tensor<i32>, tensor<i32>
  }
  return %r#1, %r#2 : tensor<i32>, tensor<i32>
}"""


def test_scalars_that_come_from_data_stay_on_the_gpu(inspect, run_with):
    report = inspect(CHASING)
    assert "transfers inside loops: none" in report
    assert count(report, "transfers outside loops") == 0
    links = np.random.default_rng(0).permutation(50).astype(np.int32)
    at, total = 7, 0
    for i in range(20):
        at = links[at]
        total += at * i
    assert run_with(VULKAN, CHASING, links, np.int32(7)) == [at, total]


FACTORING = """
func.func @main(%a: tensor<40x40xf32>) -> tensor<40x40xf32> {
  %twice = stablehlo.add %a, %a : tensor<40x40xf32>
  %l:2 = stablehlo.custom_call @lapack_spotrf_ffi(%twice) {mhlo.backend_config = {uplo = 76 : ui8},
      operand_layouts = [dense<[0, 1]> : tensor<2xindex>],
      result_layouts = [dense<[0, 1]> : tensor<2xindex>, dense<> : tensor<0xindex>]}
      : (tensor<40x40xf32>) -> (tensor<40x40xf32>, tensor<i32>)
  %r = stablehlo.negate %l#0 : tensor<40x40xf32>
  return %r : tensor<40x40xf32>
}"""


def test_a_custom_call_gets_its_operands_on_the_host(inspect, run_with):
    report = inspect(FACTORING)
    assert "model.mlir:4: 'lapack_spotrf_ffi' is a function of the host" in report
    assert (count(report, "kernel calls on the GPU"), count(report, "transfers outside loops")) == (2, 2)
    root = np.random.default_rng(0).standard_normal((40, 40))
    a = (root @ root.T + 40 * np.eye(40)).astype(np.float32)
    [result] = run_with(VULKAN, FACTORING, a)
    np.testing.assert_allclose(np.tril(result), -np.linalg.cholesky(2 * a.astype(np.float64)), atol=1e-5)


# Each turn needs the one before it, and there is work for only two threads.
SERIAL = """
func.func @main(%x: tensor<2xi32>) -> tensor<2xi32> {
  %r = linalg.map ins(%x : tensor<2xi32>) outs(%x : tensor<2xi32>) (%in: i32, %out: i32) {
    %first = arith.constant 0 : index
    %end = arith.constant 5000 : index
    %step = arith.constant 1 : index
    %last = scf.for %i = %first to %end step %step iter_args(%total = %in) -> i32 {
      %square = arith.muli %total, %total : i32
      %next = arith.addi %square, %in : i32
      scf.yield %next : i32
    }
    linalg.yield %last : i32
  }
  return %r : tensor<2xi32>
}"""


def test_a_long_serial_op_is_reported(inspect, run_with):
    assert "model.mlir:3: its loop is too long for the few threads" in inspect(SERIAL)
    total = x = np.array([3, 10], np.int32)
    for _ in range(5000):
        total = total * total + x
    np.testing.assert_array_equal(run_with(VULKAN, SERIAL, x)[0], total)


# The map is not linear, and the second loop touches one element at a time.
LEFTOVERS = """
func.func @main(%x: tensor<8xf32>, %n: index) -> tensor<12xf32> {
  %e = tensor.empty() : tensor<12xf32>
  %repeated = linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 2)>, affine_map<(i) -> (i)>],
      iterator_types = ["parallel"]} ins(%x : tensor<8xf32>) outs(%e : tensor<12xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<12xf32>
  %one = arith.constant 1 : index
  %sums = scf.for %i = %one to %n step %one iter_args(%t = %repeated) -> tensor<12xf32> {
    %before = arith.subi %i, %one : index
    %a = tensor.extract %t[%before] : tensor<12xf32>
    %b = tensor.extract %t[%i] : tensor<12xf32>
    %sum = arith.addf %a, %b : f32
    %u = tensor.insert %sum into %t[%i] : tensor<12xf32>
    scf.yield %u : tensor<12xf32>
  }
  %r = linalg.mul ins(%sums, %repeated : tensor<12xf32>, tensor<12xf32>) outs(%e : tensor<12xf32>) -> tensor<12xf32>
  return %r : tensor<12xf32>
}"""


def test_a_loop_over_single_elements_keeps_its_tensor_on_the_host(inspect, run_with):
    report = inspect(LEFTOVERS)
    assert "model.mlir:15: the host writes single elements" in report
    assert "transfers inside loops: none" in report
    x = np.arange(1, 9, dtype=np.float32)
    repeated = np.repeat(x, 2)[:12]
    np.testing.assert_array_equal(run_with(VULKAN, LEFTOVERS, x, np.int64(12))[0], repeated.cumsum() * repeated)


def test_a_collective_passes_through_the_host(cairn, tmp_path):
    (tmp_path / "sum.mlir").write_text(f"""
      func.func @sum(%x: tensor<32xi32>) -> tensor<32xi32> {{
        %r = "stablehlo.all_reduce"(%x) ({{
        ^bb0(%a: tensor<i32>, %b: tensor<i32>):
          %sum = stablehlo.add %a, %b : tensor<i32>
          stablehlo.return %sum : tensor<i32>
        }}) {{replica_groups = dense<[[0, 1]]> : tensor<1x2xi64>}} : (tensor<32xi32>) -> tensor<32xi32>
        return %r : tensor<32xi32>
      }}
      func.func @main() {{
        %x = stablehlo.iota dim = 0 : tensor<32xi32>
        %y = stablehlo.constant dense<100> : tensor<32xi32>
        %r:2 = "interpreter.run_parallel"(%x, %y) {{programs = [[@sum], [@sum]]}}
            : (tensor<32xi32>, tensor<32xi32>) -> (tensor<32xi32>, tensor<32xi32>)
        check.expect_eq_const %r#1, dense<{list(range(100, 132))}> : tensor<32xi32>
        return
      }}""")
    assert "1 passed" in cairn("check", tmp_path / "sum.mlir", *VULKAN).stdout


def product(left, right, result, dimensions):
    left, right, result = (f"tensor<{'x'.join(map(str, shape))}xf32>" for shape in (left, right, result))
    return f"""func.func @main(%a: {left}, %b: {right}) -> {result} {{
      %r = stablehlo.dot_general %a, %b, {dimensions} : ({left}, {right}) -> {result}
      return %r : {result}
    }}"""


@pytest.mark.parametrize(
    ("formula", "left", "right", "dimensions", "library_calls"),
    [
        ("ik,kj->ij", (130, 170), (170, 190), "contracting_dims = [1] x [0]", 1),
        ("ki,jk->ij", (170, 130), (190, 170), "contracting_dims = [0] x [1]", 1),
        ("ibk,bkj->bij", (70, 5, 130), (5, 130, 100), "batching_dims = [1] x [0], contracting_dims = [2] x [1]", 1),
        ("hik,kj->hij", (10, 13, 170), (170, 190), "contracting_dims = [2] x [0]", 1),
        ("ik,kj->ij", (13, 17), (17, 19), "contracting_dims = [1] x [0]", 0),
    ],
)
def test_large_products_go_to_cublas(inspect, run_with, monkeypatch, formula, left, right, dimensions, library_calls):
    generator = np.random.default_rng(0)
    a, b = (generator.integers(-4, 5, shape).astype(np.float32) for shape in (left, right))
    expected = np.einsum(formula, a, b)
    mlir, flags = product(left, right, expected.shape, dimensions), ["--device=cuda", "--features=cublas"]
    assert count(inspect(mlir, *flags), "library calls on the GPU") == library_calls
    assert count(inspect(mlir, "--device=cuda"), "library calls on the GPU") == 0
    monkeypatch.setenv("LD_LIBRARY_PATH", str(STAND_IN), prepend=os.pathsep)
    np.testing.assert_array_equal(run_with(flags, mlir, a, b)[0], expected)


@pytest.mark.parametrize(
    ("mlir", "message"),
    [
        (
            """func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
              %r = stablehlo.negate %x : tensor<?xf32>
              return %r : tensor<?xf32>
            }""",
            "works on tensor<?xf32>, but the device vulkan needs each size when it compiles",
        ),
        ("func.func @main(%x: memref<4xf32>) { return }", "only tensors can be moved to the device vulkan"),
        (
            "func.func @main(%n: index) { scf.forall (%i) in (%n) { vector.print %i : index }\n return }",
            "is a schedule for the CPU",
        ),
    ],
)
def test_what_cannot_go_to_a_gpu_is_refused(inspect, mlir, message):
    assert message in inspect(mlir, status=1)


@pytest.mark.parametrize(
    ("flags", "message"),
    [
        (["--device=vulkan", "--emit=c", "-o", "out.c"], "C source is for the CPU alone"),
        (["--device=vulkan", "--schedule=script.mlir", "-o", "out"], "a transform schedule is for the CPU alone"),
        (["--device=vulkan", "--target=sm_80", "-o", "out"], "the target 'sm_80' is for the device cuda, not vulkan"),
        (["--target=sm_35", "-o", "out"], "unknown GPU 'sm_35'"),
        (["--device=metal", "-o", "out"], "unknown device 'metal'"),
        (["--device=vulkan", "--features=cublas", "-o", "out"], "'cublas' needs the device cuda"),
    ],
)
def test_options_that_do_not_fit_a_gpu_are_refused(cairn, tmp_path, flags, message):
    (tmp_path / "model.mlir").write_text(UNTIL_LARGE)
    (tmp_path / "script.mlir").write_text("""module attributes {transform.with_named_sequence} {
      transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) { transform.yield }
    }""")
    assert message in cairn("compile", "model.mlir", *flags, status=1, cwd=tmp_path).stderr
