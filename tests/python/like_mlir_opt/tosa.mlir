// FLAGS:
// FLAGS: --tosa-to-tensor
// FLAGS: --canonicalize --tosa-to-tensor --canonicalize

func.func @dynamic_rows(%a: tensor<?x5xf32>) -> tensor<?x12xf32> {
  %s = tosa.const_shape {values = dense<[1, 2, 3, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %k = "tosa.const"() {values = dense<1.5> : tensor<1xf32>} : () -> tensor<1xf32>
  %t = tosa.pad %a, %s, %k : (tensor<?x5xf32>, !tosa.shape<4>, tensor<1xf32>) -> tensor<?x12xf32>
  %u = tosa.add %t, %t : (tensor<?x12xf32>, tensor<?x12xf32>) -> tensor<?x12xf32>
  return %u : tensor<?x12xf32>
}
func.func @given_filler(%a: tensor<2x5xi32>, %k: tensor<1xi32>) -> tensor<5x12xi32> {
  %s = tosa.const_shape {values = dense<[1, 2, 3, 4]> : tensor<4xindex>} : () -> !tosa.shape<4>
  %t = tosa.pad %a, %s, %k : (tensor<2x5xi32>, !tosa.shape<4>, tensor<1xi32>) -> tensor<5x12xi32>
  return %t : tensor<5x12xi32>
}
