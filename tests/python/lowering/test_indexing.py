"""Ops that move elements, with edges, empty pieces and indices out of range."""

import numpy as np
import pytest


def test_slice_with_strides(check, random):
    x = random(7, 20, 3)
    attributes = (
        "start_indices = array<i64: 0, 1, 2>, limit_indices = array<i64: 5, 20, 3>, strides = array<i64: 1, 3, 1>"
    )
    check("slice", [x], x[:5, 1::3, 2:], attributes=attributes)


@pytest.mark.parametrize(("low", "high", "interior"), [(2, 3, 0), (-2, 1, 0), (1, -3, 2), (-1, -1, 1), (-9, 12, 0)])
def test_pad(check, random, low, high, interior):
    x = random(3, 7)
    spread = np.full((3, 40 + 7 + 6 * interior), 9, np.float32)
    spread[:, 20 : -20 : interior + 1] = x
    attributes = f"""edge_padding_low = array<i64: 0, {low}>, edge_padding_high = array<i64: 0, {high}>,
                     interior_padding = array<i64: 0, {interior}>"""
    check("pad", [x, np.float32(9)], spread[:, 20 - low : high - 20], attributes=attributes)


def test_concatenate_skips_empty_pieces(check, random):
    pieces = [random(2, size) for size in (0, 3, 1, 0, 21, 2, 1)]
    check("concatenate", pieces, np.concatenate(pieces, 1), attributes="dimension = 1")


@pytest.mark.parametrize(
    ("start", "clamped"),
    [(np.int32(2), 2), (np.int8(-3), 0), (np.uint8(200), 5), (np.int64(2**40), 5), (np.uint64(2**63), 5)],
)
def test_dynamic_slices_clamp_their_starts(check, random, start, clamped):
    x, update = random(8, 4), random(3, 4)
    check("dynamic_slice", [x, start, start], x[clamped : clamped + 3], attributes="slice_sizes = array<i64: 3, 4>")
    expected = x.copy()
    expected[clamped : clamped + 3] = update
    check("dynamic_update_slice", [x, update, start, start], expected)


def test_gather_with_a_batch_and_a_leading_index_vector(check, random):
    x = random(6, 2, 5)
    starts = np.int32([[[0, 3, 9], [-1, 1, 2]], [[4, 0, 2], [1, -7, 99]]])
    columns, rows = starts[0].clip(0, 3), starts[1].clip(0, 5)
    expected = [[[x[rows[b, i], b, columns[b, i] + w] for i in range(3)] for w in range(2)] for b in range(2)]
    attributes = """slice_sizes = array<i64: 1, 1, 2>, dimension_numbers = #stablehlo.gather<offset_dims = [1],
        collapsed_slice_dims = [0], operand_batching_dims = [1], start_indices_batching_dims = [1],
        start_index_map = [2, 0], index_vector_dim = 0>"""
    check("gather", [x, starts], expected, attributes=attributes)


def test_scatter_adds_repeated_rows_and_skips_those_outside(check, random, reducer):
    x, updates = random(5, 19), random(6, 19)
    rows = np.int64([1, 4, 1, -1, 5, 2**32])
    expected = x.copy()
    np.add.at(expected, rows[:3], updates[:3])
    attributes = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
    check("scatter", [x, rows, updates], expected, attributes=attributes, regions=[reducer("add", "f32")])


def test_scatter_of_overlapping_windows_keeps_the_part_inside(check, reducer):
    starts, updates = np.int32([-2, 0, 1, 22]), np.arange(80, dtype=np.int32).reshape(4, 20)
    padded = np.zeros(50, np.int32)
    for start, update in zip(starts, updates, strict=True):
        padded[2 + start : 22 + start] += update
    attributes = """scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1],
        scatter_dims_to_operand_dims = [0], index_vector_dim = 1>"""
    operands = [np.zeros(30, np.int32), starts, updates]
    check("scatter", operands, padded[2:32], attributes=attributes, regions=[reducer("add", "i32")])


@pytest.mark.parametrize("start", [(1, 3), (0, 0), (2, 4)])
def test_updates_that_cover_most_of_a_tensor_read_the_old_one(run, random, start):
    whole, window = "tensor<70x90xf32>", "tensor<68x86xf32>"
    mlir = f"""func.func @main(%x: {whole}) -> ({whole}, {whole}) {{
      %row = stablehlo.constant dense<{start[0]}> : tensor<i32>
      %column = stablehlo.constant dense<{start[1]}> : tensor<i32>
      %starts = stablehlo.constant dense<{list(start[::-1])}> : tensor<2xi32>
      %old = stablehlo.slice %x [1:69, 2:88] : ({whole}) -> {window}
      %set = stablehlo.dynamic_update_slice %x, %old, %row, %column
          : ({whole}, {window}, tensor<i32>, tensor<i32>) -> {whole}
      %less = "stablehlo.scatter"(%x, %starts, %old) ({{
        ^bb0(%a: tensor<f32>, %b: tensor<f32>):
          %c = stablehlo.subtract %a, %b : tensor<f32>
          stablehlo.return %c : tensor<f32>
      }}) {{scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0, 1],
            scatter_dims_to_operand_dims = [1, 0]>}} : ({whole}, tensor<2xi32>, {window}) -> {whole}
      return %set, %less : {whole}, {whole}
    }}"""
    x = random(70, 90)
    place = np.s_[start[0] : start[0] + 68, start[1] : start[1] + 86]
    replaced, reduced = x.copy(), x.copy()
    replaced[place] = x[1:69, 2:88]
    reduced[place] -= x[1:69, 2:88]
    np.testing.assert_array_equal(run(mlir, x), [replaced, reduced])


@pytest.mark.parametrize("row", [0, 17, 69, 70, -1, -(2**31)])
def test_one_row_added_into_zeros(run, random, row):
    mlir = """func.func @main(%row: tensor<1xi32>, %x: tensor<90xf32>) -> tensor<70x90xf32> {
      %zeros = stablehlo.constant dense<0.0> : tensor<70x90xf32>
      %sum = "stablehlo.scatter"(%zeros, %row, %x) ({
        ^bb0(%a: tensor<f32>, %b: tensor<f32>):
          %c = stablehlo.add %a, %b : tensor<f32>
          stablehlo.return %c : tensor<f32>
      }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0],
            scatter_dims_to_operand_dims = [0]>}
          : (tensor<70x90xf32>, tensor<1xi32>, tensor<90xf32>) -> tensor<70x90xf32>
      return %sum : tensor<70x90xf32>
    }"""
    x = random(90)
    np.testing.assert_array_equal(run(mlir, np.int32([row]), x)[0], np.where(np.arange(70)[:, None] == row, x, 0))
