// RUN: cairn-opt %s --split-input-file --verify-diagnostics --plan-scratch | FileCheck %s

// The caller's tile is alive during the call, so it lies above the callee's.
// CHECK-LABEL: func.func private @caller
// CHECK: %[[SCRATCH:.+]] = rt.scratch : memref<192xi8>
// CHECK: %[[OFFSET:.+]] = arith.constant 128 : index
// CHECK: memref.view %[[SCRATCH]][%[[OFFSET]]]
// CHECK-LABEL: func.func private @callee
// CHECK: rt.scratch : memref<128xi8>
func.func private @caller() {
  %tile = memref.alloc() : memref<4xf32>
  call @callee(%tile) : (memref<4xf32>) -> ()
  return
}
func.func private @callee(%x: memref<4xf32>) {
  %a = memref.alloca() : memref<4xf32>
  %b = memref.alloca() : memref<4xf32>
  memref.copy %x, %a : memref<4xf32> to memref<4xf32>
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  return
}

// -----

// expected-error @below {{is recursive}}
func.func private @recursive(%x: memref<4xf32>) {
  %a = memref.alloca() : memref<4xf32>
  call @recursive(%a) : (memref<4xf32>) -> ()
  return
}
