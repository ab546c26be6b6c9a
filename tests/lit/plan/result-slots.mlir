// RUN: cairn-opt %s --plan-bufferize-pipeline | FileCheck %s
// Each result ends in the argument that has its slot, and gains no other.

// CHECK-LABEL: func.func @read_after_update
// CHECK-SAME: %[[OUT:[^: ]+]]: memref<4xf32, {{[^ ]+}} {plan.result_slot = 0 : i32}) -> f32
// CHECK: memref.copy %{{.+}}, %[[OUT]] :
func.func @read_after_update(%v: f32, %w: f32, %i: index) -> (tensor<4xf32>, f32)
    attributes {plan.memory_space = #plan.memory_space<host>} {
  %empty = tensor.empty() : tensor<4xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %updated = tensor.insert %w into %filled[%i] : tensor<4xf32>
  %old = tensor.extract %filled[%i] : tensor<4xf32>
  return %updated, %old : tensor<4xf32>, f32
}

// CHECK-LABEL: func.func @view_read_after_update
// CHECK-SAME: {plan.result_slot = 0 : i32}) -> f32
func.func @view_read_after_update(%v: f32, %w: f32, %i: index) -> (tensor<4xf32>, f32)
    attributes {plan.memory_space = #plan.memory_space<host>} {
  %empty = tensor.empty() : tensor<4xf32>
  %filled = linalg.fill ins(%v : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %view = tensor.extract_slice %filled[0] [2] [1] : tensor<4xf32> to tensor<2xf32>
  %updated = tensor.insert %w into %filled[%i] : tensor<4xf32>
  %old = tensor.extract %view[%i] : tensor<2xf32>
  return %updated, %old : tensor<4xf32>, f32
}

// The loop starts from the size that was written, which is not the result's.
// CHECK-LABEL: func.func @growing_loop
// CHECK-SAME: (%[[SIZE:[^:]+]]: index,
// CHECK-SAME: %[[OUT:[^: ]+]]: memref<?xf32, {{[^ ]+}} {plan.result_slot = 0 : i32}) attributes
// CHECK: %[[START:.+]] = memref.alloc(%[[SIZE]])
// CHECK: scf.for {{.*}} = %[[START]],
// CHECK: memref.copy %{{.+}}, %[[OUT]] :
func.func @growing_loop(%size: index, %turns: index, %v: f32) -> tensor<?xf32>
    attributes {plan.memory_space = #plan.memory_space<host>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty(%size) : tensor<?xf32>
  %r = scf.for %i = %c0 to %turns step %c1 iter_args(%t = %empty) -> tensor<?xf32> {
    %old = tensor.dim %t, %c0 : tensor<?xf32>
    %new = arith.addi %old, %c1 : index
    %grown = tensor.splat %v[%new] : tensor<?xf32>
    scf.yield %grown : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// CHECK-LABEL: func.func @updating_loop
// CHECK-SAME: %[[OUT:[^: ]+]]: memref<4xf32, {{[^ ]+}} {plan.result_slot = 0 : i32}) attributes
// CHECK-NOT: memref.alloc
// CHECK: memref.store %{{.+}}, %[[OUT]]
// CHECK-NOT: copy
func.func @updating_loop(%turns: index, %v: f32) -> tensor<4xf32>
    attributes {plan.memory_space = #plan.memory_space<host>} {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %empty = tensor.empty() : tensor<4xf32>
  %r = scf.for %i = %c0 to %turns step %c1 iter_args(%t = %empty) -> tensor<4xf32> {
    %updated = tensor.insert %v into %t[%i] : tensor<4xf32>
    scf.yield %updated : tensor<4xf32>
  }
  return %r : tensor<4xf32>
}
