// RUN: cairn-opt %s --split-input-file --verify-diagnostics --plan-materialize-explicit-transfers | FileCheck %s
!host = tensor<3x?x5x?xi8, #plan.memory_space<host>>
!device = tensor<3x?x5x?xi8, #plan.memory_space<device>>

// CHECK-LABEL: func.func @dynamic_sizes
// CHECK-DAG: %[[ONE:.+]] = arith.constant 1 : index
// CHECK-DAG: %[[THREE:.+]] = arith.constant 3 : index
// CHECK-DAG: %[[M:.+]] = tensor.dim %arg0, %[[ONE]]
// CHECK-DAG: %[[N:.+]] = tensor.dim %arg0, %[[THREE]]
// CHECK: %[[E:.+]] = tensor.empty(%[[M]], %[[N]]) : tensor<3x?x5x?xi8, #plan.memory_space<device>>
// CHECK-NEXT: %[[R:.+]] = linalg.copy ins(%arg0 : {{.*}}) outs(%[[E]] :
// CHECK-NEXT: return %[[R]]
func.func @dynamic_sizes(%x: !host) -> !device {
  %r = plan.transfer %x : !host to !device
  return %r : !device
}

// CHECK-LABEL: func.func @overwritten_copy
// CHECK-NEXT: %[[R:.+]] = linalg.copy ins(%arg1 : {{.*}}) outs(%arg2 :
// CHECK-NEXT: return %[[R]]
func.func @overwritten_copy(%x: !device, %y: !device, %out: !host) -> !host {
  %first = linalg.copy ins(%x : !device) outs(%out : !host) -> !host
  %second = linalg.copy ins(%y : !device) outs(%first : !host) -> !host
  return %second : !host
}

// -----

func.func @other_shape(%x: tensor<4xf32>) {
  // expected-error @below {{may change nothing of a tensor's type but its memory space}}
  %r = plan.transfer %x : tensor<4xf32> to tensor<2x2xf32, #plan.memory_space<host>>
  return
}
