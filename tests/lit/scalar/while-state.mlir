// RUN: cairn-opt %s --mtrt-scf-detensorize | FileCheck %s

// The test extracts only the counter, and the body only the step, so each region gets another scalar.
// CHECK-LABEL: func.func @regions_decide_apart
// CHECK: scf.while {{.+}} : (i32, tensor<1xi32>) -> (tensor<i32>, i32)
// CHECK-NOT: tensor.extract {{.+}} : tensor<i32>
// CHECK: arith.cmpi
// CHECK: ^bb0(%{{.+}}: tensor<i32>, %[[STEP:.+]]: i32):
// CHECK-NEXT: arith.addi %[[STEP]], %[[STEP]]
func.func @regions_decide_apart(%first: tensor<i32>, %one: tensor<1xi32>, %limit: i32) -> tensor<i32> {
  %zero = arith.constant 0 : index
  %r:2 = scf.while (%i = %first, %step = %one) : (tensor<i32>, tensor<1xi32>) -> (tensor<i32>, tensor<1xi32>) {
    %scalar = tensor.extract %i[] : tensor<i32>
    %goes_on = arith.cmpi slt, %scalar, %limit : i32
    scf.condition(%goes_on) %i, %step : tensor<i32>, tensor<1xi32>
  } do {
  ^bb0(%i: tensor<i32>, %step: tensor<1xi32>):
    %scalar = tensor.extract %step[%zero] : tensor<1xi32>
    %twice = arith.addi %scalar, %scalar : i32
    %next_step = tensor.from_elements %twice : tensor<1xi32>
    %next = stablehlo.add %i, %i : tensor<i32>
    scf.yield %next, %next_step : tensor<i32>, tensor<1xi32>
  }
  return %r#0 : tensor<i32>
}
