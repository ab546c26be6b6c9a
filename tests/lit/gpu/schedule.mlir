// RUN: cairn-opt %s --target=sm_80 --cairn-pipeline=gpu --mlir-print-ir-after=gpu-schedule -o /dev/null \
// RUN:   --split-input-file 2>&1 | FileCheck %s
// What makes the schedules fast. Their results are tested in test_gpu_schedules.py.

// A row is read once, with wide loads, and stays in registers across both reductions.
// CHECK-LABEL: func.func private @kernel_1(%arg0: memref<4096x256xf32>
// CHECK-NOT: memref.alloc
// CHECK: gpu.launch
// CHECK-COUNT-2: vector.load
// CHECK-NOT: load
// CHECK-COUNT-10: gpu.shuffle
// CHECK-NOT: gpu.barrier
// CHECK-COUNT-2: vector.store
// CHECK-NOT: gpu.launch
// CHECK: return
func.func @main(%x: tensor<4096x256xf32>) -> tensor<4096x256xf32> {
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %most = stablehlo.reduce(%x init: %zero) applies stablehlo.maximum across dimensions = [1] : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %mosts = stablehlo.broadcast_in_dim %most, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %apart = stablehlo.subtract %x, %mosts : tensor<4096x256xf32>
  %e = stablehlo.exponential %apart : tensor<4096x256xf32>
  %sum = stablehlo.reduce(%e init: %zero) applies stablehlo.add across dimensions = [1] : (tensor<4096x256xf32>, tensor<f32>) -> tensor<4096xf32>
  %sums = stablehlo.broadcast_in_dim %sum, dims = [0] : (tensor<4096xf32>) -> tensor<4096x256xf32>
  %r = stablehlo.divide %e, %sums : tensor<4096x256xf32>
  return %r : tensor<4096x256xf32>
}

// -----

// Each thread has 8 by 8 results, and the activation is applied to them before they are stored.
// CHECK-LABEL: func.func private @kernel_1(%arg0: memref<2048x512xf32>
// CHECK-NOT: memref.alloc
// CHECK: gpu.launch {{.*}} workgroup(%{{.*}} : memref<2112xf32, {{.*}}, %{{.*}} : memref<2112xf32,
// CHECK: gpu.barrier
// CHECK-COUNT-64: math.fma
// CHECK-NEXT: scf.yield
// CHECK: math.absf
// CHECK: vector.store
// CHECK-NOT: gpu.launch
// CHECK: return
func.func @main(%a: tensor<2048x512xf32>, %b: tensor<512x2048xf32>) -> tensor<2048x2048xf32> {
  %p = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<2048x512xf32>, tensor<512x2048xf32>) -> tensor<2048x2048xf32>
  %r = stablehlo.abs %p : tensor<2048x2048xf32>
  return %r : tensor<2048x2048xf32>
}

// -----

// Two small ops that have nothing in common share a launch.
// CHECK-LABEL: func.func private @kernel_1(%arg0: memref<300xf32>, %arg1: memref<7x90xi32>
// CHECK: gpu.launch
// CHECK-NOT: gpu.terminator
// CHECK: arith.negf
// CHECK-NOT: gpu.terminator
// CHECK: math.ctpop
func.func @main(%a: tensor<300xf32>, %b: tensor<7x90xi32>) -> (tensor<300xf32>, tensor<7x90xi32>) {
  %x = stablehlo.negate %a : tensor<300xf32>
  %y = stablehlo.popcnt %b : tensor<7x90xi32>
  return %x, %y : tensor<300xf32>, tensor<7x90xi32>
}

// -----

// Addresses that do not fit in 32 bits are computed in 64.
// CHECK-LABEL: func.func private @kernel_1(%arg0: memref<5000000001xf32>
// CHECK-NOT: i32
// CHECK: arith.cmpi ult, %{{.*}}, %c5000000001_i64
// CHECK-NOT: i32
// CHECK: gpu.terminator
func.func @main(%a: tensor<5000000001xf32>) -> tensor<5000000001xf32> {
  %x = stablehlo.negate %a : tensor<5000000001xf32>
  return %x : tensor<5000000001xf32>
}
