// RUN: cairn-opt %s --rt-outline-parallel | FileCheck %s

// The constant and the view are remade in the body. The inner loop runs on the task's own thread.
// CHECK-LABEL: func.func @kernel(
// CHECK-SAME: %[[BUFFER:[^:]+]]: memref<64xf32>, %[[N:[^:]+]]: index)
// CHECK: rt.parallel @kernel_task_0(%[[N]]; %[[N]], %[[BUFFER]] :
// CHECK: func.func private @kernel_task_0(%[[TASK:[^:]+]]: index, %{{[^:]+}}: index, %[[PASSED:[^:]+]]: memref<64xf32>)
// CHECK: %[[X:.+]] = arith.constant 2.5
// CHECK: %[[VIEW:.+]] = memref.expand_shape %[[PASSED]]
// CHECK: scf.for %[[J:[^ ]+]] =
// CHECK-NEXT: memref.store %[[X]], %[[VIEW]][%[[TASK]], %[[J]]]
func.func @kernel(%buffer: memref<64xf32>, %n: index) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %x = arith.constant 2.5 : f32
  %view = memref.expand_shape %buffer [[0, 1]] output_shape [8, 8] : memref<64xf32> into memref<8x8xf32>
  scf.parallel (%i) = (%zero) to (%n) step (%one) {
    scf.parallel (%j) = (%zero) to (%n) step (%one) {
      memref.store %x, %view[%i, %j] : memref<8x8xf32>
      scf.reduce
    }
    scf.reduce
  }
  return
}
func.func private @kernel_task()
