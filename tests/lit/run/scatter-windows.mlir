// RUN: %each-target cairn check %s

// The specification updates the part of a window that is inside.
func.func @partly_outside() {
  %zeros = stablehlo.constant dense<0> : tensor<6xi32>
  %starts = stablehlo.constant dense<[[-1], [2], [5]]> : tensor<3x1xi32>
  %updates = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
  %y = "stablehlo.scatter"(%zeros, %starts, %updates) ({
  ^bb0(%old: tensor<i32>, %new: tensor<i32>):
    stablehlo.return %new : tensor<i32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
    : (tensor<6xi32>, tensor<3x1xi32>, tensor<3x2xi32>) -> tensor<6xi32>
  check.expect_eq_const %y, dense<[2, 0, 3, 4, 0, 5]> : tensor<6xi32>
  func.return
}

// -----

// XLA drops all of it.
module attributes {mhlo.num_partitions = 1 : i32} {
  func.func @partly_outside() {
    %zeros = stablehlo.constant dense<0> : tensor<6xi32>
    %starts = stablehlo.constant dense<[[-1], [4], [5]]> : tensor<3x1xi32>
    %updates = stablehlo.constant dense<[[1, 2], [3, 4], [5, 6]]> : tensor<3x2xi32>
    %y = "stablehlo.scatter"(%zeros, %starts, %updates) ({
    ^bb0(%old: tensor<i32>, %new: tensor<i32>):
      stablehlo.return %new : tensor<i32>
    }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}
      : (tensor<6xi32>, tensor<3x1xi32>, tensor<3x2xi32>) -> tensor<6xi32>
    check.expect_eq_const %y, dense<[0, 0, 0, 0, 3, 4]> : tensor<6xi32>
    func.return
  }
}
