// RUN: cairn-opt %s --split-input-file --plan-assign-memory-spaces | FileCheck %s

// An encoding stays, and the signature of a callee decides where its operands go.
// CHECK-LABEL: func.func private @callee
// CHECK-SAME: (tensor<4xf32, #plan.memory_space<unified>>, tensor<4xf32, #plan.memory_space<device>>)
// CHECK-SAME: -> tensor<4xf32, #plan.memory_space<device>>
func.func private @callee(tensor<4xf32, #plan.memory_space<unified>>, tensor<4xf32>) -> tensor<4xf32>

// The function's attribute is the default of its signature and body, and that of one argument or result wins.
// CHECK-LABEL: func.func @overrides
// CHECK-SAME: %[[U:[^:]+]]: tensor<4xf32, #plan.memory_space<unified>>
// CHECK-SAME: %[[D:[^:]+]]: tensor<4xf32, #plan.memory_space<device>>
// CHECK-SAME: -> (tensor<4xf32, #plan.memory_space<host>>, tensor<4xf32, #plan.memory_space<host_pinned>>
// CHECK-NEXT: %[[C:.+]] = arith.constant dense<{{.*}}> : tensor<4xf32, #plan.memory_space<host>>
// CHECK-NEXT: %[[H:.+]] = plan.transfer %[[D]] {{.*}} to tensor<4xf32, #plan.memory_space<host>>
// CHECK-NEXT: %[[SUM:.+]] = arith.addf %[[H]], %[[C]] : tensor<4xf32, #plan.memory_space<host>>
// CHECK-NEXT: %[[UP:.+]] = plan.transfer %[[SUM]] {{.*}} to tensor<4xf32, #plan.memory_space<device>>
// CHECK-NEXT: %[[R:.+]] = call @callee(%[[U]], %[[UP]])
// CHECK-NEXT: %[[DOWN:.+]] = plan.transfer %[[R]] {{.*}} to tensor<4xf32, #plan.memory_space<host>>
// CHECK-NEXT: %[[PINNED:.+]] = plan.transfer %[[SUM]] {{.*}} to tensor<4xf32, #plan.memory_space<host_pinned>>
// CHECK-NEXT: return %[[DOWN]], %[[PINNED]]
func.func @overrides(%u: tensor<4xf32, #plan.memory_space<unified>>,
                     %d: tensor<4xf32> {plan.memory_space = #plan.memory_space<device>})
    -> (tensor<4xf32>, tensor<4xf32> {plan.memory_space = #plan.memory_space<host_pinned>})
    attributes {plan.memory_space = #plan.memory_space<host>} {
  %c = arith.constant dense<[1.0, 2.0, 3.0, 4.0]> : tensor<4xf32>
  %sum = arith.addf %d, %c : tensor<4xf32>
  %r = call @callee(%u, %sum) : (tensor<4xf32, #plan.memory_space<unified>>, tensor<4xf32>) -> tensor<4xf32>
  return %r, %sum : tensor<4xf32>, tensor<4xf32>
}

// -----

// A function's own attribute comes first, then its back end, then the module's attribute.
// CHECK: func.func private @by_attribute(tensor<2xi8, #plan.memory_space<host_pinned>>)
// CHECK: func.func private @by_host_backend(tensor<2xi8, #plan.memory_space<host>>)
// CHECK: func.func private @by_kernel_backend(tensor<2xi8, #plan.memory_space<device>>)
// CHECK: func.func private @by_module(tensor<2xi8, #plan.memory_space<unified>>)
// CHECK: func.func private @nested(tensor<2xi8>)
module attributes {plan.memory_space = #plan.memory_space<unified>} {
  func.func private @by_attribute(tensor<2xi8>)
      attributes {plan.cluster_kind = #plan.host_backend<>, plan.memory_space = #plan.memory_space<host_pinned>}
  func.func private @by_host_backend(tensor<2xi8>) attributes {plan.cluster_kind = #plan.host_backend<benefit = 3>}
  func.func private @by_kernel_backend(tensor<2xi8>) attributes {plan.cluster_kind = #plan.kernel_backend<>}
  func.func private @by_module(tensor<2xi8>)
  module {
    func.func private @nested(tensor<2xi8>)
  }
}

// -----

// CHECK-LABEL: func.func @named_allocation
// CHECK-NEXT: %[[A:.+]] = bufferization.alloc_tensor() {{.*}} : tensor<3xf32, #plan.memory_space<host>>
// CHECK-NEXT: plan.transfer %[[A]] {{.*}} to tensor<3xf32, #plan.memory_space<device>>
func.func @named_allocation() -> tensor<3xf32> {
  %a = bufferization.alloc_tensor() {memory_space = #plan.memory_space<host>} : tensor<3xf32>
  return %a : tensor<3xf32>
}

// CHECK-LABEL: func.func @reshape
// CHECK-SAME: (%[[X:[^:]+]]: tensor<?xf32, #plan.memory_space<device>>, %[[S:[^:]+]]:
// CHECK-NEXT: %[[H:.+]] = plan.transfer %[[S]] {{.*}} to tensor<2xindex, #plan.memory_space<host>>
// CHECK-NEXT: tensor.reshape %[[X]](%[[H]]) {{.*}} -> tensor<?x?xf32, #plan.memory_space<device>>
func.func @reshape(%x: tensor<?xf32>, %s: tensor<2xindex>) -> tensor<?x?xf32> {
  %r = tensor.reshape %x(%s) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

// CHECK-LABEL: func.func @cast_between_spaces
// CHECK-NEXT: %[[T:.+]] = plan.transfer %arg0 {{.*}} to tensor<2xf32, #plan.memory_space<device>>
// CHECK-NEXT: return %[[T]]
func.func @cast_between_spaces(%x: tensor<2xf32, #plan.memory_space<host>>) -> tensor<2xf32> {
  %r = tensor.cast %x : tensor<2xf32, #plan.memory_space<host>> to tensor<2xf32>
  return %r : tensor<2xf32>
}
