// RUN: cairn-opt %s --convert-stablehlo-to-arith | FileCheck %s

// CHECK-LABEL: func.func @constants
// CHECK-NEXT: %[[FLOATS:.+]] = arith.constant dense<1.500000e+00> : tensor<2xf32>
// CHECK-NEXT: %[[BYTES:.+]] = arith.constant dense<[-1, 1]> : tensor<2xi8>
// CHECK-NEXT: %[[UNSIGNED:.+]] = builtin.unrealized_conversion_cast %[[BYTES]] : tensor<2xi8> to tensor<2xui8>
// CHECK-NEXT: %[[BLOB:.+]] = arith.constant dense_resource<blob> : tensor<2xi16>
// CHECK-NEXT: %[[KEPT:.+]] = builtin.unrealized_conversion_cast %[[BLOB]] : tensor<2xi16> to tensor<2xui16>
// CHECK-NEXT: %[[NONE:.+]] = arith.constant dense_resource<__elided__> : tensor<2xi32>
// CHECK-NEXT: %[[ELIDED:.+]] = builtin.unrealized_conversion_cast %[[NONE]] : tensor<2xi32> to tensor<2xui32>
// CHECK-NEXT: return %[[FLOATS]], %[[UNSIGNED]], %[[KEPT]], %[[ELIDED]]
// CHECK: blob: "0x020000000100FFFF"
func.func @constants() -> (tensor<2xf32>, tensor<2xui8>, tensor<2xui16>, tensor<2xui32>) {
  %a = stablehlo.constant dense<1.5> : tensor<2xf32>
  %b = stablehlo.constant dense<[255, 1]> : tensor<2xui8>
  %c = stablehlo.constant dense_resource<blob> : tensor<2xui16>
  %d = stablehlo.constant dense_resource<__elided__> : tensor<2xui32>
  return %a, %b, %c, %d : tensor<2xf32>, tensor<2xui8>, tensor<2xui16>, tensor<2xui32>
}

{-# dialect_resources: {builtin: {blob: "0x020000000100FFFF"}} #-}
