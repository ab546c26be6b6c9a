// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func @position_within_a_variadic_group(%m: memref<2x2x2xf32>, %i: index, %j: i32) {
  // expected-error @+1 {{operand #3 must be variadic of index, but got 'i32'}}
  %v = "memref.load"(%m, %i, %i, %j) : (memref<2x2x2xf32>, index, index, i32) -> f32
  return
}

// -----
func.func @element_constraint(%x: ui8) {
  // expected-error @+1 {{operand #0 must be a scalar, vector or tensor of signless integer or index}}
  %v = arith.addi %x, %x : ui8
  return
}

// -----
func.func @operand_count(%x: f32) {
  // expected-error @+1 {{2 operands, but has 1}}
  %v = "arith.addf"(%x) : (f32) -> f32
  return
}

// -----
func.func @region_count(%c: i1) {
  // expected-error @+1 {{needs 2 regions, but has 0}}
  "scf.if"(%c) : (i1) -> ()
  return
}

// -----
func.func @same_type(%x: f32) {
  // expected-error @+1 {{requires the same type for all operands and results, but has f32 and f64}}
  %v = "arith.addf"(%x, %x) : (f32, f32) -> f64
  return
}

// -----
func.func @same_shape(%x: vector<4xi8>) {
  // expected-error @+1 {{requires the same shape}}
  %v = arith.extsi %x : vector<4xi8> to i32
  return
}

// -----
func.func @same_element_type(%x: tensor<4xi8>) {
  // expected-error @+1 {{requires the same element type}}
  %v = tensor.cast %x : tensor<4xi8> to tensor<?xi16>
  return
}

// -----
func.func @inferred_type(%t: tensor<f32>) {
  // expected-error @+1 {{result #0 has type i32, but should have type f32}}
  %v = "tensor.extract"(%t) : (tensor<f32>) -> i32
  return
}

// -----
func.func @missing_attribute(%x: i32) {
  // expected-error @+1 {{needs the attribute 'predicate'}}
  %v = "arith.cmpi"(%x, %x) : (i32, i32) -> i1
  return
}

// -----
func.func @case_out_of_range(%x: i32) {
  // expected-error @+1 {{attribute 'predicate' must be a valid cmpi_predicate}}
  %v = "arith.cmpi"(%x, %x) <{predicate = 10}> : (i32, i32) -> i1
  return
}

// -----
func.func @attribute_class(%c: i1) {
  // expected-error @+1 {{attribute 'msg' must be a string}}
  "cf.assert"(%c) <{msg = 3}> : (i1) -> ()
  return
}
