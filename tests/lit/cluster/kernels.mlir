// RUN: cairn-opt %s --split-input-file --convert-stablehlo-to-linalg --linalg-detensorize \
// RUN:   --linalg-fuse-elementwise-ops --linalg-split-reductions --plan-cluster | FileCheck %s

// Each product takes its epilogue, but not the next product, for which every thread would read all the weights.
// The two layers are one kernel.
// CHECK-LABEL: func.func @layers
// CHECK: %[[FIRST:.+]] = plan.dispatch @[[KERNEL:kernel_[0-9]+]] ins(%arg0, %arg1
// CHECK: plan.dispatch @[[KERNEL]] ins(%[[FIRST]], %arg2
// CHECK: func.func private @[[KERNEL]]
// CHECK: plan.axes = array<i64: 0, 1>
// CHECK: math.fma
// CHECK: math.tanh
// CHECK-NOT: func.func
func.func @layers(%x: tensor<32x2048xf32>, %v: tensor<2048x2048xf32>, %w: tensor<2048x2048xf32>) -> tensor<32x2048xf32> {
  %a = stablehlo.dot_general %x, %v, contracting_dims = [1] x [0] : (tensor<32x2048xf32>, tensor<2048x2048xf32>) -> tensor<32x2048xf32>
  %b = stablehlo.tanh %a : tensor<32x2048xf32>
  %c = stablehlo.dot_general %b, %w, contracting_dims = [1] x [0] : (tensor<32x2048xf32>, tensor<2048x2048xf32>) -> tensor<32x2048xf32>
  %d = stablehlo.tanh %c : tensor<32x2048xf32>
  return %d : tensor<32x2048xf32>
}

// -----

// Heads and queries survive as axes, so the scores never leave the kernel.
// CHECK-LABEL: func.func @attention
// CHECK-NOT: 512x512
// CHECK: plan.dispatch
// CHECK-NEXT: return
func.func @attention(%q: tensor<8x512x32xf32>, %k: tensor<8x512x32xf32>, %v: tensor<8x512x32xf32>) -> tensor<8x512x32xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %s = stablehlo.dot_general %q, %k, batching_dims = [0] x [0], contracting_dims = [2] x [2] : (tensor<8x512x32xf32>, tensor<8x512x32xf32>) -> tensor<8x512x512xf32>
  %e = stablehlo.exponential %s : tensor<8x512x512xf32>
  %t = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [2] : (tensor<8x512x512xf32>, tensor<f32>) -> tensor<8x512xf32>
  %b = stablehlo.broadcast_in_dim %t, dims = [0, 1] : (tensor<8x512xf32>) -> tensor<8x512x512xf32>
  %p = stablehlo.divide %e, %b : tensor<8x512x512xf32>
  %o = stablehlo.dot_general %p, %v, batching_dims = [0] x [0], contracting_dims = [2] x [1] : (tensor<8x512x512xf32>, tensor<8x512x32xf32>) -> tensor<8x512x32xf32>
  return %o : tensor<8x512x32xf32>
}

// -----

// CHECK-LABEL: func.func @total
// CHECK: %[[CHUNKS:.+]] = plan.dispatch {{.*}} outs(%{{.+}} : tensor<16xf32>)
// CHECK: plan.dispatch {{.*}} ins(%[[CHUNKS]]
func.func @total(%x: tensor<1048576xf32>) -> tensor<f32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %t = stablehlo.reduce(%x init: %zero) applies stablehlo.add across dimensions = [0] : (tensor<1048576xf32>, tensor<f32>) -> tensor<f32>
  return %t : tensor<f32>
}

// -----

// A donated argument is the destination of its own update, unless that reads it in other places.
// CHECK-LABEL: func.func @updates_donors
// CHECK: plan.dispatch {{.*}} ins(%arg2 : {{.*}}) outs(%arg0 :
// CHECK: plan.dispatch {{.*}} ins(%arg1{{.*}}) outs(%{{[0-9]+}} :
func.func @updates_donors(%x: tensor<128x128xf32> {tf.aliasing_output = 0 : i32},
                          %y: tensor<128x128xf32> {tf.aliasing_output = 1 : i32}, %step: tensor<128x128xf32>)
    -> (tensor<128x128xf32>, tensor<128x128xf32>) {
  %a = stablehlo.subtract %x, %step : tensor<128x128xf32>
  %t = stablehlo.transpose %y, dims = [1, 0] : (tensor<128x128xf32>) -> tensor<128x128xf32>
  %b = stablehlo.add %y, %t : tensor<128x128xf32>
  return %a, %b : tensor<128x128xf32>, tensor<128x128xf32>
}
