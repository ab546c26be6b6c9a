// Products give the same values through a C library as through loops.
// RUN: cc -shared -fPIC %S/Inputs/library.c -o %t.so
// RUN: cairn run %s --shared-libs %t.so --input 2x2xf64=1,2,3,4 | FileCheck %s
// RUN: cairn-opt %s --convert-linalg-to-loops | cairn run - --shared-libs %t.so --input 2x2xf64=1,2,3,4 | FileCheck %s
// RUN: cairn-opt %s --convert-linalg-to-std | cairn run - --shared-libs=%t.so --input 2x2xf64=1,2,3,4 | FileCheck %s
// CHECK: 2x2xf64=8,12,18,26
// CHECK-NEXT: f64=18.5
// CHECK-NEXT: f32=13
!matrix = memref<2x2xf64>
!line = memref<2xf64, strided<[?], offset: ?>>
func.func private @diagonal(!matrix) -> !line attributes {llvm.emit_c_interface}
func.func private @scaled_element(!matrix, f32, i32) -> f32
func.func @main(%a: !matrix) -> (!matrix, memref<f64>, f32) {
  %c = memref.alloc() : !matrix
  memref.copy %a, %c : !matrix to !matrix
  linalg.matmul ins(%a, %a : !matrix, !matrix) outs(%c : !matrix)
  %diagonal = func.call @diagonal(%a) : (!matrix) -> !line
  %column = memref.subview %a[0, 1] [2, 1] [1, 1] : !matrix to memref<2xf64, strided<[2], offset: 1>>
  %dot = memref.alloc() : memref<f64>
  %start = arith.constant 0.5 : f64
  memref.store %start, %dot[] : memref<f64>
  linalg.dot ins(%diagonal, %column : !line, memref<2xf64, strided<[2], offset: 1>>) outs(%dot : memref<f64>)
  %half = arith.constant 0.5 : f32
  %last = arith.constant 1 : i32
  %scaled = func.call @scaled_element(%c, %half, %last) : (!matrix, f32, i32) -> f32
  return %c, %dot, %scaled : !matrix, memref<f64>, f32
}
