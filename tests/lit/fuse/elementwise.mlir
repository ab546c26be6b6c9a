// RUN: cairn-opt %s --split-input-file --convert-stablehlo-to-linalg --linalg-fuse-elementwise-ops | FileCheck %s

// A chain becomes one op, and the transpose and the slice become its indexing map.
// CHECK: affine_map<(d0, d1) -> (d1 * 2 + 1, d0 + 2)>
// CHECK-LABEL: func.func @chain
// CHECK: linalg.generic
// CHECK: math.exp
// CHECK-NEXT: arith.negf
// CHECK-NOT: linalg.generic
func.func @chain(%x: tensor<9x7xf32>) -> tensor<5x4xf32> {
  %a = stablehlo.exponential %x : tensor<9x7xf32>
  %b = stablehlo.slice %a [1:9:2, 2:7] : (tensor<9x7xf32>) -> tensor<4x5xf32>
  %c = stablehlo.transpose %b, dims = [1, 0] : (tensor<4x5xf32>) -> tensor<5x4xf32>
  %d = stablehlo.negate %c : tensor<5x4xf32>
  return %d : tensor<5x4xf32>
}

// -----

// Each element of the operand is used 64 times, so it is computed once, ahead.
// CHECK-LABEL: func.func @reused_producer_stays
// CHECK: math.tanh
// CHECK-NEXT: linalg.yield
// CHECK: "reduction"
// CHECK: math.fma
func.func @reused_producer_stays(%x: tensor<8x32xf32>, %w: tensor<32x64xf32>) -> tensor<8x64xf32> {
  %a = stablehlo.tanh %x : tensor<8x32xf32>
  %b = stablehlo.dot_general %a, %w, contracting_dims = [1] x [0] : (tensor<8x32xf32>, tensor<32x64xf32>) -> tensor<8x64xf32>
  return %b : tensor<8x64xf32>
}

// -----

// A contracted x * y - max(x * y) would not be zero at the maximum.
// CHECK-LABEL: func.func @shared_product_is_not_contracted
// CHECK-NOT: math.fma
// CHECK: arith.subf
// CHECK-NOT: math.fma
func.func @shared_product_is_not_contracted(%x: tensor<64xf32>, %y: tensor<64xf32>, %low: tensor<f32>) -> tensor<64xf32> {
  %p = stablehlo.multiply %x, %y : tensor<64xf32>
  %m = stablehlo.reduce(%p init: %low) applies stablehlo.maximum across dimensions = [0] : (tensor<64xf32>, tensor<f32>) -> tensor<f32>
  %b = stablehlo.broadcast_in_dim %m, dims = [] : (tensor<f32>) -> tensor<64xf32>
  %d = stablehlo.subtract %p, %b : tensor<64xf32>
  return %d : tensor<64xf32>
}

// -----

// The pad computes its operand where it reads it.
// CHECK-LABEL: func.func @into_indexed_read
// CHECK: linalg.generic
// CHECK: scf.if
// CHECK: tensor.extract %arg0
// CHECK-NEXT: math.exp
// CHECK-NOT: linalg.generic
func.func @into_indexed_read(%x: tensor<40xf32>, %zero: tensor<f32>) -> tensor<43xf32> {
  %a = stablehlo.exponential %x : tensor<40xf32>
  %b = stablehlo.pad %a, %zero, low = [1], high = [2], interior = [0] : (tensor<40xf32>, tensor<f32>) -> tensor<43xf32>
  return %b : tensor<43xf32>
}

// -----

// The update must see the old rows, so they are read before it starts.
// CHECK-LABEL: func.func @read_stays_ahead_of_update
// CHECK: %[[ROWS:.+]] = linalg.generic
// CHECK: linalg_ext.sweep {{.*}} ins(%[[ROWS]]
func.func @read_stays_ahead_of_update(%x: tensor<8x4xf32>, %i: tensor<i32>) -> tensor<8x4xf32> {
  %rows = stablehlo.slice %x [0:6, 0:4] : (tensor<8x4xf32>) -> tensor<6x4xf32>
  %y = stablehlo.dynamic_update_slice %x, %rows, %i, %i : (tensor<8x4xf32>, tensor<6x4xf32>, tensor<i32>, tensor<i32>) -> tensor<8x4xf32>
  return %y : tensor<8x4xf32>
}

// -----

// CHECK-LABEL: func.func @product_writes_its_transpose
// CHECK: %[[PRODUCT:.+]] = linalg.generic
// CHECK: } -> tensor<64x8xf32>
// CHECK-NEXT: return %[[PRODUCT]]
func.func @product_writes_its_transpose(%x: tensor<8x32xf32>, %w: tensor<32x64xf32>) -> tensor<64x8xf32> {
  %p = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<8x32xf32>, tensor<32x64xf32>) -> tensor<8x64xf32>
  %t = stablehlo.transpose %p, dims = [1, 0] : (tensor<8x64xf32>) -> tensor<64x8xf32>
  return %t : tensor<64x8xf32>
}

// -----

// A histogram takes one element at a time, so its costly weights are computed ahead, in vectors.
// CHECK-LABEL: func.func @costly_producer_of_scalar_sweep_stays
// CHECK: math.tanh
// CHECK-NEXT: linalg.yield
// CHECK: linalg_ext.sweep
// CHECK-NOT: math.tanh
func.func @costly_producer_of_scalar_sweep_stays(%table: tensor<16xf32>, %bins: tensor<1000x1xi32>, %x: tensor<1000xf32>) -> tensor<16xf32> {
  %weights = stablehlo.tanh %x : tensor<1000xf32>
  %sums = "stablehlo.scatter"(%table, %bins, %weights) <{scatter_dimension_numbers = #stablehlo.scatter<inserted_window_dims = [0], scatter_dims_to_operand_dims = [0], index_vector_dim = 1>}> ({
  ^bb0(%old: tensor<f32>, %new: tensor<f32>):
    %sum = stablehlo.add %old, %new : tensor<f32>
    stablehlo.return %sum : tensor<f32>
  }) : (tensor<16xf32>, tensor<1000x1xi32>, tensor<1000xf32>) -> tensor<16xf32>
  return %sums : tensor<16xf32>
}
