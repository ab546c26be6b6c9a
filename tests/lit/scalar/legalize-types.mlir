// RUN: cairn-opt %s --legalize-types | FileCheck %s

// CHECK-LABEL: func.func @bf16_widens_by_a_shift
// CHECK-NEXT: arith.bitcast %{{.+}} : bf16 to i16
// CHECK-NEXT: arith.extui
// CHECK-NEXT: arith.constant 16
// CHECK-NEXT: arith.shli
// CHECK-NEXT: %[[R:.+]] = arith.bitcast %{{.+}} : i32 to f32
// CHECK-NEXT: return %[[R]]
func.func @bf16_widens_by_a_shift(%x: bf16) -> f32 {
  %r = arith.extf %x : bf16 to f32
  return %r : f32
}

// CHECK-LABEL: func.func @f16_rounds_after_each_op
// CHECK-NEXT: %[[X:.+]] = arith.extf
// CHECK-NEXT: %[[P:.+]] = arith.mulf %[[X]], %[[X]] : f32
// CHECK-NEXT: %[[NARROW:.+]] = arith.truncf %[[P]] : f32 to f16
// CHECK-NEXT: %[[WIDE:.+]] = arith.extf %[[NARROW]]
// CHECK-NEXT: %[[HALF:.+]] = arith.constant 5.0{{0*}}e-01 : f32
// CHECK-NEXT: arith.addf %[[WIDE]], %[[HALF]]
func.func @f16_rounds_after_each_op(%x: f16) -> f16 {
  %half = arith.constant 0.5 : f16
  %p = arith.mulf %x, %x : f16
  %r = arith.addf %p, %half : f16
  return %r : f16
}

// The sum may see the product's upper bits, but the shift may not.
// CHECK-LABEL: func.func @wraps_only_where_it_shows
// CHECK-NEXT: %[[N:.+]] = arith.extui
// CHECK-NEXT: %[[P:.+]] = arith.muli %[[N]], %[[N]] : i32
// CHECK-NEXT: %[[S:.+]] = arith.addi %[[P]], %[[N]] : i32
// CHECK-NEXT: %[[NARROW:.+]] = arith.trunci %[[S]] : i32 to i8
// CHECK-NEXT: %[[SIGNED:.+]] = arith.extsi %[[NARROW]]
// CHECK: arith.shrsi %[[SIGNED]]
func.func @wraps_only_where_it_shows(%n: i8) -> i8 {
  %two = arith.constant 2 : i8
  %p = arith.muli %n, %n overflow<nsw> : i8
  %s = arith.addi %p, %n : i8
  %r = arith.shrsi %s, %two : i8
  return %r : i8
}

// CHECK-LABEL: func.func @booleans_stay_logic
// CHECK-NEXT: arith.ori %{{.+}} : i1
func.func @booleans_stay_logic(%a: i1, %b: i1) -> i1 {
  %r = arith.maxui %a, %b : i1
  return %r : i1
}

// A widening in one branch does not serve the code after it.
// CHECK-LABEL: func.func @widens_in_each_block
// CHECK: scf.if
// CHECK-NEXT: arith.extf
// CHECK: }
// CHECK: arith.extf
func.func @widens_in_each_block(%flag: i1, %x: f16, %buffer: memref<f32>) -> f32 {
  scf.if %flag {
    %wide = arith.extf %x : f16 to f32
    memref.store %wide, %buffer[] : memref<f32>
  }
  %r = arith.extf %x : f16 to f32
  return %r : f32
}
