// RUN: cairn-opt %s --allow-unregistered-dialect | FileCheck %s
// RUN: cairn-opt %s --allow-unregistered-dialect --emit-bytecode \
// RUN:   | cairn-opt --allow-unregistered-dialect | FileCheck %s
// RUN: cairn-opt %s --allow-unregistered-dialect --mlir-print-op-generic | FileCheck %s --check-prefix=GENERIC

// A value may be used in a block that is written before the one that defines it.
// CHECK-LABEL: func.func @forward_references(%arg0: i1) -> i32 {
// CHECK-NEXT:   cf.br ^bb2
// CHECK-NEXT: ^bb1(%0: i32):  // 2 preds: ^bb2, ^bb2
// CHECK-NEXT:   %1 = arith.subi %0, %2#1 : i32
// CHECK-NEXT:   return %1 : i32
// CHECK-NEXT: ^bb2:  // pred: ^bb0
// CHECK-NEXT:   %2:2 = "other.pair"() : () -> (i32, i32)
// CHECK-NEXT:   cf.cond_br %arg0, ^bb1(%2#0 : i32), ^bb1(%2#1 : i32)
// GENERIC: "cf.cond_br"(%{{.*}})[^bb1, ^bb1] <{operandSegmentSizes = array<i32: 1, 1, 1>}> : (i1, i32, i32) -> ()
func.func @forward_references(%flag: i1) -> i32 {
  cf.br ^second
^first(%x: i32):
  %difference = arith.subi %x, %high : i32
  return %difference : i32
^second:
  %low, %high = "other.pair"() : () -> (i32, i32)
  cf.cond_br %flag, ^first(%low : i32), ^first(%high : i32)
}

// Inner regions take names after the outer one has taken all of its own.
// CHECK-LABEL: func.func @unregistered() {
// CHECK-NEXT:   %cst = arith.constant 1.0
// CHECK-NEXT:   "other.regions"() <{kept = 1 : i64}> ({
// CHECK-NEXT:   ^bb0(%arg0: !other.type<[1]>):
// CHECK-NEXT:     %cst_1 = arith.constant 2.0
// CHECK-NEXT:   }, {
// CHECK-NEXT:   }, {
// CHECK-NEXT:   ^bb0:
// CHECK-NEXT:   }) {also} : () -> ()
// CHECK-NEXT:   %cst_0 = arith.constant 3.0
func.func @unregistered() {
  %a = arith.constant 1.0 : f32
  "other.regions"() <{kept = 1}> ({
  ^entry(%x: !other.type<[1]>):
    %b = arith.constant 2.0 : f32
  }, {}, {^empty:}) {also} : () -> ()
  %b = arith.constant 3.0 : f32
  return
}

// Inherent attributes may stand in the plain dictionary, and flags that are clear are left out.
// CHECK-LABEL: func.func @generic
// CHECK-NEXT:   %0 = arith.cmpf olt, %arg0, %arg0 {t.note} : f32
// CHECK-NEXT:   %1 = linalg.fill ins(%arg0 : f32) outs(%arg1 : tensor<2xf32>) -> tensor<2xf32>
// GENERIC:      "arith.cmpf"(%{{.*}}) <{fastmath = #arith.fastmath<none>, predicate = 4 : i64}> {t.note}
// GENERIC-NEXT: "linalg.fill"(%{{.*}}) <{operandSegmentSizes = array<i32: 1, 1>}> ({
// GENERIC-NEXT: ^bb0(%[[VALUE:.*]]: f32, %{{.*}}: f32):
// GENERIC-NEXT:   "linalg.yield"(%[[VALUE]])
func.func @generic(%x: f32, %t: tensor<2xf32>) {
  %less = "arith.cmpf"(%x, %x) {predicate = 4, fastmath = #arith.fastmath<none>, t.note} : (f32, f32) -> i1
  %full = "linalg.fill"(%x, %t) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }) : (f32, tensor<2xf32>) -> tensor<2xf32>
  return
}
