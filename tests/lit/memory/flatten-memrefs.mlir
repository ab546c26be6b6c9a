// RUN: cairn-opt %s --split-input-file --verify-diagnostics --flatten-memrefs | FileCheck %s

// The row's share of the index stays outside the inner loop, though it is the later axis.
// CHECK-LABEL: func.func @hoists
// CHECK: %[[FLAT:.+]] = memref.reinterpret_cast {{.*}} to memref<105xf32>
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK: %[[SEVEN:.+]] = arith.constant 7
// CHECK: %[[ROW:.+]] = arith.muli %[[I]], %[[SEVEN]]
// CHECK: scf.for %[[J:[^ ]+]] =
// CHECK: %[[STRIDE:.+]] = arith.constant 35
// CHECK: %[[PLANE:.+]] = arith.muli %[[J]], %[[STRIDE]]
// CHECK: %[[SUM:.+]] = arith.addi %[[ROW]], %[[PLANE]]
// CHECK: %[[TWO:.+]] = arith.constant 2
// CHECK: %[[INDEX:.+]] = arith.addi %[[SUM]], %[[TWO]]
// CHECK: memref.store %{{.+}}, %[[FLAT]][%[[INDEX]]]
func.func @hoists(%buffer: memref<3x5x7xf32>, %x: f32, %n: index) {
  %two = arith.constant 2 : index
  scf.for %i = %n to %n step %n {
    scf.for %j = %n to %n step %n {
      memref.store %x, %buffer[%j, %i, %two] : memref<3x5x7xf32>
    }
  }
  return
}

// The second offset replaces the first.
// CHECK-LABEL: func.func @views
// CHECK-SAME: (%[[BUFFER:[^:]+]]: memref<100xf32>, %[[OFFSET:[^:]+]]: index, %[[SIZE:[^:]+]]: index, %[[I:[^:]+]]:
// CHECK-NOT: reinterpret_cast
// CHECK: %[[SCALED:.+]] = arith.muli %[[I]]
// CHECK: %[[INDEX:.+]] = arith.addi %[[SCALED]], %[[OFFSET]]
// CHECK: %[[E:.+]] = memref.load %[[BUFFER]][%[[INDEX]]]
// CHECK: return %[[E]], %[[SIZE]]
func.func @views(%buffer: memref<100xf32>, %offset: index, %size: index, %i: index) -> (f32, index) {
  %zero = arith.constant 0 : index
  %a = memref.reinterpret_cast %buffer to offset: [9], sizes: [50], strides: [1]
      : memref<100xf32> to memref<50xf32, strided<[1], offset: 9>>
  %b = memref.reinterpret_cast %a to offset: [%offset], sizes: [%size], strides: [3]
      : memref<50xf32, strided<[1], offset: 9>> to memref<?xf32, strided<[3], offset: ?>>
  %e = memref.load %b[%i] : memref<?xf32, strided<[3], offset: ?>>
  %n = memref.dim %b, %zero : memref<?xf32, strided<[3], offset: ?>>
  return %e, %n : f32, index
}

// -----

func.func @unknown_stride(%buffer: memref<4x?xf32>, %i: index) -> f32 {
  // expected-error @below {{strides or offset are not known}}
  %e = memref.load %buffer[%i, %i] : memref<4x?xf32>
  return %e : f32
}
