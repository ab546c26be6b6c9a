// FLAGS: --allow-unregistered-dialect
func.func private @twice()
func.func private @twice()
// -----
func.func private @outer()
module {
  func.func @inner() {
    call @outer() : () -> ()
    return
  }
}
// -----
func.func @shape() {
  %c = arith.constant dense<[1, 2, 3]> : tensor<2xi32>
  return
}
// -----
func.func @too_large() {
  %c = arith.constant dense<[1, 8]> : tensor<2xi3>
  return
}
// -----
func.func @integer_for_float() {
  %c = arith.constant 1 : f16
  return
}
// -----
func.func @float_for_integer() {
  %c = arith.constant 1.0 : i32
  return
}
// -----
func.func @dominance(%p: i1) -> i32 {
  cf.cond_br %p, ^define, ^use
^define:
  %c = arith.constant 1 : i32
  cf.br ^use
^use:
  return %c : i32
}
// -----
%outside = arith.constant 1 : i32
"builtin.module"() ({
  "app.use"(%outside) : (i32) -> ()
}) : () -> ()
// -----
func.func @variadic(%m: memref<2x2x2xf32>, %i: index, %x: f32) {
  %r = "memref.load"(%m, %i, %i, %x) : (memref<2x2x2xf32>, index, index, f32) -> f32
  return
}
// -----
func.func @tied(%x: i32, %y: i64) {
  %r = "arith.addi"(%x, %y) : (i32, i64) -> i32
  return
}
// -----
func.func @stored(%x: i32, %m: memref<f32>) {
  "memref.store"(%x, %m) : (i32, memref<f32>) -> ()
  return
}
// -----
func.func @broadcast(%v: vector<3xf32>) {
  %r = vector.broadcast %v : vector<3xf32> to vector<2x4xf32>
  return
}
// -----
func.func @broadcast(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) {
  %r = tosa.add %a, %b : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}
// -----
func.func private @inner_type(!llvm.struct<(i32,
  array<2 x tensor<4xq8>>)>)
// -----
func.func @public_declaration(i32)
// -----
"func.func"() <{sym_name = "entry", function_type = (i32) -> ()}> ({
^bb0(%x: i64):
  func.return
}) : () -> ()
// -----
func.func private @prefix(i32 {plain})
// -----
func.func @integer_cast(%x: i32) {
  %r = arith.index_cast %x : i32 to i64
  return
}
// -----
func.func @apply(%x: index) {
  %r = "affine.apply"(%x) <{map = affine_map<(d0) -> (d0)>}> : (index) -> i32
  return
}
// -----
func.func @not_a_dimension(%m: memref<4xindex>) {
  affine.for %i = 0 to 4 {
    %j = affine.load %m[%i] : memref<4xindex>
    %k = affine.load %m[%j] : memref<4xindex>
  }
  return
}
// -----
llvm.func @narrowing(%x: i32) {
  %r = llvm.sext %x : i32 to i8
  llvm.return
}
// -----
llvm.func @widening(%x: i32) {
  %r = llvm.zext %x : i32 to i32
  llvm.return
}
// -----
func.func @returned(%x: i32) -> i64 {
  return %x : i32
}
// -----
func.func @count(%x: i32) {
  return %x : i32
}
// -----
func.func @undefined() -> i32 {
  return %x : i32
}
// -----
func.func @retyped(%x: i32) -> i64 {
  return %x : i64
}
// -----
func.func private @callee(i32)
func.func @caller(%x: i64) {
  call @callee(%x) : (i64) -> ()
  return
}
// -----
func.func @redefined(%x: i32) {
  %x = arith.constant 1 : i32
  return
}
// -----
func.func @unended() {
  %x = arith.constant 1 : i32
}
