// A neural network learns the sine function, and is then asked for the sines of four angles.
//
//   cairn run examples/learn_sine.mlir --input 4xf32=0,0.5236,1.5708,-0.7854
//
// The network is tanh([x, 1] . inner) . outer, with 32 hidden units. It takes 5,000 steps of gradient descent on
// 256 samples from -pi to pi. The training loop is part of the program, so all of it becomes native code.

func.func @main(%angles: tensor<4xf32>) -> tensor<4xf32> {
  %inner, %outer = call @train() : () -> (tensor<2x32xf32>, tensor<32xf32>)

  %column = stablehlo.reshape %angles : (tensor<4xf32>) -> tensor<4x1xf32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %inputs = stablehlo.pad %column, %one, low = [0, 0], high = [0, 1], interior = [0, 0]
      : (tensor<4x1xf32>, tensor<f32>) -> tensor<4x2xf32>
  %sums = stablehlo.dot %inputs, %inner : (tensor<4x2xf32>, tensor<2x32xf32>) -> tensor<4x32xf32>
  %hidden = stablehlo.tanh %sums : tensor<4x32xf32>
  %sines = stablehlo.dot %hidden, %outer : (tensor<4x32xf32>, tensor<32xf32>) -> tensor<4xf32>
  return %sines : tensor<4xf32>
}

func.func private @train() -> (tensor<2x32xf32>, tensor<32xf32>) {
  // The samples: evenly spaced angles, each with a 1 beside it, and their sines.
  %counts = stablehlo.iota dim = 0 : tensor<256x1xf32>
  %spacing = stablehlo.constant dense<0.02463994> : tensor<256x1xf32>
  %pi = stablehlo.constant dense<3.14159265> : tensor<256x1xf32>
  %from_zero = stablehlo.multiply %counts, %spacing : tensor<256x1xf32>
  %angles = stablehlo.subtract %from_zero, %pi : tensor<256x1xf32>
  %one = stablehlo.constant dense<1.0> : tensor<f32>
  %inputs = stablehlo.pad %angles, %one, low = [0, 0], high = [0, 1], interior = [0, 0]
      : (tensor<256x1xf32>, tensor<f32>) -> tensor<256x2xf32>
  %sines = stablehlo.sine %angles : tensor<256x1xf32>
  %targets = stablehlo.reshape %sines : (tensor<256x1xf32>) -> tensor<256xf32>

  // The cosines of the squares are scattered enough to serve as random starting weights.
  %numbers = stablehlo.iota dim = 0 : tensor<64xf32>
  %squares = stablehlo.multiply %numbers, %numbers : tensor<64xf32>
  %scattered = stablehlo.cosine %squares : tensor<64xf32>
  %first_inner = stablehlo.reshape %scattered : (tensor<64xf32>) -> tensor<2x32xf32>
  %first_outer = stablehlo.constant dense<0.0> : tensor<32xf32>

  %first_step = stablehlo.constant dense<0> : tensor<i32>
  %trained:3 = stablehlo.while(%step = %first_step, %inner = %first_inner, %outer = %first_outer)
      : tensor<i32>, tensor<2x32xf32>, tensor<32xf32>
  cond {
    %steps = stablehlo.constant dense<5000> : tensor<i32>
    %goes_on = stablehlo.compare LT, %step, %steps : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %goes_on : tensor<i1>
  } do {
    %next:2 = func.call @descend(%inner, %outer, %inputs, %targets)
        : (tensor<2x32xf32>, tensor<32xf32>, tensor<256x2xf32>, tensor<256xf32>) -> (tensor<2x32xf32>, tensor<32xf32>)
    %increment = stablehlo.constant dense<1> : tensor<i32>
    %next_step = stablehlo.add %step, %increment : tensor<i32>
    stablehlo.return %next_step, %next#0, %next#1 : tensor<i32>, tensor<2x32xf32>, tensor<32xf32>
  }
  return %trained#1, %trained#2 : tensor<2x32xf32>, tensor<32xf32>
}

// One step down the gradient of the squared error.
func.func private @descend(%inner: tensor<2x32xf32>, %outer: tensor<32xf32>, %inputs: tensor<256x2xf32>,
                           %targets: tensor<256xf32>) -> (tensor<2x32xf32>, tensor<32xf32>) {
  %sums = stablehlo.dot %inputs, %inner : (tensor<256x2xf32>, tensor<2x32xf32>) -> tensor<256x32xf32>
  %hidden = stablehlo.tanh %sums : tensor<256x32xf32>
  %outputs = stablehlo.dot %hidden, %outer : (tensor<256x32xf32>, tensor<32xf32>) -> tensor<256xf32>
  %errors = stablehlo.subtract %outputs, %targets : tensor<256xf32>
  %rate = stablehlo.constant dense<4.0e-4> : tensor<256xf32>
  %pulls = stablehlo.multiply %errors, %rate : tensor<256xf32>

  %outer_change = stablehlo.dot %pulls, %hidden : (tensor<256xf32>, tensor<256x32xf32>) -> tensor<32xf32>
  %new_outer = stablehlo.subtract %outer, %outer_change : tensor<32xf32>

  // The slope of tanh is 1 - tanh^2.
  %ones = stablehlo.constant dense<1.0> : tensor<256x32xf32>
  %squares = stablehlo.multiply %hidden, %hidden : tensor<256x32xf32>
  %slopes = stablehlo.subtract %ones, %squares : tensor<256x32xf32>
  %hidden_pulls = stablehlo.dot_general %pulls, %outer, contracting_dims = [] x []
      : (tensor<256xf32>, tensor<32xf32>) -> tensor<256x32xf32>
  %sum_pulls = stablehlo.multiply %hidden_pulls, %slopes : tensor<256x32xf32>
  %inner_change = stablehlo.dot_general %inputs, %sum_pulls, contracting_dims = [0] x [0]
      : (tensor<256x2xf32>, tensor<256x32xf32>) -> tensor<2x32xf32>
  %new_inner = stablehlo.subtract %inner, %inner_change : tensor<2x32xf32>
  return %new_inner, %new_outer : tensor<2x32xf32>, tensor<32xf32>
}
