// RUN: cairn-opt %s --stablehlo-input-pipeline | FileCheck %s

// Composites become calls ahead of inlining, so nothing is left of either. Dynamic shapes may stay.
// CHECK-LABEL: func.func @main
// CHECK-NEXT: %[[R:.+]] = stablehlo.negate %arg0 : tensor<?xf32>
// CHECK-NEXT: return %[[R]]
// CHECK-NOT: func.func
func.func @main(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = stablehlo.composite "my.negate" %x {decomposition = @negate} : (tensor<?xf32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

func.func private @negate(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = stablehlo.negate %x : tensor<?xf32>
  return %r : tensor<?xf32>
}
