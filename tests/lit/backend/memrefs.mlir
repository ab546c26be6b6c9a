// RUN: %each-target cairn run %s --input 8xi32=1,2,3,4,5,6,7,8 --input i64=3 | FileCheck %s
// RUN: cairn compile %s --emit=asm | FileCheck %s --check-prefix=CODE

// Two buffers change places on each turn, and are read through views at a fixed and at a computed offset.
// The turns read the table, the argument and the table: (20 + 10) + (2 + 2) + (20 + 30).
// CHECK: i32=84
// CODE: {{prefetcht0|prfm #0}}
memref.global "private" constant @table : memref<32xi8> = dense<[10, 0, 0, 0, 20, 0, 0, 0, 30, 0, 0, 0, 0, 0, 0, 0,
                                                                 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0, 0]>
func.func @main(%argument: memref<8xi32>, %turns: i64) -> i32 {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c4 = arith.constant 4 : index
  %zero = arith.constant 0 : i32
  %end = arith.index_cast %turns : i64 to index
  %table = memref.get_global @table : memref<32xi8>
  %bytes = builtin.unrealized_conversion_cast %argument : memref<8xi32> to memref<32xi8>
  %result:3 = scf.for %i = %c0 to %end step %c1 iter_args(%front = %table, %back = %bytes, %sum = %zero)
      -> (memref<32xi8>, memref<32xi8>, i32) {
    %offset = arith.muli %i, %c4 : index
    %fixed = memref.view %front[%c4][] : memref<32xi8> to memref<4xi32>
    %moving = memref.view %front[%offset][] : memref<32xi8> to memref<4xi32>
    memref.prefetch %moving[%c1], read, locality<3>, data : memref<4xi32>
    %x = memref.load %fixed[%c0] : memref<4xi32>
    %y = memref.load %moving[%c0] : memref<4xi32>
    %both = arith.addi %x, %y : i32
    %next = arith.addi %sum, %both : i32
    scf.yield %back, %front, %next : memref<32xi8>, memref<32xi8>, i32
  }
  return %result#2 : i32
}
