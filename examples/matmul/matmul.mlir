func.func @main(%a: tensor<768x768xf32>, %b: tensor<768x768xf32>) -> tensor<768x768xf32> {
  %zero = arith.constant 0.0 : f32
  %empty = tensor.empty() : tensor<768x768xf32>
  %zeros = linalg.fill ins(%zero : f32) outs(%empty : tensor<768x768xf32>) -> tensor<768x768xf32>
  %c = linalg.matmul ins(%a, %b : tensor<768x768xf32>, tensor<768x768xf32>)
                     outs(%zeros : tensor<768x768xf32>) -> tensor<768x768xf32>
  return %c : tensor<768x768xf32>
}
