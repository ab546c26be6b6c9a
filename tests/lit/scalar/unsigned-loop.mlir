// RUN: cairn-opt %s --linalg-detensorize | FileCheck %s
// This loop has four turns. Read as signed numbers, its bounds would give it none.
// CHECK-LABEL: func.func @main
// CHECK: scf.for unsigned
// CHECK: arith.addi
// CHECK: return
func.func @main(%x: tensor<i32>) -> tensor<i32> {
  %lower = arith.constant 0x7FFFFFFE : i32
  %upper = arith.constant 0x80000002 : i32
  %step = arith.constant 1 : i32
  %sum = scf.for unsigned %i = %lower to %upper step %step iter_args(%partial = %x) -> tensor<i32> : i32 {
    %old = tensor.extract %partial[] : tensor<i32>
    %new = arith.addi %old, %step : i32
    %next = tensor.from_elements %new : tensor<i32>
    scf.yield %next : tensor<i32>
  }
  return %sum : tensor<i32>
}
