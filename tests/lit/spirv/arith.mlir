// RUN: cairn-opt %s --convert-arith-to-spirv --split-input-file --verify-diagnostics | FileCheck %s

// CHECK-LABEL: @scales
// CHECK-NEXT: %[[TWO:.+]] = spirv.Constant 2.000000e+00 : f64
// CHECK-NEXT: %[[LANES:.+]] = spirv.Constant dense<[1.000000e+00, 3.000000e+00]> : vector<2xf32>
// CHECK-NEXT: spirv.FMul %arg0, %[[TWO]] : f64
// CHECK-NEXT: spirv.FMul %arg1, %[[LANES]] : vector<2xf32>
func.func @scales(%x: f64, %v: vector<2xf32>) -> (f64, vector<2xf32>) {
  %two = arith.constant 2.0 : f64
  %lanes = arith.constant dense<[1.0, 3.0]> : vector<2xf32>
  %y = arith.mulf %x, %two : f64
  %w = arith.mulf %v, %lanes : vector<2xf32>
  return %y, %w : f64, vector<2xf32>
}

// CHECK-LABEL: @one_lane
// CHECK: %[[HALF:.+]] = spirv.Constant 5.000000e-01 : f32
// CHECK: spirv.FMul %{{.+}}, %[[HALF]] : f32
func.func @one_lane(%v: vector<1xf32>) -> vector<1xf32> {
  %half = arith.constant dense<0.5> : vector<1xf32>
  %w = arith.mulf %v, %half : vector<1xf32>
  return %w : vector<1xf32>
}

// -----
func.func @five_lanes(%v: vector<5xf32>) -> vector<5xf32> {
  %w = arith.mulf %v, %v : vector<5xf32> // expected-error {{arith.mulf}}
  return %w : vector<5xf32>
}
