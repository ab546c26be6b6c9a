// RUN: cairn-opt %s --pass-pipeline='builtin.module(func.func(plan-promote-host-tensors-to-host-pinned))' | FileCheck %s
!host = tensor<2xf32, #plan.memory_space<host>>
!device = tensor<2xf32, #plan.memory_space<device>>

// The second download is also returned, so it must stay what the signature says.
// CHECK-LABEL: func.func @downloads
// CHECK-NEXT: %[[READ:.+]] = plan.transfer %arg0 {{.*}} to tensor<2xf32, #plan.memory_space<host_pinned>>
// CHECK-NEXT: plan.transfer %arg1 {{.*}} to tensor<2xf32, #plan.memory_space<host>>
// CHECK-NEXT: tensor.extract %[[READ]]
func.func @downloads(%x: !device, %y: !device, %i: index) -> (f32, f32, !host) {
  %read = plan.transfer %x : !device to !host
  %kept = plan.transfer %y : !device to !host
  %a = tensor.extract %read[%i] : !host
  %b = tensor.extract %kept[%i] : !host
  return %a, %b, %kept : f32, f32, !host
}

// CHECK-LABEL: func.func @uploads
// CHECK-NEXT: %[[ALONE:.+]] = tensor.from_elements %arg0, %arg1 : tensor<2xf32, #plan.memory_space<host_pinned>>
// CHECK-NEXT: %[[PLAIN:.+]] = tensor.from_elements %arg1, %arg0 : tensor<2xf32, #plan.memory_space<host>>
// CHECK-NEXT: %[[TWIN:.+]] = tensor.from_elements %arg1, %arg0 : tensor<2xf32, #plan.memory_space<host_pinned>>
// CHECK-NEXT: %[[A:.+]] = plan.transfer %[[ALONE]]
// CHECK-NEXT: %[[B:.+]] = plan.transfer %[[TWIN]]
// CHECK-NEXT: return %[[A]], %[[B]], %[[PLAIN]]
func.func @uploads(%a: f32, %b: f32) -> (!device, !device, !host) {
  %alone = tensor.from_elements %a, %b : !host
  %shared = tensor.from_elements %b, %a : !host
  %x = plan.transfer %alone : !host to !device
  %y = plan.transfer %shared : !host to !device
  return %x, %y, %shared : !device, !device, !host
}
