"""Loops over tensors small enough to become scalars, against the same steps in NumPy."""

import numpy as np
import pytest

RECURRENCE = """
!vector = tensor<{size}xf32>
!matrix = tensor<{size}x{size}xf32>
!row = tensor<1x{size}xf32>
!history = tensor<40x{size}xf32>
func.func @main(%m: !matrix, %start: !vector, %count: tensor<i32>) -> (!vector, !vector, !history) {{
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %one = stablehlo.constant dense<1> : tensor<i32>
  %blank = stablehlo.constant dense<0.0> : !history
  %end:4 = stablehlo.while(%i = %zero, %x = %start, %previous = %start, %history = %blank)
      : tensor<i32>, !vector, !vector, !history cond {{
    %square = stablehlo.multiply %i, %i : tensor<i32>
    %more = stablehlo.compare LT, {tested}, %count : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  }} do {{
    %invariant = stablehlo.dot_general %m, %start, contracting_dims = [0] x [0] : (!matrix, !vector) -> !vector
    %moved = stablehlo.dot_general %m, %x, contracting_dims = [1] x [0] : (!matrix, !vector) -> !vector
    %reversed = stablehlo.reverse %previous, dims = [0] : !vector
    %sum = stablehlo.add %moved, %invariant : !vector
    %is_odd = stablehlo.and %i, %one : tensor<i32>
    %new = "stablehlo.case"(%is_odd) ({{
      %difference = stablehlo.subtract %sum, %reversed : !vector
      stablehlo.return %difference : !vector
    }}, {{
      stablehlo.return %sum : !vector
    }}) : (tensor<i32>) -> !vector
    %row = stablehlo.reshape %new : (!vector) -> !row
    %longer = stablehlo.dynamic_update_slice %history, %row, %i, %zero
        : (!history, !row, tensor<i32>, tensor<i32>) -> !history
    %next = stablehlo.add %i, %one : tensor<i32>
    stablehlo.return %next, %new, %x, %longer : tensor<i32>, !vector, !vector, !history
  }}
  return %end#1, %end#2, %end#3 : !vector, !vector, !history
}}"""


@pytest.mark.parametrize("size", [1, 3, 6, 36, 37])
@pytest.mark.parametrize(("tested", "count", "turns"), [("%i", 9, 9), ("%i", 0, 0), ("%square", 50, 8)])
def test_recurrence(run, size, tested, count, turns):
    rng = np.random.default_rng(size)
    # A permutation keeps the numbers small and whole, so every order of summing gives the same.
    matrix = np.eye(size, dtype=np.float32)[rng.permutation(size)]
    start = rng.integers(1, 9, size).astype(np.float32)
    x, previous, history = start, start, np.zeros((40, size), np.float32)
    for i in range(turns):
        x, previous = matrix @ x + start @ matrix - (i % 2 == 0) * previous[::-1], x
        history[i] = x
    results = run(RECURRENCE.format(size=size, tested=tested), matrix, start, np.int32(count))
    for actual, expected in zip(results, (x, previous, history), strict=True):
        np.testing.assert_array_equal(actual, expected)
