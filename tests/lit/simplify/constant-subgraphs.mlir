// RUN: cairn-opt %s --split-input-file --plan-outline-constant-foldable-subgraphs | FileCheck %s --check-prefix=OUTLINE
// RUN: cairn-opt %s --split-input-file --plan-outline-constant-foldable-subgraphs \
// RUN:   --plan-execute-constant-foldable-subgraphs | FileCheck %s

// What depends on an argument, or on the device, stays.
// OUTLINE-LABEL: func.func @main
// OUTLINE-NEXT: %[[FOLDED:.+]]:2 = call @constant_subgraph()
// OUTLINE-NEXT: stablehlo.add %arg0, %[[FOLDED]]#0
// OUTLINE-NEXT: %[[ID:.+]] = stablehlo.replica_id
// OUTLINE-NEXT: stablehlo.add %[[ID]], %[[ID]]
// OUTLINE-NEXT: return {{.+}}, %[[FOLDED]]#1
// OUTLINE: func.func private @constant_subgraph() {{.+}} attributes {plan.constant_foldable}
// CHECK-LABEL: func.func private @constant_subgraph()
// CHECK-NEXT: arith.constant dense<[0.000000e+00, 3.000000e+00, 6.000000e+00]>
// CHECK-NEXT: stablehlo.constant dense<9> : tensor<ui8>
// CHECK-NEXT: return
func.func @main(%x: tensor<3xf32>) -> (tensor<3xf32>, tensor<ui32>, tensor<ui8>) {
  %three = stablehlo.constant dense<3.0> : tensor<3xf32>
  %zero = stablehlo.constant dense<0.0> : tensor<f32>
  %count = stablehlo.iota dim = 0 : tensor<3xf32>
  %product = stablehlo.multiply %count, %three : tensor<3xf32>
  %sum = stablehlo.reduce(%product init: %zero) applies stablehlo.add across dimensions = [0]
      : (tensor<3xf32>, tensor<f32>) -> tensor<f32>
  %byte = stablehlo.convert %sum : (tensor<f32>) -> tensor<ui8>
  %r = stablehlo.add %x, %product : tensor<3xf32>
  %id = stablehlo.replica_id : tensor<ui32>
  %twice = stablehlo.add %id, %id : tensor<ui32>
  return %r, %twice, %byte : tensor<3xf32>, tensor<ui32>, tensor<ui8>
}

// -----

// CHECK-LABEL: func.func private @integers()
// CHECK-NEXT: arith.constant true
// CHECK-NEXT: arith.constant -2 : i4
// CHECK-NEXT: arith.constant dense<[-8, -2]> : tensor<2xi4>
// CHECK-NEXT: arith.constant dense<[true, false]> : tensor<2xi1>
// CHECK-NEXT: arith.constant -112 : i8
// CHECK-NEXT: arith.constant 25000000000000 : i64
func.func private @integers() -> (i1, i4, tensor<2xi4>, tensor<2xi1>, i8, i64) attributes {plan.constant_foldable} {
  %seven = arith.constant 7 : i4
  %wrapped = arith.addi %seven, %seven : i4
  %less = arith.cmpi slt, %wrapped, %seven : i4
  %nibbles = stablehlo.constant dense<[4, -1]> : tensor<2xi4>
  %doubled = stablehlo.add %nibbles, %nibbles : tensor<2xi4>
  %flags = stablehlo.constant dense<[false, true]> : tensor<2xi1>
  %flipped = stablehlo.not %flags : tensor<2xi1>
  %twelve = arith.constant 12 : i8
  %gross = arith.muli %twelve, %twelve : i8
  %large = arith.constant 5000000 : i64
  %square = arith.muli %large, %large : i64
  return %less, %wrapped, %doubled, %flipped, %gross, %square : i1, i4, tensor<2xi4>, tensor<2xi1>, i8, i64
}

// CHECK-LABEL: func.func private @floats()
// CHECK-NEXT: arith.constant 3.000000e+00 : f8E4M3FN
// CHECK-NEXT: arith.constant dense<[2.250000e+00, 4.000000e+00]> : tensor<2xbf16>
// CHECK-NEXT: complex.constant [-3.000000e+00 : f32, 4.000000e+00 : f32]
// CHECK-NEXT: complex.constant [5.000000e+00, 1.200000e+01]
func.func private @floats() -> (f8E4M3FN, tensor<2xbf16>, complex<f32>, complex<f64>)
    attributes {plan.constant_foldable} {
  %small = arith.constant 1.5 : f8E4M3FN
  %sum = arith.addf %small, %small : f8E4M3FN
  %halves = stablehlo.constant dense<[1.5, -2.0]> : tensor<2xbf16>
  %squares = stablehlo.multiply %halves, %halves : tensor<2xbf16>
  %z = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %zz = complex.mul %z, %z : complex<f32>
  %w = complex.constant [3.0, 2.0] : complex<f64>
  %ww = complex.mul %w, %w : complex<f64>
  return %sum, %squares, %zz, %ww : f8E4M3FN, tensor<2xbf16>, complex<f32>, complex<f64>
}

// CHECK-LABEL: func.func private @elided()
// CHECK-NEXT: arith.constant dense<true> : tensor<2xi1>
// CHECK-NEXT: arith.constant dense<2> : tensor<2xi32>
// CHECK-NEXT: arith.constant dense<(1.000000e+00,1.000000e+00)> : tensor<2xcomplex<f32>>
func.func private @elided() -> (tensor<2xi1>, tensor<2xi32>, tensor<2xcomplex<f32>>)
    attributes {plan.constant_foldable} {
  %flags = stablehlo.constant dense_resource<__elided__> : tensor<2xi1>
  %ones = stablehlo.constant dense_resource<__elided__> : tensor<2xi32>
  %twos = stablehlo.add %ones, %ones : tensor<2xi32>
  %z = stablehlo.constant dense_resource<__elided__> : tensor<2xcomplex<f32>>
  return %flags, %twos, %z : tensor<2xi1>, tensor<2xi32>, tensor<2xcomplex<f32>>
}
