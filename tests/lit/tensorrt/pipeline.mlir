// RUN: cairn-opt %s --cairn-pipeline=tensorrt --mlir-timing 2>&1 | FileCheck %s
// RUN: cairn-opt %s --cairn-pipeline=tensorrt --mlir-timing --disable-tensorrt-extension 2>&1 \
// RUN:   | FileCheck %s --check-prefix=WITHOUT --implicit-check-not=tensorrt
// RUN: cairn-opt %s --cairn-pipeline --mlir-timing -o /dev/null 2>&1 | not grep tensorrt

// CHECK: convert-stablehlo-to-tensorrt
// CHECK: outline-tensorrt-ops
// CHECK: translate-tensorrt-to-engine
// CHECK: func.func @tensorrt_cluster{{.*}} attributes {tensorrt.onnx = dense<"0x0809{{.*}}xi8>}
// CHECK-NEXT: tensorrt.einsum

// WITHOUT: stablehlo-simplify
// WITHOUT: stablehlo.dot
func.func @main(%x: tensor<2x2xf32>) -> tensor<2x2xf32> {
  %r = stablehlo.dot %x, %x : (tensor<2x2xf32>, tensor<2x2xf32>) -> tensor<2x2xf32>
  return %r : tensor<2x2xf32>
}
