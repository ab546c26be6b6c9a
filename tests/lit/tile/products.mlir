// RUN: cairn-opt %s --split-input-file --convert-stablehlo-to-linalg --linalg-fuse-elementwise-ops \
// RUN:   --plan-cluster --plan-bufferize --plan-tile --target=x86-64-v3 | FileCheck %s

// A task packs a panel of the weights, and the product's result never exists whole.
// CHECK-LABEL: func.func @many_rows
// CHECK: func.func private
// CHECK-NOT: memref.alloc()
// CHECK: scf.parallel
// CHECK: memref.alloca()
// CHECK: iterator_types = ["parallel", "parallel"]
// CHECK: linalg.fill
// CHECK: "reduction"
// CHECK: memref.prefetch
// CHECK: math.tanh
func.func @many_rows(%x: tensor<300x512xf32>, %w: tensor<512x4096xf32>) -> tensor<300x4096xf32> {
  %a = stablehlo.dot_general %x, %w, contracting_dims = [1] x [0] : (tensor<300x512xf32>, tensor<512x4096xf32>) -> tensor<300x4096xf32>
  %b = stablehlo.tanh %a : tensor<300x4096xf32>
  return %b : tensor<300x4096xf32>
}

// -----

// One row does not repay packing: the weights are read once, a few of their rows at a time.
// CHECK-LABEL: func.func @one_row
// CHECK: scf.parallel
// CHECK-NOT: memref.alloca()
// CHECK: scf.for
// CHECK: memref.reinterpret_cast %arg1
// CHECK: "reduction"
func.func @one_row(%x: tensor<2048xf32>, %w: tensor<2048x4096xf32>) -> tensor<4096xf32> {
  %a = stablehlo.dot_general %x, %w, contracting_dims = [0] x [0] : (tensor<2048xf32>, tensor<2048x4096xf32>) -> tensor<4096xf32>
  return %a : tensor<4096xf32>
}
