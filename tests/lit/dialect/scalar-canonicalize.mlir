// RUN: cairn-opt %s --canonicalize | FileCheck %s

// CHECK-LABEL: func.func @integer_identities
// CHECK-SAME: (%[[X:[^:]+]]: i8,
// CHECK-NEXT: return %[[X]] :
func.func @integer_identities(%x: i8, %y: i8) -> i8 {
  %zero = arith.subi %y, %y : i8
  %one = arith.constant 1 : i8
  %ones = arith.constant -1 : i8
  %least = arith.constant -128 : i8
  %a = arith.addi %zero, %x : i8
  %b = arith.divsi %a, %one : i8
  %c = arith.andi %ones, %b : i8
  %d = arith.maxsi %c, %least : i8
  %e = arith.addi %y, %d : i8
  %f = arith.subi %e, %y : i8
  %g = arith.extsi %f : i8 to i32
  %h = arith.trunci %g : i32 to i8
  return %h : i8
}

// CHECK-LABEL: func.func @constants_gather_on_the_right
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK-NEXT: %[[C:.+]] = arith.constant dense<12> : vector<4xi32>
// CHECK-NEXT: %[[R:.+]] = arith.muli %[[X]], %[[C]]
// CHECK-NEXT: return %[[R]]
func.func @constants_gather_on_the_right(%x: vector<4xi32>) -> vector<4xi32> {
  %c3 = arith.constant 3 : i32
  %three = vector.broadcast %c3 : i32 to vector<4xi32>
  %four = arith.constant dense<4> : vector<4xi32>
  %a = arith.muli %three, %x : vector<4xi32>
  %b = arith.muli %four, %a : vector<4xi32>
  return %b : vector<4xi32>
}

// CHECK-LABEL: func.func @undefined_results_stay
// CHECK: arith.divsi
// CHECK-NEXT: arith.remui
// CHECK-NEXT: arith.shli
// CHECK-NEXT: arith.fptosi
func.func @undefined_results_stay() -> (i64, i64, i64, i8) {
  %least = arith.constant 0x8000000000000000 : i64
  %ones = arith.constant -1 : i64
  %zero = arith.constant 0 : i64
  %width = arith.constant 64 : i64
  %large = arith.constant 128.0 : f32
  %a = arith.divsi %least, %ones : i64
  %b = arith.remui %ones, %zero : i64
  %c = arith.shli %ones, %width : i64
  %d = arith.fptosi %large : f32 to i8
  return %a, %b, %c, %d : i64, i64, i64, i8
}

// CHECK-LABEL: func.func @float_identities
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK-NEXT: return %[[X]] :
func.func @float_identities(%x: f32) -> f32 {
  %negative_zero = arith.constant -0.0 : f32
  %one = arith.constant 1.0 : f32
  %lowest = arith.constant 0xFF800000 : f32
  %a = arith.addf %negative_zero, %x : f32
  %b = arith.mulf %a, %one : f32
  %c = arith.maximumf %lowest, %b : f32
  %d = arith.negf %c : f32
  %e = arith.negf %d : f32
  return %e : f32
}

// Each of these would change a NaN, an infinity, a signed zero or some low bits.
// CHECK-LABEL: func.func @false_identities_stay
// CHECK: arith.addf
// CHECK-NEXT: arith.mulf
// CHECK-NEXT: arith.subf
// CHECK-NEXT: arith.cmpf
// CHECK-NEXT: arith.truncf
// CHECK-NEXT: arith.extf
// CHECK-NEXT: arith.index_cast
// CHECK-NEXT: arith.index_cast
func.func @false_identities_stay(%x: f32, %i: index) -> (f32, f32, f32, i1, f32, index) {
  %zero = arith.constant 0.0 : f32
  %a = arith.addf %x, %zero : f32
  %b = arith.mulf %x, %zero : f32
  %c = arith.subf %x, %x : f32
  %d = arith.cmpf oeq, %x, %x : f32
  %half = arith.truncf %x : f32 to f16
  %e = arith.extf %half : f16 to f32
  %narrow = arith.index_cast %i : index to i32
  %f = arith.index_cast %narrow : i32 to index
  return %a, %b, %c, %d, %e, %f : f32, f32, f32, i1, f32, index
}

// CHECK-LABEL: func.func @complex_parts
// CHECK-SAME: (%{{[^:]+}}: f32, %[[Y:[^:]+]]: f32, %[[Z:[^:]+]]:
// CHECK-NEXT: return %[[Y]], %[[Z]]
func.func @complex_parts(%x: f32, %y: f32, %z: complex<f32>) -> (f32, complex<f32>) {
  %pair = complex.create %x, %y : complex<f32>
  %second = complex.im %pair : complex<f32>
  %re = complex.re %z : complex<f32>
  %im = complex.im %z : complex<f32>
  %again = complex.create %re, %im : complex<f32>
  return %second, %again : f32, complex<f32>
}
