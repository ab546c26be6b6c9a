// RUN: cairn-opt %s --buffer-results-to-out-params=hoist-static-allocs | cairn run - --input i1=1 | FileCheck %s
// Both buffers are filled before either is chosen, so they cannot both be the caller's.
// CHECK: 2xi32=1,1
func.func private @choose(%wants_ones: i1) -> memref<2xi32> {
  %one = arith.constant 1 : i32
  %two = arith.constant 2 : i32
  %ones = memref.alloc() : memref<2xi32>
  %twos = memref.alloc() : memref<2xi32>
  linalg.fill ins(%one : i32) outs(%ones : memref<2xi32>)
  linalg.fill ins(%two : i32) outs(%twos : memref<2xi32>)
  cf.cond_br %wants_ones, ^ones, ^twos
^ones:
  return %ones : memref<2xi32>
^twos:
  return %twos : memref<2xi32>
}

func.func @main(%wants_ones: i1) -> memref<2xi32> {
  %chosen = call @choose(%wants_ones) : (i1) -> memref<2xi32>
  return %chosen : memref<2xi32>
}
