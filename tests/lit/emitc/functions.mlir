// RUN: cairn-opt %s --convert-host-to-emitc | cairn-opt | FileCheck %s

// A function stays a func.func, with all its results, and its types are converted.
// CHECK-LABEL: func.func @several(
// CHECK-SAME: %[[N:[^:]+]]: !emitc.size_t, %[[P:[^:]+]]: !emitc.ptr<f32>) -> (!emitc.size_t, !emitc.ptr<f32>, f32)
// CHECK: %[[PLACE:.+]] = emitc.subscript %[[P]][%[[N]]]
// CHECK: %[[X:.+]] = emitc.load %[[PLACE]] : <f32>
// CHECK: return %[[N]], %[[P]], %[[X]]
func.func @several(%n: index, %buffer: memref<8xf32>) -> (index, memref<8xf32>, f32) {
  %x = memref.load %buffer[%n] : memref<8xf32>
  return %n, %buffer, %x : index, memref<8xf32>, f32
}

// A call's results are converted as its operands are.
// CHECK-LABEL: func.func @caller(
// CHECK: %[[R:.+]]:3 = call @several({{.*}}) : (!emitc.size_t, !emitc.ptr<f32>) -> (!emitc.size_t, !emitc.ptr<f32>, f32)
// CHECK-NEXT: return %[[R]]#0 : !emitc.size_t
func.func @caller(%n: index, %buffer: memref<8xf32>) -> index {
  %r:3 = call @several(%n, %buffer) : (index, memref<8xf32>) -> (index, memref<8xf32>, f32)
  return %r#0 : index
}

// An element of a buffer of `index` is a size_t, and takes eight bytes.
// CHECK-LABEL: func.func @alloc_of_index(
// CHECK: %[[SIZE:.+]] = "emitc.constant"() <{value = 120 : index}> : () -> !emitc.size_t
// CHECK: %[[MEMORY:.+]] = emitc.call_opaque "malloc"(%[[SIZE]])
// CHECK: emitc.cast %[[MEMORY]] : !emitc.ptr<!emitc.opaque<"void">> to !emitc.ptr<!emitc.size_t>
// CHECK: emitc.assign %{{.+}} : !emitc.size_t to %{{.+}} : <!emitc.size_t>
// CHECK: emitc.call_opaque "free"
func.func @alloc_of_index(%i: index) {
  %buffer = memref.alloc() : memref<3x5xindex>
  memref.store %i, %buffer[%i, %i] : memref<3x5xindex>
  memref.dealloc %buffer : memref<3x5xindex>
  return
}

// CHECK-LABEL: func.func @sum(
// CHECK: %[[SUM:.+]] = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<f32>
// CHECK: emitc.for %{{.+}} : !emitc.size_t {
// CHECK: if %
// CHECK: assign %{{.+}} : f32 to %[[SUM]]
// CHECK: %[[RESULT:.+]] = emitc.load %[[SUM]]
// CHECK-NEXT: return %[[RESULT]]
memref.global "private" constant @table : memref<2xf32> = dense<[1.5, -2.0]>
func.func @sum(%x: f32) -> f32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %table = memref.get_global @table : memref<2xf32>
  %r = scf.for %i = %c0 to %c2 step %c1 iter_args(%sum = %x) -> f32 {
    %y = memref.load %table[%i] : memref<2xf32>
    %is_larger = arith.cmpf ogt, %y, %sum : f32
    %next = scf.if %is_larger -> f32 {
      %z = arith.addf %sum, %y : f32
      scf.yield %z : f32
    } else {
      scf.yield %sum : f32
    }
    scf.yield %next : f32
  }
  return %r : f32
}
