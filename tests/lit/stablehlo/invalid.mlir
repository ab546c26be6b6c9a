// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @operands_differ(%x: tensor<2x3xf32>, %y: tensor<3x2xf32>) {
  // expected-error @+1 {{operands differ in shape}}
  %r = stablehlo.add %x, %y : (tensor<2x3xf32>, tensor<3x2xf32>) -> tensor<2x3xf32>
  return
}

// -----
func.func @odd_width(%x: tensor<i7>) {
  // expected-error @+1 {{a type that StableHLO allows there}}
  %r = stablehlo.not %x : tensor<i7>
  return
}

// -----
func.func @size_past_a_bound(%x: tensor<5xf32>) {
  // expected-error @+1 {{result: expected}}
  %r = stablehlo.abs %x : (tensor<5xf32>) -> tensor<?xf32, #stablehlo.bounds<4>>
  return
}

// -----
func.func @lost_bits(%x: tensor<f32>) {
  // expected-error @+1 {{must hold the bits of each element}}
  %r = stablehlo.bitcast_convert %x : (tensor<f32>) -> tensor<3xi8>
  return
}

// -----
func.func @stretch(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot stretch dimension 1 from size 3 to 6}}
  %r = stablehlo.broadcast_in_dim %x, dims = [0, 1] : (tensor<2x3xf32>) -> tensor<2x6xf32>
  return
}

// -----
func.func @lost_elements(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has 6 elements, but the result has 5}}
  %r = stablehlo.reshape %x : (tensor<2x3xf32>) -> tensor<5xf32>
  return
}

// -----
func.func @slice_outside(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{1:4 is not a range within dimension 1}}
  %r = stablehlo.slice %x [0:2, 1:4] : (tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----
func.func @padding_overflows(%x: tensor<3xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{padding makes dimension 0 overflow}}
  %r = stablehlo.pad %x, %v, low = [0], high = [0], interior = [9223372036854775807]
      : (tensor<3xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----
func.func @index_too_short(%x: tensor<2x3xf32>, %i: tensor<1xi32>) {
  // expected-error @+1 {{each index has 1 components, but the index map has 2}}
  %r = "stablehlo.gather"(%x, %i) {slice_sizes = array<i64: 1, 1>,
      dimension_numbers = #stablehlo.gather<collapsed_slice_dims = [0, 1], start_index_map = [0, 1]>}
      : (tensor<2x3xf32>, tensor<1xi32>) -> tensor<f32>
  return
}

// -----
func.func @reduces_twice(%x: tensor<2x3xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{names dimension 1 twice}}
  %r = stablehlo.reduce(%x init: %v) applies stablehlo.add across dimensions = [1, 1]
      : (tensor<2x3xf32>, tensor<f32>) -> tensor<2xf32>
  return
}

// -----
func.func @inner_sizes_differ(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{has size 3 in lhs but 2 in rhs}}
  %r = stablehlo.dot_general %x, %x, contracting_dims = [1] x [0] : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x3xf32>
  return
}

// -----
func.func @uneven_groups(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot cut 3 input features into 2 groups}}
  %r = stablehlo.convolution(%x, %x) dim_numbers = [b, f]x[o, i]->[b, f], window = {}
      {batch_group_count = 1, feature_group_count = 2} : (tensor<2x3xf32>, tensor<2x3xf32>) -> tensor<2x2xf32>
  return
}

// -----
func.func @letter_twice(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{each just once}}
  %r = stablehlo.convolution(%x, %x) dim_numbers = [b, b]x[o, i]->[b, f], window = {}
  return
}

// -----
func.func @whole_spectrum(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{expected tensor<2x2xcomplex<f32>>}}
  %r = stablehlo.fft %x, type = RFFT, length = [3] : (tensor<2x3xf32>) -> tensor<2x3xcomplex<f32>>
  return
}

// -----
func.func @not_square(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{must hold square matrices}}
  %r = stablehlo.cholesky %x : tensor<2x3xf32>
  return
}

// -----
func.func @empty_branch(%p: tensor<i1>) {
  // expected-error @+1 {{must be one block that ends in stablehlo.return}}
  %r = "stablehlo.if"(%p) ({}, {}) : (tensor<i1>) -> tensor<f32>
  return
}

// -----
func.func @replica_twice(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{replica id 0 is negative or repeated}}
  %r = "stablehlo.all_gather"(%x) {all_gather_dim = 0, replica_groups = dense<0> : tensor<1x2xi64>}
      : (tensor<2x3xf32>) -> tensor<4x3xf32>
  return
}

// -----
func.func @zero_point_outside(%x: tensor<f32>) {
  // expected-error @+1 {{a type that StableHLO allows there}}
  %r = stablehlo.uniform_quantize %x : (tensor<f32>) -> tensor<!quant.uniform<i8:f32, 1.0:128>>
  return
}

// -----
func.func @too_many_taken(%x: tensor<2x3xf32>) {
  // expected-error @+1 {{cannot take 4 elements}}
  %r:2 = chlo.top_k(%x, k = 4) : tensor<2x3xf32> -> (tensor<2x4xf32>, tensor<2x4xi32>)
  return
}

// -----
func.func @window_of_unknown_size(%x: tensor<4xf32>, %v: tensor<f32>) {
  // expected-error @+1 {{the window's sizes must be positive}}
  %r = "stablehlo.reduce_window"(%x, %v) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %a : tensor<f32>
  }) {window_dimensions = array<i64: -9223372036854775808>} : (tensor<4xf32>, tensor<f32>) -> tensor<1xf32>
  return
}

// -----
!a = tuple<i1, i1, i1, i1, i1, i1, i1, i1>
!b = tuple<!a, !a, !a, !a, !a, !a, !a, !a>
!c = tuple<!b, !b, !b, !b, !b, !b, !b, !b>
!d = tuple<!c, !c, !c, !c, !c, !c, !c, !c>
!e = tuple<!d, !d, !d, !d, !d, !d, !d, !d>
// expected-error @+1 {{a tuple may have at most 65536 members in all}}
!f = tuple<!e, !e>
