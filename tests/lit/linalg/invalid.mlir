// RUN: cairn-opt %s --split-input-file --verify-diagnostics
func.func @loops_disagree(%a: memref<2x3xf32>, %b: memref<4x5xf32>, %c: memref<2x5xf32>) {
  // expected-error@+1 {{operand #1 has shape's dimension #0 to be 3, but found 4}}
  linalg.matmul ins(%a, %b : memref<2x3xf32>, memref<4x5xf32>) outs(%c : memref<2x5xf32>)
  return
}
// -----
func.func @window_leaves_input(%a: memref<5xf32>, %b: memref<3xf32>, %c: memref<4xf32>) {
  // expected-error@+1 {{indexing map #0 leaves dimension 0}}
  linalg.conv_1d ins(%a, %b : memref<5xf32>, memref<3xf32>) outs(%c : memref<4xf32>)
  return
}
// -----
func.func @wrong_rank(%a: memref<5xf32>) {
  // expected-error@+1 {{indexing map #2 must take 1 loops}}
  linalg.dot ins(%a, %a : memref<5xf32>, memref<5xf32>) outs(%a : memref<5xf32>)
  return
}
// -----
func.func @no_permutation(%a: memref<2x2xf32>) {
  // expected-error@+1 {{each at most once}}
  linalg.transpose ins(%a : memref<2x2xf32>) outs(%a : memref<2x2xf32>) permutation = [1, 1]
  return
}
// -----
func.func @wrong_elements(%a: memref<2xi32>) {
  // expected-error@+1 {{is not defined for these element types}}
  linalg.exp ins(%a : memref<2xi32>) outs(%a : memref<2xi32>)
  return
}
// -----
!m = memref<1x1x1xf32>
func.func @too_many_strides(%a: !m) {
  // expected-error@+1 {{strides must be 1 elements}}
  linalg.conv_1d_nwc_wcf {strides = dense<1> : tensor<2xi64>} ins(%a, %a : !m, !m) outs(%a : !m)
  return
}
