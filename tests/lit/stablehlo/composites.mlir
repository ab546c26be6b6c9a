// RUN: cairn-opt %s --stablehlo-legalize-composite-to-call | FileCheck %s

// The last is named after a CHLO op, but does not have that op's types.
// CHECK-LABEL: @main
// CHECK-NEXT: %[[A:.+]] = call @same(%arg0)
// CHECK-NEXT: chlo.erf %[[A]]
// CHECK-NEXT: call @integers(%arg1)
func.func @main(%x: tensor<4xf32>, %n: tensor<4xi32>) -> (tensor<4xf32>, tensor<4xi32>) {
  %a = stablehlo.composite "my.op" %x {decomposition = @same} : (tensor<4xf32>) -> tensor<4xf32>
  %b = stablehlo.composite "chlo.erf" %a {decomposition = @same} : (tensor<4xf32>) -> tensor<4xf32>
  %c = stablehlo.composite "chlo.erf" %n {decomposition = @integers} : (tensor<4xi32>) -> tensor<4xi32>
  return %b, %c : tensor<4xf32>, tensor<4xi32>
}
func.func private @same(tensor<4xf32>) -> tensor<4xf32>
func.func private @integers(tensor<4xi32>) -> tensor<4xi32>
