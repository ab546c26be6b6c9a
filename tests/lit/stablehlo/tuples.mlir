// RUN: cairn-opt %s --stablehlo-flatten-tuples | FileCheck %s

!inner = tuple<tensor<i32>, tensor<f64>>
!outer = tuple<tensor<f32>, tuple<>, !inner>

// CHECK-LABEL: @main
// CHECK-SAME: (%arg0: tensor<f32>, %arg1: tensor<i32>, %arg2: tensor<f64>) -> (tensor<i32>, tensor<f64>, tensor<f32>)
// CHECK-NEXT: %[[R:.+]]:2 = stablehlo.custom_call @work(%arg1, %arg2)
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1, %arg0
func.func @main(%t: !outer) -> tuple<!inner, tensor<f32>> {
  %first = stablehlo.get_tuple_element %t[0] : (!outer) -> tensor<f32>
  %inner = stablehlo.get_tuple_element %t[2] : (!outer) -> !inner
  %worked = stablehlo.custom_call @work(%inner) : (!inner) -> !inner
  %r = stablehlo.tuple %worked, %first : tuple<!inner, tensor<f32>>
  return %r : tuple<!inner, tensor<f32>>
}
