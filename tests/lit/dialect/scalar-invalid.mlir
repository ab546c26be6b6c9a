// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @index_cast_between_integers(%n: i32) {
  // expected-error @+1 {{just one side must be index}}
  %0 = arith.index_cast %n : i32 to i64
  return
}

// -----
func.func @extension_that_narrows(%d: f64) {
  // expected-error @+1 {{the result must be wider}}
  %0 = arith.extf %d : f64 to f32
  return
}

// -----
func.func @truncation_that_widens(%n: i32) {
  // expected-error @+1 {{the result must be narrower}}
  %0 = arith.trunci %n : i32 to i64
  return
}

// -----
func.func @bitcast_that_widens(%x: f32) {
  // expected-error @+1 {{needs types of one width}}
  %0 = arith.bitcast %x : f32 to i64
  return
}

// -----
func.func @signed_constant() {
  // expected-error @+1 {{needs a signless integer type}}
  %0 = arith.constant 1 : si32
  return
}

// -----
func.func @string_constant() {
  // expected-error @+1 {{value must be an integer}}
  %0 = "arith.constant"() <{value = "1"}> : () -> i32
  return
}

// -----
func.func @mixed_comparison(%n: i32, %l: i64) {
  // expected-error @+1 {{needs operands of one type}}
  %0 = "arith.cmpi"(%n, %l) <{predicate = 0}> : (i32, i64) -> i1
  return
}

// -----
func.func @mask_of_another_shape(%v: vector<4xf32>, %w: vector<2xi1>) {
  // expected-error @+1 {{condition must be an i1, or have the shape}}
  %0 = arith.select %w, %v, %v : vector<2xi1>, vector<4xf32>
  return
}

// -----
func.func @one_part() {
  // expected-error @+1 {{needs two parts of type f32}}
  %0 = complex.constant [1.0 : f32] : complex<f32>
  return
}

// -----
func.func @half_a_complex(%z: complex<f32>) {
  // expected-error @+1 {{of the same width}}
  %0 = complex.bitcast %z : complex<f32> to i32
  return
}
