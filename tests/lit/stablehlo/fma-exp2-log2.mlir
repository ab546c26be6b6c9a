// RUN: cairn check %s
// RUN: cairn check %s -O0
// The product is 1 - 2^-26, which a rounding of its own would make 1.
func.func @fma_rounds_once() {
  %a = stablehlo.constant dense<[1.0001220703125, 2.0]> : tensor<2xf32>
  %b = stablehlo.constant dense<[0.9998779296875, 3.0]> : tensor<2xf32>
  %c = stablehlo.constant dense<[-1.0, 4.0]> : tensor<2xf32>
  %r = stablehlo.fma %a, %b, %c : tensor<2xf32>
  check.expect_eq_const %r, dense<[-1.490116119384765625e-08, 10.0]> : tensor<2xf32>
  return
}

func.func @powers_of_two_are_exact() {
  %x = stablehlo.constant dense<[-100.0, 0.0, 13.0]> : tensor<3xf32>
  %power = stablehlo.exp2 %x : tensor<3xf32>
  check.expect_eq_const %power, dense<[0x0D800000, 1.0, 8192.0]> : tensor<3xf32>
  %back = stablehlo.log2 %power : tensor<3xf32>
  check.expect_eq %back, %x : tensor<3xf32>
  return
}

func.func @complex_powers_of_two() {
  %x = stablehlo.constant dense<(3.0, 1.0)> : tensor<complex<f32>>
  %power = stablehlo.exp2 %x : tensor<complex<f32>>
  check.expect_almost_eq_const %power, dense<(6.153911, 5.111690)> : tensor<complex<f32>>
  %back = stablehlo.log2 %power : tensor<complex<f32>>
  check.expect_almost_eq %back, %x : tensor<complex<f32>>
  return
}
