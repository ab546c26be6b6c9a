// RUN: cairn-opt %s --split-input-file --linalg-vectorize --target=x86-64-v3 | FileCheck %s

// Twelve partial results stay in registers, start from the fill, and share two loads and six broadcasts.
// CHECK-LABEL: func.func @product
// CHECK-NOT: linalg.fill
// CHECK: %{{.+}}:12 = scf.for
// CHECK-COUNT-12: math.fma
// CHECK-NOT: math.fma
// CHECK-COUNT-12: vector.store
func.func @product(%a: memref<6x100xf32>, %b: memref<100x16xf32>, %c: memref<6x16xf32>) {
  %zero = arith.constant 0.0 : f32
  linalg.fill ins(%zero : f32) outs(%c : memref<6x16xf32>)
  linalg.generic {indexing_maps = [affine_map<(m, n, k) -> (m, k)>, affine_map<(m, n, k) -> (k, n)>, affine_map<(m, n, k) -> (m, n)>],
                  iterator_types = ["parallel", "parallel", "reduction"]}
      ins(%a, %b : memref<6x100xf32>, memref<100x16xf32>) outs(%c : memref<6x16xf32>) {
  ^bb0(%x: f32, %y: f32, %sum: f32):
    %next = math.fma %x, %y, %sum : f32
    linalg.yield %next : f32
  }
  return
}

// -----

// Rows of three are merged into one loop, whose tail is masked.
// CHECK-LABEL: func.func @short_rows
// CHECK: scf.for {{.*}} to %c296
// CHECK: vector.load {{.*}} vector<8xf32>
// CHECK: vector.constant_mask [7]
// CHECK: vector.maskedload
// CHECK: vector.maskedstore
func.func @short_rows(%a: memref<101x3xf32>, %b: memref<101x3xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (i, j)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<101x3xf32>) outs(%b : memref<101x3xf32>) {
  ^bb0(%x: f32, %unused: f32):
    %y = arith.negf %x : f32
    linalg.yield %y : f32
  }
  return
}

// -----

// CHECK-LABEL: func.func @transpose
// CHECK-NOT: vector.gather
// CHECK-COUNT-24: vector.shuffle
// CHECK-NOT: vector.shuffle
func.func @transpose(%a: memref<64x32xf32>, %b: memref<32x64xf32>) {
  linalg.generic {indexing_maps = [affine_map<(i, j) -> (j, i)>, affine_map<(i, j) -> (i, j)>], iterator_types = ["parallel", "parallel"]}
      ins(%a : memref<64x32xf32>) outs(%b : memref<32x64xf32>) {
  ^bb0(%x: f32, %unused: f32):
    linalg.yield %x : f32
  }
  return
}

// -----

// The border is split off, so the interior has no test and no mask.
// CHECK-LABEL: func.func @pad
// CHECK-NOT: scf.if
// CHECK: vector.maskedstore
// CHECK: scf.for {{.*}} = %c3 to %c67
// CHECK-NOT: cmpi
// CHECK: vector.load
// CHECK: vector.store
func.func @pad(%a: memref<64xf32>, %b: memref<67xf32>, %padding: f32) {
  %low = arith.constant 3 : index
  linalg.generic {indexing_maps = [affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%b : memref<67xf32>) {
  ^bb0(%unused: f32):
    %i = linalg.index 0 : index
    %inside = arith.cmpi sge, %i, %low : index
    %x = scf.if %inside -> f32 {
      %j = arith.subi %i, %low : index
      %read = memref.load %a[%j] : memref<64xf32>
      scf.yield %read : f32
    } else {
      scf.yield %padding : f32
    }
    linalg.yield %x : f32
  }
  return
}
