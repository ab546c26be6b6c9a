// RUN: cairn-opt %s --convert-linalg-to-loops=for-back-end | FileCheck %s --implicit-check-not=linalg.

// The loop of one turn is left out, and the dynamic one takes its extent from the operand.
// CHECK-LABEL: func.func @reduces
// CHECK-SAME: (%[[X:[^:]+]]: memref<1x3x?xindex>, %[[SUMS:[^:]+]]:
// CHECK: %[[SIZE:.+]] = memref.dim %[[X]]
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK-NEXT: scf.for %[[K:[^ ]+]] = %[[ZERO:.+]] to %[[SIZE]]
// CHECK-NEXT: %[[IN:.+]] = memref.load %[[X]][%[[ZERO]], %[[I]], %[[K]]]
// CHECK-NEXT: %[[OLD:.+]] = memref.load %[[SUMS]][%[[I]]]
// CHECK-NEXT: %[[WEIGHED:.+]] = arith.muli %[[IN]], %[[K]]
// CHECK-NEXT: %[[SUM:.+]] = arith.addi %[[OLD]], %[[WEIGHED]]
// CHECK-NEXT: memref.store %[[SUM]], %[[SUMS]][%[[I]]]
func.func @reduces(%x: memref<1x3x?xindex>, %sums: memref<3xindex>) {
  linalg.generic {indexing_maps = [affine_map<(a, i, k) -> (a, i, k)>, affine_map<(a, i, k) -> (i)>],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%x : memref<1x3x?xindex>) outs(%sums : memref<3xindex>) {
  ^bb0(%in: index, %out: index):
    %k = linalg.index 2 : index
    %weighed = arith.muli %in, %k : index
    %sum = arith.addi %out, %weighed : index
    linalg.yield %sum : index
  }
  return
}

// CHECK-LABEL: func.func @divides
// CHECK: scf.for %[[I:[^ ]+]] =
// CHECK: %[[ROW:.+]] = arith.floordivsi %[[I]]
// CHECK: %[[COLUMN:.+]] = arith.subi %[[I]]
// CHECK: memref.load %{{.+}}[%[[ROW]], %[[COLUMN]]]
// CHECK-NEXT: memref.store
func.func @divides(%x: memref<2x3xf32>, %y: memref<6xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i) -> (i floordiv 3, i mod 3)>, affine_map<(i) -> (i)>],
                  iterator_types = ["parallel"]} ins(%x : memref<2x3xf32>) outs(%y : memref<6xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  }
  return
}

// CHECK-LABEL: func.func @fills_and_copies
// CHECK: scf.for
// CHECK-NEXT: memref.store
// CHECK: scf.for
// CHECK-NEXT: memref.load
// CHECK-NEXT: memref.store
// CHECK: memref.copy
func.func @fills_and_copies(%x: f32, %strided: memref<4xf32, strided<[2]>>, %a: memref<4xf32>, %b: memref<4xf32>) {
  linalg.fill ins(%x : f32) outs(%strided : memref<4xf32, strided<[2]>>)
  memref.copy %strided, %a : memref<4xf32, strided<[2]>> to memref<4xf32>
  memref.copy %a, %b : memref<4xf32> to memref<4xf32>
  return
}
