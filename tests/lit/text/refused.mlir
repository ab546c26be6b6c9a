// RUN: cairn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{out of range for type i8}}
module attributes {t.a = 256 : i8} {}

// -----
// expected-error @+1 {{out of range for type si8}}
module attributes {t.a = 128 : si8} {}

// -----
// expected-error @+1 {{out of range for type ui8}}
module attributes {t.a = -1 : ui8} {}

// -----
// expected-error @+1 {{out of range for type i67}}
module attributes {t.a = 147573952589676412928 : i67} {}

// -----
// expected-error @+1 {{out of range for type i64}}
module attributes {t.a = 99999999999999999999} {}

// -----
// expected-error @+1 {{needs a decimal point}}
module attributes {t.a = 1 : f32} {}

// -----
// expected-error @+1 {{not valid for specified type}}
module attributes {t.a = 1.0 : i32} {}

// -----
// expected-error @+1 {{out of range for type f16}}
module attributes {t.a = 0x1FFFF : f16} {}

// -----
// expected-error @+1 {{inferred shape of elements literal}}
module attributes {t.a = dense<[1, 2]> : tensor<3xi8>} {}

// -----
// expected-error @+1 {{inferred shape of elements literal}}
module attributes {t.a = dense<[[1], 2]> : tensor<2x1xi8>} {}

// -----
// expected-error @+1 {{inferred shape of elements literal}}
module attributes {t.a = dense<[1]> : tensor<1099511627776xi8>} {}

// -----
// expected-error @+1 {{needs a static shape}}
module attributes {t.a = dense<1> : tensor<?xi8>} {}

// -----
// expected-error @+1 {{3 bytes of data do not make a tensor<2xi16>}}
module attributes {t.a = dense<"0x010203"> : tensor<2xi16>} {}

// -----
// expected-error @+1 {{not a hexadecimal digit}}
module attributes {t.a = dense<"0x00010203040506g708090A0B"> : tensor<12xi8>} {}

// -----
// expected-error @+1 {{no data for the resource 'lost'}}
module attributes {t.a = dense_resource<lost> : tensor<2xi8>} {}

// -----
// expected-error @+1 {{an array cannot hold i4}}
module attributes {t.a = array<i4: 1>} {}

// -----
// expected-error @+1 {{'a' is given twice}}
module attributes {t.a = {a, a}} {}

// -----
// expected-error @+1 {{unknown escape}}
module attributes {t.a = "\q"} {}

// -----
// expected-error @+1 {{the alias '#missing' is not defined}}
module attributes {t.a = #missing} {}

// -----
// expected-error @+1 {{has no attribute 'missing'}}
module attributes {t.a = #arith.missing<1>} {}

// -----
// expected-error @+1 {{one of DEFAULT, HIGH, HIGHEST}}
module attributes {t.a = #stablehlo<precision LOW>} {}

// -----
// expected-error @+1 {{needs the field 'type'}}
module attributes {t.a = #stablehlo.channel_handle<handle = 1>} {}

// -----
// expected-error @+1 {{must be an i64}}
module attributes {t.a = #stablehlo.channel_handle<handle = "a", type = 1>} {}

// -----
// expected-error @+1 {{not affine}}
module attributes {t.a = affine_map<(i, j) -> (i * j)>} {}

// -----
// expected-error @+1 {{'k' is not a dimension or symbol}}
module attributes {t.a = affine_map<(i) -> (k)>} {}

// -----
// expected-error @+1 {{expected a type, but found 'q8'}}
module attributes {t.a = tuple<i32, tensor<2xq8>>} {}

// -----
// expected-error @+1 {{not a valid element type}}
module attributes {t.a = tensor<2xtuple<>>} {}

// -----
// expected-error @+1 {{static and positive}}
module attributes {t.a = vector<0xf32>} {}

// -----
// expected-error @+1 {{scalable vectors are not supported}}
module attributes {t.a = vector<[4]xf32>} {}

// -----
// expected-error @+1 {{must have the memref's rank}}
module attributes {t.a = memref<2xf32, strided<[1, 1]>>} {}

// -----
// expected-error @+1 {{there is no dialect 'other'}}
module attributes {t.a = !other.type} {}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{%missing is not defined}}
  %a = arith.addi %x, %missing : i32
  return
}

// -----
// expected-note @+1 {{prior use here}}
func.func @f(%x: i32) {
  // expected-error @+1 {{%x has type i32, but is used here as i64}}
  %a = arith.addi %x, %x : i64
  return
}

// -----
// expected-note @+1 {{previously defined here}}
func.func @f(%x: i32) {
  // expected-error @+1 {{redefinition of SSA value '%x'}}
  %x = arith.constant 1 : i32
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{%x has no result #1}}
  %a = arith.addi %x#1, %x : i32
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{has 1 results, but 2 are named}}
  %a:2 = arith.addi %x, %x : i32
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{^missing is not defined}}
  cf.br ^missing
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{unknown op 'arith.triple'}}
  %a = arith.triple %x : i32
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{Cairn has no dialect 'other'}}
  "other.op"() : () -> ()
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{has 2 operands, but 1 types}}
  %a = "arith.addi"(%x, %x) : (i32) -> i32
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{needs 'operandSegmentSizes'}}
  %a = "memref.alloc"() : () -> memref<f32>
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{'value' twice}}
  %a = "arith.constant"() <{value = 1}> {value = 2} : () -> i64
  return
}

// -----
func.func @f(%x: i32) {
  // expected-error @+1 {{'#nowhere' is not defined}}
  %a = arith.addi %x, %x : i32 loc(#nowhere)
  return
}

// -----
func.func @f(%x: f32, %m: memref<2xf32>) {
  // expected-error @+1 {{only yields its first argument}}
  "linalg.fill"(%x, %m) <{operandSegmentSizes = array<i32: 1, 1>}> ({
  ^bb0(%in: f32, %out: f32):
    linalg.yield %out : f32
  }) : (f32, memref<2xf32>) -> ()
  return
}

// -----
// expected-error @+1 {{attribute 'type' must be a type}}
memref.global @table : "private"
