// RUN: cairn-opt %s --plan-alloc-tensors > %t
// RUN: FileCheck %s < %t
// RUN: cairn-opt %t --plan-alloc-tensors | diff %t -
// RUN: cairn-opt %s --plan-alloc-tensors=force-entrypoints-return-allocs | FileCheck %s --check-prefix=ALLOC

// The second result shares its start with the first, and the third is the first again.
// CHECK-LABEL: func.func @chains
// CHECK-SAME: (%[[X:[^:]+]]: tensor<4xf32> {app.name = "x"}, %[[S:[^:]+]]: f32,
// CHECK-SAME: %[[A:[^:]+]]: tensor<4xf32> {plan.result_slot = 0 : i32},
// CHECK-SAME: %[[B:[^:]+]]: tensor<4xf32> {app.name = "b", plan.result_slot = 2 : i32},
// CHECK-SAME: %[[C:[^:]+]]: tensor<4xf32> {plan.result_slot = 3 : i32})
// CHECK-NEXT: %[[FILLED:.+]] = linalg.fill {{.*}} outs(%[[A]] :
// CHECK-NEXT: %[[SUM:.+]] = linalg.add {{.*}} outs(%[[FILLED]] :
// CHECK-NEXT: %[[EXP:.+]] = linalg.exp {{.*}} outs(%[[B]] :
// CHECK-NEXT: %[[AGAIN:.+]] = linalg.copy ins(%[[SUM]] : {{.*}} outs(%[[C]] :
// CHECK-NEXT: return %[[SUM]], %[[S]], %[[EXP]], %[[AGAIN]]
// ALLOC-LABEL: func.func @chains
// ALLOC-SAME: f32) ->
// ALLOC: %[[SUM:.+]] = linalg.add
// ALLOC-NEXT: %[[EXP:.+]] = linalg.exp
// ALLOC-NEXT: %[[AGAIN:.+]] = bufferization.alloc_tensor() copy(%[[SUM]])
// ALLOC-NEXT: return %[[SUM]], %{{.+}}, %[[EXP]], %[[AGAIN]]
func.func @chains(%x: tensor<4xf32> {app.name = "x"}, %s: f32)
    -> (tensor<4xf32>, f32, tensor<4xf32> {app.name = "b"}, tensor<4xf32>) {
  %empty = tensor.empty() : tensor<4xf32>
  %filled = linalg.fill ins(%s : f32) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  %sum = linalg.add ins(%x, %x : tensor<4xf32>, tensor<4xf32>) outs(%filled : tensor<4xf32>) -> tensor<4xf32>
  %exp = linalg.exp ins(%x : tensor<4xf32>) outs(%empty : tensor<4xf32>) -> tensor<4xf32>
  return %sum, %s, %exp, %sum : tensor<4xf32>, f32, tensor<4xf32>, tensor<4xf32>
}

// The shape operand is not the data, and the result needs no copy.
// CHECK-LABEL: func.func @reshaped
// CHECK-SAME: %[[SHAPE:[^:]+]]: tensor<2xi32>, %[[OUT:[^:]+]]: tensor<2x3xf32> {plan.result_slot = 0 : i32})
// CHECK-NEXT: %[[FLAT:.+]] = tensor.collapse_shape %[[OUT]]
// CHECK-NEXT: %[[EXP:.+]] = linalg.exp {{.*}} outs(%[[FLAT]] :
// CHECK-NEXT: %[[R:.+]] = tensor.reshape %[[EXP]](%[[SHAPE]])
// CHECK-NEXT: return %[[R]]
// ALLOC-LABEL: func.func @reshaped
// ALLOC-NOT: alloc_tensor
func.func @reshaped(%x: tensor<6xf32>, %shape: tensor<2xi32>) -> tensor<2x3xf32> {
  %empty = tensor.empty() : tensor<6xf32>
  %exp = linalg.exp ins(%x : tensor<6xf32>) outs(%empty : tensor<6xf32>) -> tensor<6xf32>
  %r = tensor.reshape %exp(%shape) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}

// A reshaped argument is the caller's memory.
// CHECK-LABEL: func.func @reshaped_argument
// CHECK-SAME: %[[OUT:[^: ]+]]: tensor<?x?xf32> {plan.result_slot = 0 : i32})
// CHECK-NEXT: %[[R:.+]] = tensor.reshape
// CHECK-NEXT: %[[COPY:.+]] = linalg.copy ins(%[[R]] : {{.*}} outs(%[[OUT]] :
// CHECK-NEXT: return %[[COPY]]
// ALLOC-LABEL: func.func @reshaped_argument
// ALLOC: bufferization.alloc_tensor() copy(
func.func @reshaped_argument(%x: tensor<?xf32>, %shape: tensor<2xi32>) -> tensor<?x?xf32> {
  %r = tensor.reshape %x(%shape) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @expanded
// CHECK-NEXT: %[[FLAT:.+]] = tensor.collapse_shape %{{.+}} : tensor<?x2xf32> into tensor<?xf32>
// CHECK-NEXT: linalg.fill {{.*}} outs(%[[FLAT]] :
// CHECK-NEXT: tensor.expand_shape
// CHECK-NEXT: return
func.func @expanded(%s: f32, %n: index, %rows: index) -> tensor<?x2xf32> {
  %empty = tensor.empty(%n) : tensor<?xf32>
  %filled = linalg.fill ins(%s : f32) outs(%empty : tensor<?xf32>) -> tensor<?xf32>
  %r = tensor.expand_shape %filled [[0, 1]] output_shape [%rows, 2] : tensor<?xf32> into tensor<?x2xf32>
  return %r : tensor<?x2xf32>
}

// CHECK-LABEL: func.func private @caller
// CHECK-SAME: tensor<2xi32>) -> tensor<2x3xf32>
// CHECK-NEXT: %[[OUT:.+]] = tensor.empty() : tensor<2x3xf32>
// CHECK-NEXT: call @reshaped(%{{.+}}, %{{.+}}, %[[OUT]])
func.func private @caller(%x: tensor<6xf32>, %shape: tensor<2xi32>) -> tensor<2x3xf32> {
  %r = call @reshaped(%x, %shape) : (tensor<6xf32>, tensor<2xi32>) -> tensor<2x3xf32>
  return %r : tensor<2x3xf32>
}
