// RUN: cairn-opt %s --convert-stablehlo-to-linalg --split-input-file --verify-diagnostics

func.func @dynamic_shape(%x: tensor<?xf32>) -> tensor<?xf32> {
  // expected-error @+1 {{not supported with dynamic shapes}}
  %r = stablehlo.abs %x : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----

func.func @too_large() -> tensor<1000000000x1000000000xf32> {
  // expected-error @+1 {{not supported on tensors of more than}}
  %r = stablehlo.iota dim = 0 : tensor<1000000000x1000000000xf32>
  return %r : tensor<1000000000x1000000000xf32>
}

// -----

func.func @padding_too_large(%x: tensor<2xf32>, %zero: tensor<f32>) -> tensor<2xf32> {
  // expected-error @+1 {{needs a temporary of more than}}
  %r = "stablehlo.reduce_window"(%x, %zero) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {window_dimensions = array<i64: 1>, window_strides = array<i64: 100000000000000>,
      base_dilations = array<i64: 100000000000000>} : (tensor<2xf32>, tensor<f32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// -----

func.func @tensors_in_a_region(%x: tensor<2xf32>) -> tensor<2xf32> {
  %r = "stablehlo.map"(%x) ({
  ^bb0(%a: tensor<f32>):
    // expected-error @+1 {{not supported inside stablehlo.map}}
    %b = stablehlo.dot_general %x, %x, contracting_dims = [0] x [0] : (tensor<2xf32>, tensor<2xf32>) -> tensor<f32>
    stablehlo.return %b : tensor<f32>
  }) {dimensions = array<i64: 0>} : (tensor<2xf32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}
