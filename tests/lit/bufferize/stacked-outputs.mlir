// RUN: cairn-opt %s --stablehlo-empty-stacked-outputs | FileCheck %s

!stack = tensor<4x3xf32>
!row = tensor<1x3xf32>
!i = tensor<i32>

// Forward and backward cover every row. The third misses row 0, and the fourth is read on the way.
// CHECK: func.func @scan(%[[X:[^:]+]]:
// CHECK: %[[A:.+]] = tensor.empty
// CHECK: %[[B:.+]] = tensor.empty
// CHECK: iter_args(%{{.+}} = %[[A]], %{{.+}} = %[[B]], %{{.+}} = %[[X]], %{{.+}} = %[[X]])
func.func @scan(%x: !stack, %row: !row) -> (!stack, !stack, !stack, !stack) {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %four = arith.constant 4 : index
  %c1 = stablehlo.constant dense<1> : !i
  %c4 = stablehlo.constant dense<4> : !i
  %r:4 = scf.for %k = %zero to %four step %one iter_args(%a = %x, %b = %x, %c = %x, %d = %x)
      -> (!stack, !stack, !stack, !stack) {
    %narrow = arith.index_cast %k : index to i32
    %i = tensor.from_elements %narrow : !i
    %left = stablehlo.subtract %c4, %i : !i
    %back = stablehlo.subtract %left, %c1 : !i
    %a2 = stablehlo.dynamic_update_slice %a, %row, %i, %c1 : (!stack, !row, !i, !i) -> !stack
    %b2 = stablehlo.dynamic_update_slice %b, %row, %back, %c1 : (!stack, !row, !i, !i) -> !stack
    %c2 = stablehlo.dynamic_update_slice %c, %row, %left, %c1 : (!stack, !row, !i, !i) -> !stack
    %old = stablehlo.dynamic_slice %d, %back, %c1, sizes = [1, 3] : (!stack, !i, !i) -> !row
    %d2 = stablehlo.dynamic_update_slice %d, %old, %i, %c1 : (!stack, !row, !i, !i) -> !stack
    scf.yield %a2, %b2, %c2, %d2 : !stack, !stack, !stack, !stack
  }
  return %r#0, %r#1, %r#2, %r#3 : !stack, !stack, !stack, !stack
}
