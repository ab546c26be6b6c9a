// RUN: cairn-opt %s --pass-pipeline='builtin.module(plan-assign-memory-spaces,func.func(plan-optimize-memory-spaces))' \
// RUN:   | FileCheck %s --implicit-check-not=plan.transfer

func.func private @on_host(tensor<6xf32>) -> tensor<6xf32> attributes {plan.cluster_kind = #plan.host_backend<>}
func.func private @on_device(tensor<6xf32>) -> tensor<6xf32>

// CHECK-LABEL: func.func @round_trip_through_views
// CHECK: %[[DOWN:.+]] = plan.transfer %arg0
// CHECK: %[[A:.+]] = call @on_host(%[[DOWN]])
// CHECK: plan.transfer {{.*}} to tensor<6xf32, #plan.memory_space<device>>
func.func @round_trip_through_views(%x: tensor<6xf32>) -> tensor<6xf32> {
  %a = call @on_host(%x) : (tensor<6xf32>) -> tensor<6xf32>
  %wide = tensor.expand_shape %a [[0, 1]] output_shape [2, 3] : tensor<6xf32> into tensor<2x3xf32>
  %flat = tensor.collapse_shape %wide [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %b = call @on_host(%flat) : (tensor<6xf32>) -> tensor<6xf32>
  return %b : tensor<6xf32>
}

// CHECK-LABEL: func.func @constant_in_both_spaces
// CHECK-DAG: arith.constant {{.*}} : tensor<2xindex, #plan.memory_space<device>>
// CHECK-DAG: %[[S:.+]] = arith.constant {{.*}} : tensor<2xindex, #plan.memory_space<host>>
// CHECK: tensor.reshape %arg0(%[[S]])
func.func @constant_in_both_spaces(%x: tensor<?xf32>) -> (tensor<?x?xf32>, tensor<2xindex>) {
  %s = arith.constant dense<[2, 3]> : tensor<2xindex>
  %r = tensor.reshape %x(%s) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %r, %s : tensor<?x?xf32>, tensor<2xindex>
}

// The state moves to the host, so the loop has one transfer before it and one after.
// CHECK-LABEL: func.func @state_changes_space
// CHECK: %[[DOWN:.+]] = plan.transfer %arg0
// CHECK-NEXT: %[[R:.+]] = scf.for {{.*}} = %[[DOWN]]) -> (tensor<6xf32, #plan.memory_space<host>>)
// CHECK: scf.yield
// CHECK: plan.transfer %[[R]]
func.func @state_changes_space(%x: tensor<6xf32>, %first: index, %end: index, %step: index) -> tensor<6xf32> {
  %r = scf.for %i = %first to %end step %step iter_args(%t = %x) -> tensor<6xf32> {
    %e = tensor.extract %t[%first] : tensor<6xf32>
    %u = tensor.insert %e into %t[%i] : tensor<6xf32>
    scf.yield %u : tensor<6xf32>
  }
  return %r : tensor<6xf32>
}

// The test hands its argument on, so both regions must change together.
// CHECK-LABEL: func.func @while_changes_space
// CHECK: plan.transfer %arg0
// CHECK-NEXT: scf.while {{.*}} -> tensor<6xf32, #plan.memory_space<host>>
// CHECK: scf.yield
// CHECK: tensor.extract
func.func @while_changes_space(%x: tensor<6xf32>, %i: index, %limit: f32) -> f32 {
  %r = scf.while (%t = %x) : (tensor<6xf32>) -> tensor<6xf32> {
    %e = tensor.extract %t[%i] : tensor<6xf32>
    %goes_on = arith.cmpf olt, %e, %limit : f32
    scf.condition(%goes_on) %t : tensor<6xf32>
  } do {
  ^bb0(%t: tensor<6xf32>):
    %u = func.call @on_host(%t) : (tensor<6xf32>) -> tensor<6xf32>
    scf.yield %u : tensor<6xf32>
  }
  %e = tensor.extract %r[%i] : tensor<6xf32>
  return %e : f32
}

// The state is made and used on the device, so it stays, and the invariant that the host reads moves out, once.
// CHECK-LABEL: func.func @invariant_leaves_loop
// CHECK: %[[DOWN:.+]] = plan.transfer %arg1
// CHECK-NEXT: scf.for {{.*}} -> (tensor<6xf32, #plan.memory_space<device>>, f32)
// CHECK-COUNT-2: tensor.extract %[[DOWN]]
func.func @invariant_leaves_loop(%x: tensor<6xf32>, %table: tensor<6xf32>, %first: index, %end: index, %step: index,
                                 %start: f32) -> (tensor<6xf32>, f32) {
  %r:2 = scf.for %i = %first to %end step %step iter_args(%t = %x, %sum = %start) -> (tensor<6xf32>, f32) {
    %a = tensor.extract %table[%i] : tensor<6xf32>
    %b = tensor.extract %table[%first] : tensor<6xf32>
    %next = math.fma %a, %b, %sum : f32
    %u = func.call @on_device(%t) : (tensor<6xf32>) -> tensor<6xf32>
    scf.yield %u, %next : tensor<6xf32>, f32
  }
  return %r#0, %r#1 : tensor<6xf32>, f32
}

// CHECK-LABEL: func.func @elements_are_made_on_host
// CHECK-NEXT: %[[T:.+]] = tensor.from_elements {{.*}} : tensor<2xf32, #plan.memory_space<host>>
// CHECK-NEXT: plan.transfer %[[T]]
func.func @elements_are_made_on_host(%a: f32, %b: f32) -> tensor<2xf32> {
  %t = tensor.from_elements %a, %b : tensor<2xf32>
  return %t : tensor<2xf32>
}

// CHECK-LABEL: func.func @needless_copy
// CHECK-NEXT: return %arg0
func.func @needless_copy(%x: tensor<6xf32>) -> tensor<6xf32> {
  %t = bufferization.alloc_tensor() copy(%x) {memory_space = #plan.memory_space<host>} : tensor<6xf32>
  return %t : tensor<6xf32>
}
