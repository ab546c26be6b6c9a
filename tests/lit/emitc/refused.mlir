// RUN: cairn-opt %s --split-input-file --convert-host-to-emitc --verify-diagnostics

// expected-error @below {{has a value of type tensor<4xf32>, which is not supported in C}}
func.func @tensors(%t: tensor<4xf32>) {
  return
}

// -----

func.func @strided(%buffer: memref<4xf32, strided<[2]>>, %i: index) -> f32 {
  // expected-error @below {{is not supported in C unless its memref is row-major}}
  %x = memref.load %buffer[%i] : memref<4xf32, strided<[2]>>
  return %x : f32
}

// -----

func.func @no_identifier(%x: f32) -> f32 {
  // expected-error @below {{is not supported in C}}
  %y = rt.library_call "sinf(0); abort"(%x) : f32
  return %y : f32
}

// -----

func.func @wrong_place(%x: f64) {
  %place = "emitc.variable"() <{value = #emitc.opaque<"">}> : () -> !emitc.lvalue<f32>
  // expected-error @below {{cannot put f64 in a place for f32}}
  emitc.assign %x : f64 to %place : !emitc.lvalue<f32>
  return
}

// -----

func.func @no_place(%x: f32) {
  // expected-error @below {{needs an !emitc.lvalue, not f32}}
  %y = "emitc.load"(%x) : (f32) -> f32
  return
}

// -----

emitc.global @table : !emitc.array<2xf32>
func.func @wrong_global() {
  // expected-error @below {{names no emitc.global of type !emitc.array<3xf32>}}
  %table = emitc.get_global @table : !emitc.array<3xf32>
  return
}
