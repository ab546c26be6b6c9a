// RUN: cairn-opt %s --convert-stablehlo-to-scf | FileCheck %s

// The counter becomes the induction variable, and the value that never changes is captured.
// CHECK-LABEL: func.func @raises_counted_loop
// CHECK-SAME: (%[[X:[^:]+]]: tensor<4xf32>, %[[W:[^:]+]]: tensor<4xf32>
// CHECK: scf.for %[[I:.+]] = {{.+}} iter_args(%[[SUM:[^ ]+]] = %[[X]]) -> (tensor<4xf32>)
// CHECK: arith.index_cast %[[I]] : index to i32
// CHECK: stablehlo.multiply %[[SUM]], %[[W]]
func.func @raises_counted_loop(%x: tensor<4xf32>, %w: tensor<4xf32>, %n: tensor<i32>) -> tensor<4xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i32>
  %r:4 = stablehlo.while(%i = %zero, %sum = %x, %weights = %w, %bound = %n)
      : tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>
  cond {
    %c = stablehlo.compare GT, %bound, %i : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1> : tensor<i32>
    %next = stablehlo.add %i, %one : tensor<i32>
    %more = stablehlo.multiply %sum, %weights : tensor<4xf32>
    stablehlo.return %next, %more, %weights, %bound : tensor<i32>, tensor<4xf32>, tensor<4xf32>, tensor<i32>
  }
  return %r#1 : tensor<4xf32>
}

// Steps of two toward an unknown bound could wrap around it.
// CHECK-LABEL: func.func @keeps_loop_that_may_wrap
// CHECK: scf.while
func.func @keeps_loop_that_may_wrap(%first: tensor<i32>, %n: tensor<i32>) -> tensor<i32> {
  %r = stablehlo.while(%i = %first) : tensor<i32>
  cond {
    %c = stablehlo.compare LT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %two = stablehlo.constant dense<2> : tensor<i32>
    %next = stablehlo.add %i, %two : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %r : tensor<i32>
}

// CHECK-LABEL: func.func @float_state_stays_a_tensor
// CHECK: scf.while {{.+}} : (tensor<f32>) -> tensor<f32>
// CHECK: %[[C:.+]] = tensor.extract %{{.+}}[] : tensor<i1>
// CHECK-NEXT: scf.condition(%[[C]])
func.func @float_state_stays_a_tensor(%first: tensor<f32>, %limit: tensor<f32>) -> tensor<f32> {
  %r = stablehlo.while(%x = %first) : tensor<f32>
  cond {
    %c = stablehlo.compare LT, %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %one = stablehlo.constant dense<1.0> : tensor<f32>
    %next = stablehlo.add %x, %one : tensor<f32>
    stablehlo.return %next : tensor<f32>
  }
  return %r : tensor<f32>
}

// CHECK-LABEL: func.func @last_branch_is_the_default
// CHECK: scf.index_switch
// CHECK-NEXT: case 0
// CHECK-NEXT: stablehlo.abs
// CHECK: case 1
// CHECK-NEXT: stablehlo.negate
// CHECK: default
// CHECK-NEXT: stablehlo.floor
func.func @last_branch_is_the_default(%index: tensor<i32>, %x: tensor<2xf32>) -> tensor<2xf32> {
  %r = "stablehlo.case"(%index) ({
    %a = stablehlo.abs %x : tensor<2xf32>
    stablehlo.return %a : tensor<2xf32>
  }, {
    %b = stablehlo.negate %x : tensor<2xf32>
    stablehlo.return %b : tensor<2xf32>
  }, {
    %c = stablehlo.floor %x : tensor<2xf32>
    stablehlo.return %c : tensor<2xf32>
  }) : (tensor<i32>) -> tensor<2xf32>
  return %r : tensor<2xf32>
}

// CHECK-LABEL: func.func @loop_of_one_turn
// CHECK: scf.for
// CHECK: stablehlo.negate
func.func @loop_of_one_turn(%x: tensor<2xf32>) -> tensor<2xf32> {
  %zero = stablehlo.constant dense<0> : tensor<i64>
  %one = stablehlo.constant dense<1> : tensor<i64>
  %r:2 = stablehlo.while(%i = %zero, %y = %x) : tensor<i64>, tensor<2xf32>
  cond {
    %c = stablehlo.compare LT, %i, %one : (tensor<i64>, tensor<i64>) -> tensor<i1>
    stablehlo.return %c : tensor<i1>
  } do {
    %next = stablehlo.add %i, %one : tensor<i64>
    %negated = stablehlo.negate %y : tensor<2xf32>
    stablehlo.return %next, %negated : tensor<i64>, tensor<2xf32>
  }
  return %r#1 : tensor<2xf32>
}
