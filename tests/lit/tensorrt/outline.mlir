// RUN: cairn-opt %s --split-input-file --convert-stablehlo-to-tensorrt --outline-tensorrt-ops | FileCheck %s

// Inputs follow the arguments and outputs the returned values, whatever the order of the layers.
// CHECK-LABEL: func.func @keeps_orders
// CHECK-NEXT: %[[R:.+]]:3 = tensorrt.call_alloc @trt_engines::@tensorrt_cluster(%arg0, %arg2 : tensor<2xf32>, tensor<3xf32>)
// CHECK-NEXT: return %[[R]]#0, %[[R]]#1, %arg1, %[[R]]#2, %[[R]]#0
// CHECK: tensorrt.module @trt_engines
// CHECK-NEXT: func.func @tensorrt_cluster(%[[X:.+]]: tensor<2xf32>, %[[Y:.+]]: tensor<3xf32>)
// CHECK-NEXT: %[[SINE:[0-9]+]] = {{.*}}kSIN>} %[[Y]]
// CHECK-NEXT: %[[ABS:[0-9]+]] = {{.*}}kABS>} %[[X]]
// CHECK-NEXT: %[[LOG:[0-9]+]] = {{.*}}kLOG>} %[[ABS]]
// CHECK-NEXT: return %[[LOG]], %[[SINE]], %[[ABS]]
func.func @keeps_orders(%x: tensor<2xf32>, %idle: tensor<f32>, %y: tensor<3xf32>)
    -> (tensor<2xf32>, tensor<3xf32>, tensor<f32>, tensor<2xf32>, tensor<2xf32>) {
  %sine = stablehlo.sine %y : tensor<3xf32>
  %abs = stablehlo.abs %x : tensor<2xf32>
  %log = stablehlo.log %abs : tensor<2xf32>
  return %log, %sine, %idle, %abs, %log : tensor<2xf32>, tensor<3xf32>, tensor<f32>, tensor<2xf32>, tensor<2xf32>
}

// -----

// Only an op that needs a cluster's value ends it. A loop that stays has clusters inside it.
// CHECK-LABEL: func.func @splits
// CHECK-NEXT: %[[BITS:.+]] = stablehlo.popcnt %arg0
// CHECK-NEXT: %[[SUM:.+]] = tensorrt.call_alloc @trt_engines::@[[FIRST:.+]](%arg0, %[[BITS]] :
// CHECK-NEXT: stablehlo.while(%{{.+}} = %[[SUM]])
// CHECK: tensorrt.call_alloc
// CHECK: } do {
// CHECK-NEXT: stablehlo.popcnt
// CHECK: func.func @[[FIRST]](
// CHECK-NEXT: kNEG
// CHECK-NEXT: kSUM
func.func @splits(%n: tensor<i32>) -> tensor<i32> {
  %negated = stablehlo.negate %n : tensor<i32>
  %bits = stablehlo.popcnt %n : tensor<i32>
  %sum = stablehlo.add %negated, %bits : tensor<i32>
  %r = stablehlo.while(%i = %sum) : tensor<i32> cond {
    %more = stablehlo.compare GT, %i, %n : (tensor<i32>, tensor<i32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.popcnt %i : tensor<i32>
    stablehlo.return %next : tensor<i32>
  }
  return %r : tensor<i32>
}
