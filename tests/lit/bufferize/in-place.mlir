// RUN: cairn-opt %s --plan-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy

#same = affine_map<(d0) -> (d0)>

// CHECK: memref.global "private" constant @{{.+}} : memref<2xi32> = dense<[3, 4]>
// CHECK-NOT: memref.global

// The chain ends in the caller's buffer, also through a reshape.
// CHECK-LABEL: func.func @chain
// CHECK: %[[OUT:.+]] = rt.output 0 : memref<2x4xf32>
// CHECK: %[[FLAT:.+]] = memref.reinterpret_cast %[[OUT]]
// CHECK: linalg.fill ins(%{{.+}} : f32) outs(%[[FLAT]] :
// CHECK: memref.store %{{.+}}, %[[FLAT]]
// CHECK: return %[[OUT]]
func.func @chain(%x: f32, %y: f32, %i: index) -> tensor<2x4xf32> {
  %empty = tensor.empty() : tensor<8xf32>
  %a = linalg.fill ins(%x : f32) outs(%empty : tensor<8xf32>) -> tensor<8xf32>
  %b = tensor.insert %y into %a[%i] : tensor<8xf32>
  %c = tensor.expand_shape %b [[0, 1]] output_shape [2, 4] : tensor<8xf32> into tensor<2x4xf32>
  return %c : tensor<2x4xf32>
}

// CHECK-LABEL: func.func @read_later_through_a_reshape
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: %[[OLD:.+]] = memref.alloc()
// CHECK: %[[VIEW:.+]] = memref.expand_shape %[[OLD]]
// CHECK: memref.copy %[[OLD]], %[[OUT]]
// CHECK-NEXT: memref.store %{{.+}}, %[[OUT]]
// CHECK: memref.load %[[VIEW]]
func.func @read_later_through_a_reshape(%x: f32, %y: f32, %i: index) -> (tensor<2xf32>, f32) {
  %a = tensor.from_elements %x, %x : tensor<2xf32>
  %view = tensor.expand_shape %a [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
  %b = tensor.insert %y into %a[%i] : tensor<2xf32>
  %new = tensor.extract %b[%i] : tensor<2xf32>
  %j = arith.fptosi %new : f32 to i32
  %k = arith.index_cast %j : i32 to index
  %old = tensor.extract %view[%k, %i] : tensor<2x1xf32>
  return %b, %old : tensor<2xf32>, f32
}

// This read does not need the update, so the update and its users wait for it.
// CHECK-LABEL: func.func @update_waits
// CHECK: memref.store
// CHECK: %[[OLD:.+]] = memref.load %[[OUT:.+]][
// CHECK-NEXT: memref.store %{{.+}}, %[[OUT]]
// CHECK-NEXT: %[[NEW:.+]] = memref.load %[[OUT]]
// CHECK-NEXT: arith.subf %[[NEW]], %[[OLD]]
func.func @update_waits(%x: f32, %y: f32) -> (tensor<f32>, f32) {
  %a = tensor.from_elements %x : tensor<f32>
  %b = tensor.insert %y into %a[] : tensor<f32>
  %new = tensor.extract %b[] : tensor<f32>
  %old = tensor.extract %a[] : tensor<f32>
  %change = arith.subf %new, %old : f32
  return %b, %change : tensor<f32>, f32
}

// The body reads what the op would overwrite. The old elements do not matter to the new buffer.
// CHECK-LABEL: func.func @captured_destination
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: %[[OLD:.+]] = memref.alloc()
// CHECK: linalg.generic {{.*}} outs(%[[OUT]] :
// CHECK: memref.load %[[OLD]]
func.func @captured_destination(%x: f32, %y: f32, %i: index) -> tensor<2xf32> {
  %a = tensor.from_elements %x, %y : tensor<2xf32>
  %b = linalg.generic {indexing_maps = [#same], iterator_types = ["parallel"]} outs(%a : tensor<2xf32>) {
  ^bb0(%out: f32):
    %e = tensor.extract %a[%i] : tensor<2xf32>
    linalg.yield %e : f32
  } -> tensor<2xf32>
  return %b : tensor<2xf32>
}

// CHECK-LABEL: func.func @returns
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK-DAG: %[[FIRST:.+]] = rt.output 0
// CHECK-DAG: %[[SECOND:.+]] = rt.output 1
// CHECK-DAG: %[[THIRD:.+]] = rt.output 2
// CHECK-DAG: %[[FOURTH:.+]] = rt.output 3
// CHECK-DAG: %[[FIFTH:.+]] = rt.output 4
// CHECK: memref.store %{{.+}}, %[[THIRD]]
// CHECK: %[[TABLE:.+]] = memref.get_global
// CHECK: linalg.fill {{.*}} outs(%[[FIFTH]] :
// CHECK: memref.copy %[[X]], %[[FIRST]]
// CHECK: memref.copy %[[THIRD]], %[[SECOND]]
// CHECK: memref.copy %[[TABLE]], %[[FOURTH]]
func.func @returns(%x: tensor<2xf32>, %y: f32)
    -> (tensor<2xf32>, tensor<f32>, tensor<f32>, tensor<2xi32>, tensor<1000xf32>) {
  %a = tensor.from_elements %y : tensor<f32>
  %table = arith.constant dense<[3, 4]> : tensor<2xi32>
  %splat = arith.constant dense<1.5> : tensor<1000xf32>
  return %x, %a, %a, %table, %splat : tensor<2xf32>, tensor<f32>, tensor<f32>, tensor<2xi32>, tensor<1000xf32>
}

// An argument is copied before a kernel updates it; the kernel itself copies nothing.
// CHECK-LABEL: func.func @dispatches
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: memref.copy %[[X]], %[[OUT]]
// CHECK: call @scatter(%{{.+}}, %[[OUT]])
// CHECK: call @scatter(%{{.+}}, %[[OUT]])
// CHECK: func.func private @scatter(%{{.+}}: memref<4xindex>, %[[DESTINATION:.+]]: memref<8xf32>) attributes
// CHECK: linalg_ext.sweep
// CHECK-NOT: outs
// CHECK: memref.store %{{.+}}, %[[DESTINATION]]
func.func @dispatches(%x: tensor<8xf32>, %places: tensor<4xindex>) -> tensor<8xf32> {
  %a = plan.dispatch @scatter ins(%places : tensor<4xindex>) outs(%x : tensor<8xf32>)
  %b = plan.dispatch @scatter ins(%places : tensor<4xindex>) outs(%a : tensor<8xf32>)
  return %b : tensor<8xf32>
}
func.func private @scatter(%places: tensor<4xindex>, %x: tensor<8xf32>) -> tensor<8xf32> attributes {plan.kernel} {
  %one = arith.constant 1.0 : f32
  %r = linalg_ext.sweep {indexing_maps = [#same], iterator_types = ["reduction"]}
      ins(%places : tensor<4xindex>) outs(%x : tensor<8xf32>) {
  ^bb0(%place: index, %out: tensor<8xf32>):
    %next = tensor.insert %one into %out[%place] : tensor<8xf32>
    linalg.yield %next : tensor<8xf32>
  } -> tensor<8xf32>
  return %r : tensor<8xf32>
}

// CHECK-LABEL: func.func @calls_out
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: call @solve(%[[X]], %[[OUT]]) {side = 1 : i32}
// CHECK: func.func private @solve(memref<8xf32>, memref<4xi32>)
func.func @calls_out(%x: tensor<8xf32>) -> tensor<4xi32> {
  %r = call @solve(%x) {side = 1 : i32} : (tensor<8xf32>) -> tensor<4xi32>
  return %r : tensor<4xi32>
}
func.func private @solve(tensor<8xf32>) -> tensor<4xi32> attributes {rt.custom_call = "solve"}
