// RUN: cairn-opt %s --split-input-file --verify-diagnostics --translate-tensorrt-to-engine=directory=%t

func.func @sizes(%a: tensor<2xf32>, %b: tensor<3xf32>) {
  // expected-error @+1 {{cannot broadcast dimension 0}}
  %r = tensorrt.element_wise <kSUM>(%a, %b : tensor<2xf32>, tensor<3xf32>) -> tensor<3xf32>
  return
}

// -----

func.func @letters(%a: tensor<2x3xf32>) {
  // expected-error @+1 {{gives 'a' two sizes}}
  %r = tensorrt.einsum {equation = "aa->a"} ins(%a : tensor<2x3xf32>) -> tensor<2xf32>
  return
}

// -----

func.func @before_the_start(%a: tensor<8xf32>) {
  // expected-error @+1 {{from inside the static dimension 0}}
  %r = tensorrt.slice %a[5][4][-2] : tensor<8xf32> to tensor<4xf32>
  return
}

// -----

func.func @no_engine() {
  // expected-error @+1 {{must name a function of a tensorrt.module}}
  tensorrt.call_alloc @no_engine()
  return
}

// -----

tensorrt.module @engines {
  // expected-error @+1 {{has a name that cannot be a file's}}
  func.func @"inner/name"(%a: tensor<f32>) -> tensor<f32> {
    return %a : tensor<f32>
  }
}

// -----

tensorrt.module @engines {
  func.func @mixed(%a: tensor<f32>) -> tensor<f32> {
    // expected-error @+1 {{is not a layer of TensorRT}}
    %r = stablehlo.sine %a : tensor<f32>
    return %r : tensor<f32>
  }
}
