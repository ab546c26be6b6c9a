// RUN: cairn-opt %s --convert-to-loops -o %t
// RUN: FileCheck %s < %t
// RUN: cairn run %t --entry weighted_sums --input 2x3xi32=1,2,3,4,5,6 | FileCheck %s --check-prefix=RESULT

// RESULT: 2xi32=108,117
// CHECK-LABEL: func.func @weighted_sums
// CHECK: %[[FILLED:.+]] = scf.for
// CHECK: scf.for %[[I:[^ ]+]] = {{.+}} iter_args(%[[OUTER:.+]] = %[[FILLED]])
// CHECK-NEXT: scf.for %[[J:[^ ]+]] = {{.+}} iter_args(%[[INNER:.+]] = %[[OUTER]])
// CHECK-NEXT: tensor.extract %arg0[%[[I]], %[[J]]]
// CHECK-NEXT: tensor.extract %[[INNER]][%[[I]]]
// CHECK-NEXT: arith.index_cast %[[J]]
// CHECK: %[[NEXT:.+]] = tensor.insert {{.+}} into %[[INNER]][%[[I]]]
// CHECK-NEXT: scf.yield %[[NEXT]]
func.func @weighted_sums(%x: tensor<2x3xi32>) -> tensor<2xi32> {
  %start = arith.constant 100 : i32
  %empty = tensor.empty() : tensor<2xi32>
  %filled = linalg.fill ins(%start : i32) outs(%empty : tensor<2xi32>) -> tensor<2xi32>
  %r = linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i)>],
                       iterator_types = ["parallel", "reduction"]}
      ins(%x : tensor<2x3xi32>) outs(%filled : tensor<2xi32>) {
  ^bb0(%element: i32, %sum: i32):
    %j = linalg.index 1 : index
    %weight = arith.index_cast %j : index to i32
    %term = arith.muli %element, %weight : i32
    %next = arith.addi %sum, %term : i32
    linalg.yield %next : i32
  } -> tensor<2xi32>
  return %r : tensor<2xi32>
}

// CHECK-LABEL: func.func private @dynamic_size
// CHECK: %[[SIZE:.+]] = tensor.dim %arg0
// CHECK: scf.for %{{.+}} to %[[SIZE]] step
func.func private @dynamic_size(%x: tensor<?xf32>) -> tensor<?xf32> {
  %r = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]}
      outs(%x : tensor<?xf32>) {
  ^bb0(%element: f32):
    %negated = arith.negf %element : f32
    linalg.yield %negated : f32
  } -> tensor<?xf32>
  return %r : tensor<?xf32>
}
