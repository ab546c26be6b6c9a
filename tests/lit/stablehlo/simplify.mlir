// RUN: cairn-opt %s --stablehlo-simplify | FileCheck %s

// These permutations do not commute, so composing them backwards fails.
// CHECK-LABEL: @merges_transposes
// CHECK-NEXT: stablehlo.transpose %arg0, dims = [1, 2, 0]
// CHECK-NEXT: return
func.func @merges_transposes(%x: tensor<2x3x4xf32>) -> tensor<3x4x2xf32> {
  %a = stablehlo.transpose %x, dims = [1, 0, 2] : (tensor<2x3x4xf32>) -> tensor<3x2x4xf32>
  %b = stablehlo.transpose %a, dims = [0, 2, 1] : (tensor<3x2x4xf32>) -> tensor<3x4x2xf32>
  return %b : tensor<3x4x2xf32>
}

// CHECK-LABEL: @merges_broadcasts_and_a_transpose
// CHECK-NEXT: stablehlo.broadcast_in_dim %arg0, dims = [1] : (tensor<4xf32>) -> tensor<4x4x4xf32>
// CHECK-NEXT: return
func.func @merges_broadcasts_and_a_transpose(%x: tensor<4xf32>) -> tensor<4x4x4xf32> {
  %a = stablehlo.broadcast_in_dim %x, dims = [1] : (tensor<4xf32>) -> tensor<1x4xf32>
  %b = stablehlo.broadcast_in_dim %a, dims = [0, 2] : (tensor<1x4xf32>) -> tensor<4x4x4xf32>
  %c = stablehlo.transpose %b, dims = [1, 2, 0] : (tensor<4x4x4xf32>) -> tensor<4x4x4xf32>
  return %c : tensor<4x4x4xf32>
}

// Each keeps the type and still moves elements.
// CHECK-LABEL: @keeps_movement_within_one_shape
// CHECK-NEXT: stablehlo.broadcast_in_dim
// CHECK-NEXT: stablehlo.reverse
// CHECK-NEXT: stablehlo.pad
func.func @keeps_movement_within_one_shape(%x: tensor<2x2xf32>, %v: tensor<f32>) -> tensor<2x2xf32> {
  %a = stablehlo.broadcast_in_dim %x, dims = [1, 0] : (tensor<2x2xf32>) -> tensor<2x2xf32>
  %b = stablehlo.reverse %a, dims = [0] : tensor<2x2xf32>
  %c = stablehlo.pad %b, %v, low = [1, 0], high = [-1, 0], interior = [0, 0]
      : (tensor<2x2xf32>, tensor<f32>) -> tensor<2x2xf32>
  return %c : tensor<2x2xf32>
}

// CHECK-LABEL: @drops_what_does_nothing
// CHECK-NEXT: return %arg0
func.func @drops_what_does_nothing(%x: tensor<6xf32>, %y: tensor<2xf32>) -> tensor<6xf32> {
  %lowest = stablehlo.constant dense<0xFF800000> : tensor<f32>
  %a = stablehlo.concatenate %y, %x, dim = 0 : (tensor<2xf32>, tensor<6xf32>) -> tensor<8xf32>
  %b = stablehlo.slice %a [2:8] : (tensor<8xf32>) -> tensor<6xf32>
  %c = stablehlo.reshape %b : (tensor<6xf32>) -> tensor<6x1xf32>
  %d = stablehlo.reduce(%c init: %lowest) applies stablehlo.maximum across dimensions = [1]
      : (tensor<6x1xf32>, tensor<f32>) -> tensor<6xf32>
  %e = stablehlo.optimization_barrier %d : tensor<6xf32>
  %f = stablehlo.convert %e : tensor<6xf32>
  return %f : tensor<6xf32>
}

// CHECK-LABEL: @keeps_a_huge_splat_small
// CHECK-NEXT: stablehlo.constant dense<3.000000e+00> : tensor<1000000x1000000xbf16>
// CHECK-NEXT: return
func.func @keeps_a_huge_splat_small() -> tensor<1000000x1000000xbf16> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %a = stablehlo.broadcast_in_dim %three, dims = [] : (tensor<i32>) -> tensor<1000000x1000000xi32>
  %b = stablehlo.convert %a : (tensor<1000000x1000000xi32>) -> tensor<1000000x1000000xbf16>
  return %b : tensor<1000000x1000000xbf16>
}

// -0.0 + 0.0 is 0.0, NaN * 0.0 is NaN, and a third is not exact.
// CHECK-LABEL: @keeps_ieee_results
// CHECK: %[[SUM:.+]] = stablehlo.add %arg0
// CHECK: %[[PRODUCT:.+]] = stablehlo.multiply %[[SUM]]
// CHECK: %[[THIRD:.+]] = stablehlo.divide %[[PRODUCT]]
// CHECK: %[[QUARTER:.+]] = stablehlo.constant dense<2.500000e-01>
// CHECK: %[[RESULT:.+]] = stablehlo.multiply %[[THIRD]], %[[QUARTER]]
// CHECK-NEXT: return %[[RESULT]]
func.func @keeps_ieee_results(%x: tensor<f32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %minus_zero = stablehlo.constant dense<-0.0> : tensor<f32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %three = stablehlo.constant dense<3.0> : tensor<f32>
  %four = stablehlo.constant dense<4.0> : tensor<f32>
  %a = stablehlo.add %x, %zero : tensor<f32>
  %b = stablehlo.multiply %a, %zero : tensor<f32>
  %c = stablehlo.divide %b, %three : tensor<f32>
  %d = stablehlo.divide %c, %four : tensor<f32>
  %e = stablehlo.add %minus_zero, %d : tensor<f32>
  %f = stablehlo.multiply %one, %e : tensor<f32>
  return %f : tensor<f32>
}

// CHECK-LABEL: @clamps_a_constant_start
// CHECK-NEXT: stablehlo.slice %arg0 [3:5]
func.func @clamps_a_constant_start(%x: tensor<5xf32>) -> tensor<2xf32> {
  %start = stablehlo.constant dense<200> : tensor<ui8>
  %a = stablehlo.dynamic_slice %x, %start, sizes = [2] : (tensor<5xf32>, tensor<ui8>) -> tensor<2xf32>
  return %a : tensor<2xf32>
}
