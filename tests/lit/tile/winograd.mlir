// RUN: cairn-opt %s --convert-stablehlo-to-linalg --linalg-winograd | FileCheck %s
// Ten rows make three groups of four, and six mixtures take the place of three taps.
// CHECK-LABEL: func.func @three_taps
// CHECK: ins({{.*}} : tensor<6x16x3x96xf32>, tensor<6x1x96x32xf32>) outs({{.*}} : tensor<6x16x3x32xf32>)
func.func @three_taps(%x: tensor<16x12x96xf32>, %w: tensor<3x96x32xf32>) -> tensor<16x10x32xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<16x12x96xf32>, tensor<3x96x32xf32>) -> tensor<16x10x32xf32>
  return %y : tensor<16x10x32xf32>
}

// CHECK-LABEL: func.func @strided
// CHECK-NOT: tensor<6x
func.func @strided(%x: tensor<16x21x96xf32>, %w: tensor<3x96x32xf32>) -> tensor<16x10x32xf32> {
  %y = stablehlo.convolution(%x, %w) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}
      {batch_group_count = 1, feature_group_count = 1} : (tensor<16x21x96xf32>, tensor<3x96x32xf32>) -> tensor<16x10x32xf32>
  return %y : tensor<16x10x32xf32>
}
