// RUN: cairn-opt %s --split-input-file --verify-diagnostics

func.func private @f(!spirv.array<0 x f32>) // expected-error {{array length}}

// -----
func.func private @f(!spirv.array<2 x 2 x f32>) // expected-error {{one array length}}

// -----
func.func private @f(!spirv.array<4 x>) // expected-error {{expected}}

// -----
func.func private @f(!spirv.rtarray<>) // expected-error {{expected}}

// -----
func.func private @f(!spirv.array<4 x index>) // expected-error {{cannot use index}}

// -----
func.func private @f(!spirv.rtarray<tensor<2xf32>>) // expected-error {{cannot use tensor<2xf32>}}

// -----
func.func private @f(!spirv.array<4 x i7>) // expected-error {{cannot use i7}}

// -----
func.func private @f(!spirv.array<4 x f32, stride=0>) // expected-error {{array stride}}

// -----
func.func private @f(!spirv.ptr<f32, Cellar>) // expected-error {{unknown storage class: Cellar}}

// -----
func.func private @f(!spirv.struct<(i32 [0], f32)>) // expected-error {{all members or for none}}

// -----
spirv.module Logical GLSL440 {} // expected-error {{unknown memory model: GLSL440}}

// -----
func.func @f() {
  %0 = "spirv.Constant"() <{value = 1 : i32}> : () -> i64 // expected-error {{does not match}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Constant [1 : i32, 2.0 : f32] : !spirv.array<2 x i32> // expected-error {{does not match}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Constant dense<1> : tensor<3xi32> : !spirv.array<2 x i32> // expected-error {{does not match}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Constant 1 : index // expected-error {{SPIR-V does not have}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Variable : f32 // expected-error {{expected a !spirv.ptr}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Variable : !spirv.ptr<f32, Private> // expected-error {{needs the storage class Function}}
  return
}

// -----
func.func @f() {
  %0 = spirv.Variable {binding = 1 : i32} : !spirv.ptr<f32, Function> // expected-error {{cannot have 'binding'}}
  return
}

// -----
func.func @f(%x: f32) {
  %0 = spirv.Variable init(%x) : !spirv.ptr<f32, Function> // expected-error {{initializer must be a constant}}
  return
}

// -----
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @g : !spirv.ptr<f32, Function> // expected-error {{storage class cannot be 'Function'}}
}

// -----
func.func @f(%x: i32) {
  %0 = spirv.FMul %x, %x : i32 // expected-error {{float}}
  return
}

// -----
func.func @f(%x: vector<2xbf16>) {
  %0 = spirv.FMul %x, %x : vector<2xbf16> // expected-error {{16/32/64-bit float}}
  return
}

// -----
func.func @f(%x: f8E5M2) {
  %0 = spirv.FMul %x, %x : f8E5M2 // expected-error {{SPIR-V does not have}}
  return
}

// -----
func.func @f(%x: vector<5xf32>) {
  %0 = spirv.FMul %x, %x : vector<5xf32> // expected-error {{SPIR-V does not have}}
  return
}

// -----
func.func @f(%x: vector<2xf32>) {
  %0 = spirv.CompositeExtract %x[2 : i32] : vector<2xf32> // expected-error {{has no part 2}}
  return
}

// -----
func.func @f(%p: !spirv.ptr<f32, Function>) {
  %0 = spirv.Load "Function" %p ["Aligned"] : f32 // expected-error {{needs an alignment}}
  return
}

// -----
spirv.module Logical GLSL450 {
  spirv.GlobalVariable @g initializer(@g) : !spirv.ptr<f32, Private> // expected-error {{no spirv.SpecConstant}}
}
