// RUN: cairn inspect %s | FileCheck %s --check-prefixes=CHECK,KERNELS
// RUN: cairn compile %s -o %t.cairn
// RUN: cairn inspect %t.cairn | FileCheck %s
// RUN: cairn inspect %s --dot | FileCheck %s --check-prefix=DOT
// RUN: not cairn inspect %t.cairn --dot 2>&1 | FileCheck %s --check-prefix=COMPILED
// RUN: cairn inspect %S/../../../examples/matmul/matmul.mlir --schedule %S/../../../examples/matmul/2-registers.mlir \
// RUN:   | FileCheck %s --check-prefix=SCHEDULED
// SCHEDULED: all results: 2359296 bytes (2.36 MB)
// COMPILED: only a model's source has its graph

// CHECK: target
// CHECK: custom call: mine
// CHECK-NEXT: entry a"b\&
// CHECK-NEXT: argument 0: 64x128xf32
// CHECK-NEXT: argument 1: 128x128xf32
// CHECK-NEXT: result 0: 64x128xf32
// CHECK-NEXT: working memory: {{[1-9][0-9]+}} bytes

// 2 x 64 x 128 x 128 in each of 100 turns.
// KERNELS: kernels of a"b\&: 2, with 209715200 FLOPs in a call
// KERNELS: 100 2097152 131072 kernel{{.*}} 64x128xf32 {{.*}}inspect.mlir:[[#@LINE+23]]
// KERNELS-NEXT: 1 0 32768 mine

// DOT: label="a\"b\\&amp;";
// DOT-NEXT: [[X:n[0-9]+]] [shape=ellipse, label="argument 0\n64x128xf32"];
// DOT-NEXT: [[W:n[0-9]+]] [shape=ellipse, label="argument 1\n128x128xf32"];
// DOT: label="100 turns";
// DOT-NEXT: [[LOOP:n[0-9]+]] [shape=hexagon, label="scf.for"];
// DOT-NEXT: [[PRODUCT:n[0-9]+]] [shape=box, label="kernel
// DOT-NEXT: }
// DOT-NEXT: [[MINE:n[0-9]+]] [shape=box, label="mine\n64x128xf32"];
// DOT-NEXT: [[RESULT:n[0-9]+]] [shape=ellipse, label="result 0\n64x128xf32"];
// DOT-DAG: [[X]] -> [[LOOP]];
// DOT-DAG: [[W]] -> [[PRODUCT]];
// DOT-DAG: [[LOOP]] -> [[PRODUCT]];
// DOT-DAG: [[PRODUCT]] -> [[LOOP]];
// DOT-DAG: [[LOOP]] -> [[MINE]];
// DOT-DAG: [[MINE]] -> [[RESULT]];
func.func @"a\"b\\&"(%x: tensor<64x128xf32>, %w: tensor<128x128xf32>) -> tensor<64x128xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %turns = arith.constant 100 : index
  %r = scf.for %i = %zero to %turns step %one iter_args(%y = %x) -> tensor<64x128xf32> {
    %next = stablehlo.dot %y, %w : (tensor<64x128xf32>, tensor<128x128xf32>) -> tensor<64x128xf32>
    scf.yield %next : tensor<64x128xf32>
  }
  %z = stablehlo.custom_call @mine(%r) : (tensor<64x128xf32>) -> tensor<64x128xf32>
  return %z : tensor<64x128xf32>
}
