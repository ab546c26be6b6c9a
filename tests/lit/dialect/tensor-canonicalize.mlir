// RUN: cairn-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @known_elements
// CHECK-SAME: (%[[X:[^:]+]]: i32, %[[Y:[^:]+]]: i32,
// CHECK-NEXT: %[[C:.+]] = arith.constant 13 : i32
// CHECK-NEXT: return %[[C]], %[[Y]], %[[X]], %[[Y]]
func.func @known_elements(%x: i32, %y: i32, %i: index, %t: tensor<4xi32>) -> (i32, i32, i32, i32) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %table = arith.constant dense<[[10, 11, 12], [13, 14, 15]]> : tensor<2x3xi32>
  %a = tensor.extract %table[%c1, %c0] : tensor<2x3xi32>
  %pair = tensor.from_elements %x, %y : tensor<2xi32>
  %b = tensor.extract %pair[%c1] : tensor<2xi32>
  %filled = linalg.fill ins(%x : i32) outs(%t : tensor<4xi32>) -> tensor<4xi32>
  %c = tensor.extract %filled[%i] : tensor<4xi32>
  %changed = tensor.insert %y into %t[%i] : tensor<4xi32>
  %d = tensor.extract %changed[%i] : tensor<4xi32>
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// CHECK-LABEL: func.func @read_out_of_range_stays
// CHECK: tensor.extract
func.func @read_out_of_range_stays() -> i32 {
  %c2 = arith.constant 2 : index
  %table = arith.constant dense<[1, 2]> : tensor<2xi32>
  %a = tensor.extract %table[%c2] : tensor<2xi32>
  return %a : i32
}

// CHECK-LABEL: func.func @reshape_of_constant
// CHECK-NEXT: arith.constant dense<{{\[}}[1, 2], [3, 4]]> : tensor<2x2xi8>
// CHECK-NEXT: return
func.func @reshape_of_constant() -> tensor<2x2xi8> {
  %c = arith.constant dense<[1, 2, 3, 4]> : tensor<4xi8>
  %a = tensor.expand_shape %c [[0, 1]] output_shape [2, 2] : tensor<4xi8> into tensor<2x2xi8>
  return %a : tensor<2x2xi8>
}

// No one op turns 2x3x4 into 4x6, so that pair stays.
// CHECK-LABEL: func.func @chains_of_reshapes
// CHECK-SAME: (%[[T:[^:]+]]:
// CHECK-NEXT: %[[FLAT:.+]] = tensor.collapse_shape %[[T]] {{\[}}[0, 1, 2]]
// CHECK-NEXT: %[[A:.+]] = tensor.collapse_shape %[[T]] {{\[}}[0, 1], [2]]
// CHECK-NEXT: %[[B:.+]] = tensor.expand_shape %[[FLAT]]
// CHECK-NEXT: return %[[A]], %[[B]], %[[T]]
func.func @chains_of_reshapes(%t: tensor<2x3x4xf32>) -> (tensor<6x4xf32>, tensor<4x6xf32>, tensor<2x3x4xf32>) {
  %flat = tensor.collapse_shape %t [[0, 1, 2]] : tensor<2x3x4xf32> into tensor<24xf32>
  %a = tensor.expand_shape %flat [[0, 1]] output_shape [6, 4] : tensor<24xf32> into tensor<6x4xf32>
  %b = tensor.expand_shape %flat [[0, 1]] output_shape [4, 6] : tensor<24xf32> into tensor<4x6xf32>
  %c = tensor.expand_shape %flat [[0, 1, 2]] output_shape [2, 3, 4] : tensor<24xf32> into tensor<2x3x4xf32>
  return %a, %b, %c : tensor<6x4xf32>, tensor<4x6xf32>, tensor<2x3x4xf32>
}
