"""Loops give the same answers whether or not they are raised to scf.for."""

import operator

import numpy as np
import pytest


@pytest.mark.parametrize(
    ("first", "direction", "bound", "step"),
    [(0, "LT", 7, 1), (5, "LT", 2, 1), (1, "LE", 10, 3), (9, "GT", -4, -2), (3, "GE", 3, -1), (0, "LT", 110, 100)],
)
def test_counted_loops(run, first, direction, bound, step):
    mlir = f"""
        func.func @main(%first: tensor<i8>) -> (tensor<i8>, tensor<i8>) {{
          %bound = stablehlo.constant dense<{bound}> : tensor<i8>
          %step = stablehlo.constant dense<{step}> : tensor<i8>
          %r:2 = stablehlo.while(%i = %first, %sum = %step) : tensor<i8>, tensor<i8>
          cond {{
            %c = stablehlo.compare {direction}, %i, %bound : (tensor<i8>, tensor<i8>) -> tensor<i1>
            stablehlo.return %c : tensor<i1>
          }} do {{
            %next = stablehlo.add %step, %i : tensor<i8>
            %more = stablehlo.add %sum, %i : tensor<i8>
            stablehlo.return %next, %more : tensor<i8>, tensor<i8>
          }}
          return %r#0, %r#1 : tensor<i8>, tensor<i8>
        }}"""
    counter, total = np.int8([first]), np.int8([step])
    while getattr(operator, direction.lower())(counter, bound):
        counter, total = counter + step, total + counter
    assert run(mlir, np.int8(first)) == [counter[0], total[0]]


@pytest.mark.parametrize("count", [1, 2, 4])
@pytest.mark.parametrize("index", [0, 1, -1, 4])
def test_case_takes_the_last_branch_when_out_of_range(check, count, index):
    branch = "%c = stablehlo.constant dense<{}> : tensor<i32>\n stablehlo.return %c : tensor<i32>"
    expected = np.int32(index if 0 <= index < count else count - 1)
    check("case", [np.int32(index)], expected, regions=[([], branch.format(i)) for i in range(count)])


def test_control_flow_inside_a_reducer(check):
    greatest_common_divisor = """
        %zero = stablehlo.constant dense<0> : tensor<i32>
        %c:2 = stablehlo.while(%a = %a0, %b = %a1) : tensor<i32>, tensor<i32>
        cond {
          %more = stablehlo.compare NE, %b, %zero : (tensor<i32>, tensor<i32>) -> tensor<i1>
          stablehlo.return %more : tensor<i1>
        } do {
          %rest = stablehlo.remainder %a, %b : tensor<i32>
          stablehlo.return %b, %rest : tensor<i32>, tensor<i32>
        }
        stablehlo.return %c#0 : tensor<i32>"""
    x = np.int32([[12, 18, 60], [35, 49, 14], [8, 0, 5]])
    regions = [(["i32"] * 2, greatest_common_divisor)]
    check("reduce", [x, np.int32(0)], np.int32([6, 7, 1]), attributes="dimensions = array<i64: 1>", regions=regions)


def test_a_lone_process_receives_what_it_sends(check, random, reducer):
    x = random(2, 3)
    check("replica_id", [], np.uint32(0))
    groups = "replica_groups = dense<[[0]]> : tensor<1x1xi64>"
    check("all_reduce", [x], x, attributes=groups, regions=[reducer("add", "f32")])
    check("collective_permute", [x], 0 * x, attributes="source_target_pairs = dense<> : tensor<0x2xi64>")
