// RUN: cairn-opt %s --one-shot-bufferize="bufferize-function-boundaries allow-return-allocs-from-loops" | FileCheck %s
// Copies that mlir-opt 22 leaves out, though the results need them.

// CHECK-LABEL: func.func @writes_a_diagonal
// CHECK: memref.copy %arg0, %[[NEW:.+]] :
// CHECK-NEXT: linalg.generic {{.*}} outs(%[[NEW]] :
// CHECK-LABEL: func.func @writes_in_parallel
// CHECK: scf.parallel
// CHECK: memref.copy %arg0, %[[OWN:.+]] :
// CHECK-NEXT: memref.store %{{.+}}, %[[OWN]]
// CHECK-LABEL: func.func @yields_one_tensor_twice
// CHECK: scf.for
// CHECK: memref.copy
// CHECK: scf.yield

func.func @writes_a_diagonal(%t: tensor<4x4xf32> {bufferization.writable = false}, %x: f32) -> tensor<4x4xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i, i)>], iterator_types = ["parallel"]} outs(%t : tensor<4x4xf32>) { ^bb0(%o: f32): linalg.yield %x : f32 } -> tensor<4x4xf32>
  return %r : tensor<4x4xf32>
}

func.func @writes_in_parallel(%t: tensor<4xf32>, %x: f32, %n: index, %m: memref<?xf32>) {
  scf.parallel (%i) = (%n) to (%n) step (%n) {
    %a = tensor.insert %x into %t[%i] : tensor<4xf32>
    %y = tensor.extract %a[%n] : tensor<4xf32>
    memref.store %y, %m[%i] : memref<?xf32>
  }
  return
}

func.func @yields_one_tensor_twice(%t: tensor<4xf32>, %u: tensor<4xf32>, %x: f32, %n: index) -> (tensor<4xf32>, tensor<4xf32>) {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%a = %t, %b = %u) -> (tensor<4xf32>, tensor<4xf32>) {
    %s = tensor.splat %x : tensor<4xf32>
    scf.yield %s, %s : tensor<4xf32>, tensor<4xf32>
  }
  return %r#0, %r#1 : tensor<4xf32>, tensor<4xf32>
}
