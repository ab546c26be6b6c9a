// RUN: cairn-opt %s --canonicalize=test-convergence | FileCheck %s
// RUN: not cairn-opt %s --canonicalize=fast 2>&1 | FileCheck %s --check-prefix=OPTION
// OPTION: no option 'fast'

// Constants merge at the top of each function, and never leave it.
// CHECK-LABEL: func.func @lifts
// CHECK-NEXT: %[[FIVE:.+]] = arith.constant 5 : i32
// CHECK-NEXT: scf.if
// CHECK-NEXT: memref.store %[[FIVE]]
// CHECK-NEXT: }
// CHECK-NEXT: return %[[FIVE]]
func.func @lifts(%buffer: memref<i32>, %flag: i1) -> i32 {
  scf.if %flag {
    %two = arith.constant 2 : i32
    %three = arith.constant 3 : i32
    %sum = arith.addi %two, %three : i32
    memref.store %sum, %buffer[] : memref<i32>
  }
  %five = arith.constant 5 : i32
  return %five : i32
}

// CHECK-LABEL: func.func @keeps_its_own
// CHECK-NEXT: arith.constant 5 : i32
// CHECK-NEXT: return
func.func @keeps_its_own(%x: i32) -> i32 {
  %five = arith.constant 5 : i32
  %a = arith.muli %x, %five : i32
  %b = arith.muli %a, %a : i32
  return %five : i32
}
