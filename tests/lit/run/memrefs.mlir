// RUN: cairn run %s --input 2x3xf32=1,2,3,4,5,6 --input i64=3 | FileCheck %s
// RUN: cairn run %s --input 2x3xf32=1,2,3,4,5,6 --input i64=3 -O0 | FileCheck %s
!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func private @printMemrefF32(memref<*xf32>)
func.func private @printMemrefI32(memref<*xi32>) attributes {llvm.emit_c_interface}
func.func private @printI64(i64)
func.func private @printNewline()
func.func private @ldexp(f64, i32) -> f64
memref.global "private" @calls : memref<i64> = dense<100>

// It calls itself, so it is not inlined, and each level needs a buffer of its own.
func.func private @digits(%n: index) -> memref<?xi32> {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %calls = memref.get_global @calls : memref<i64>
  %before = memref.load %calls[] : memref<i64>
  %one = arith.constant 1 : i64
  %after = arith.addi %before, %one : i64
  memref.store %after, %calls[] : memref<i64>
  %kept = memref.alloca() : memref<i32>
  %digit = arith.index_cast %n : index to i32
  memref.store %digit, %kept[] : memref<i32>
  %done = arith.cmpi eq, %n, %c0 : index
  cf.cond_br %done, ^none, ^more
^append(%all: memref<?xi32>, %last: index):
  %again = memref.load %kept[] : memref<i32>
  memref.store %again, %all[%last] : memref<?xi32>
  return %all : memref<?xi32>
^none:
  %empty = memref.alloc(%c0) : memref<?xi32>
  return %empty : memref<?xi32>
^more:
  %fewer = arith.subi %n, %c1 : index
  %front = func.call @digits(%fewer) : (index) -> memref<?xi32>
  %longer = memref.realloc %front(%n) : memref<?xi32> to memref<?xi32>
  cf.br ^append(%longer, %fewer : memref<?xi32>, index)
}

func.func @main(%x: memref<?x?xf32>, %n: index) -> (memref<?xi32>, !any, f64, memref<?xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  // CHECK: rank = 1 offset = 0 sizes = [3] strides = [1] data =
  // CHECK-NEXT: [1,  2,  3]
  %digits = func.call @digits(%n) : (index) -> memref<?xi32>
  %unranked = memref.cast %digits : memref<?xi32> to memref<*xi32>
  func.call @printMemrefI32(%unranked) : (memref<*xi32>) -> ()
  // CHECK-NEXT: 104
  %calls = memref.get_global @calls : memref<i64>
  %count = memref.load %calls[] : memref<i64>
  func.call @printI64(%count) : (i64) -> ()
  func.call @printNewline() : () -> ()

  // The loop carries a view that it transposes on each turn.
  %part = memref.subview %x[0, 1] [2, 2] [1, 1] : memref<?x?xf32> to memref<2x2xf32, strided<[?, 1], offset: 1>>
  %first = memref.cast %part : memref<2x2xf32, strided<[?, 1], offset: 1>> to !any
  %turned = scf.for %i = %c0 to %n step %c1 iter_args(%view = %first) -> !any {
    %next = memref.transpose %view (a, b) -> (b, a) : !any to !any
    scf.yield %next : !any
  }
  // CHECK-NEXT: rank = 2 offset = 1 sizes = [2, 2] strides = [1, 3] data =
  // CHECK-NEXT{LITERAL}: [[2,   5],
  // CHECK-NEXT{LITERAL}:  [3,   6]]
  %shown = memref.cast %turned : !any to memref<*xf32>
  func.call @printMemrefF32(%shown) : (memref<*xf32>) -> ()

  // Each turn's buffer outlives the turn.
  %flat = memref.collapse_shape %x [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %size = memref.dim %flat, %c0 : memref<?xf32>
  %doubled = scf.for %i = %c0 to %n step %c1 iter_args(%old = %flat) -> memref<?xf32> {
    %new = memref.alloc(%size) : memref<?xf32>
    linalg.add ins(%old, %old : memref<?xf32>, memref<?xf32>) outs(%new : memref<?xf32>)
    memref.dealloc %old : memref<?xf32>
    scf.yield %new : memref<?xf32>
  }
  %fraction = arith.constant 1.5 : f64
  %exponent = arith.index_cast %n : index to i32
  %scaled = func.call @ldexp(%fraction, %exponent) : (f64, i32) -> f64
  // CHECK-NEXT: 3xi32=1,2,3
  // CHECK-NEXT: 2x2xf32=2,5,3,6
  // CHECK-NEXT: f64=12
  // CHECK-NEXT: 6xf32=8,16,24,32,40,48
  return %digits, %turned, %scaled, %doubled : memref<?xi32>, !any, f64, memref<?xf32>
}
