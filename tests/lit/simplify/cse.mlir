// RUN: cairn-opt %s --cse | FileCheck %s

// CHECK-LABEL: func.func @operand_order
// CHECK-NEXT: %[[SUM:.+]] = arith.addi
// CHECK-NEXT: %[[C:.+]] = arith.subi
// CHECK-NEXT: %[[D:.+]] = arith.subi
// CHECK-NEXT: return %[[SUM]], %[[SUM]], %[[C]], %[[D]]
func.func @operand_order(%x: i32, %y: i32) -> (i32, i32, i32, i32) {
  %a = arith.addi %x, %y : i32
  %b = arith.addi %y, %x : i32
  %c = arith.subi %x, %y : i32
  %d = arith.subi %y, %x : i32
  %unused = arith.muli %x, %y : i32
  return %a, %b, %c, %d : i32, i32, i32, i32
}

// A branch may reuse what precedes it, but nothing from the other branch.
// CHECK-LABEL: func.func @scopes
// CHECK-NEXT: %[[A:.+]] = arith.negf
// CHECK-NEXT: scf.if
// CHECK-NEXT: arith.mulf %[[A]], %[[A]]
// CHECK: else
// CHECK-NEXT: arith.mulf %[[A]], %[[A]]
func.func @scopes(%x: f32, %flag: i1) -> f32 {
  %a = arith.negf %x : f32
  %r = scf.if %flag -> f32 {
    %b = arith.negf %x : f32
    %c = arith.mulf %a, %b : f32
    scf.yield %c : f32
  } else {
    %c = arith.mulf %a, %a : f32
    scf.yield %c : f32
  }
  return %r : f32
}

// CHECK-LABEL: func.func @regions
// CHECK: %[[A:.+]] = scf.if
// CHECK: %[[C:.+]] = scf.if
// CHECK: return %[[A]], %[[A]], %[[C]]
func.func @regions(%x: f32, %y: f32, %flag: i1) -> (f32, f32, f32) {
  %a = scf.if %flag -> f32 { scf.yield %x : f32 } else { scf.yield %y : f32 }
  %b = scf.if %flag -> f32 { scf.yield %x : f32 } else { scf.yield %y : f32 }
  %c = scf.if %flag -> f32 { scf.yield %y : f32 } else { scf.yield %x : f32 }
  return %a, %b, %c : f32, f32, f32
}

// CHECK-LABEL: func.func @memory
// CHECK-COUNT-2: memref.alloc
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
// CHECK-NEXT: memref.load
func.func @memory(%x: f32) -> (f32, f32, memref<f32>) {
  %m = memref.alloc() : memref<f32>
  %n = memref.alloc() : memref<f32>
  %a = memref.load %m[] : memref<f32>
  memref.store %x, %m[] : memref<f32>
  %b = memref.load %m[] : memref<f32>
  return %a, %b, %n : f32, f32, memref<f32>
}
