// RUN: cairn run %s --entry fibonacci --input i32=20 | FileCheck %s --check-prefix=RIGHT
// RUN: not cairn run %s --entry fibonacci --input i32=-1 2>&1 | FileCheck %s --check-prefix=DEEP
// RUN: not cairn run %s --entry allocate --input i64=-2 2>&1 | FileCheck %s --check-prefix=NEGATIVE
// RUN: not cairn run %s --entry allocate --input i64=4000000000 2>&1 | FileCheck %s --check-prefix=HUGE
// RUN: not cairn run %s --entry unlisted 2>&1 | FileCheck %s --check-prefix=UNLISTED
// RUN: not cairn run %s --entry unlisted --shared-libs %t.missing.so 2>&1 | FileCheck %s --check-prefix=MISSING

// RIGHT: i32=6765
// DEEP: went too low
func.func @fibonacci(%n: i32) -> i32 {
  %c1 = arith.constant 1 : i32
  %floor = arith.constant -5 : i32
  %is_sane = arith.cmpi sgt, %n, %floor : i32
  cf.assert %is_sane, "went too low"
  %is_small = arith.cmpi ule, %n, %c1 : i32
  %r = scf.if %is_small -> i32 {
    scf.yield %n : i32
  } else {
    %a = arith.subi %n, %c1 : i32
    %b = arith.subi %a, %c1 : i32
    %x = func.call @fibonacci(%a) : (i32) -> i32
    %y = func.call @fibonacci(%b) : (i32) -> i32
    %sum = arith.addi %x, %y : i32
    scf.yield %sum : i32
  }
  return %r : i32
}

// NEGATIVE: a size is negative: -2
// HUGE: out of memory
func.func @allocate(%n: index) -> f32 {
  %c0 = arith.constant 0 : index
  %square = memref.alloc(%n, %n) : memref<?x?xf32>
  %element = memref.load %square[%c0, %c0] : memref<?x?xf32>
  return %element : f32
}

// UNLISTED: 'getpid'{{.*}}--shared-libs
// MISSING: cannot load a shared library
func.func private @getpid() -> i32
func.func @unlisted() -> i32 {
  %r = func.call @getpid() : () -> i32
  return %r : i32
}
