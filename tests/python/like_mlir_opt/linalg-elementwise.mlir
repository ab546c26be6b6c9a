// FLAGS: --convert-elementwise-to-linalg
func.func @f(%a: tensor<?x4xf32>, %b: tensor<?x4xf32>) -> (tensor<?x4xf32>, tensor<?x4xi1>) {
  %sum = arith.addf %a, %b : tensor<?x4xf32>
  %power = math.exp %sum : tensor<?x4xf32>
  %less = arith.cmpf olt, %power, %b : tensor<?x4xf32>
  return %power, %less : tensor<?x4xf32>, tensor<?x4xi1>
}
