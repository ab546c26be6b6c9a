// RUN: cairn-opt %s --expand-math | FileCheck %s --implicit-check-not=math.exp --implicit-check-not=math.powf

// The clamps have the form of a machine's maximum and minimum, and the whole is sixteen operations.
// CHECK-LABEL: func.func @exp
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK: %[[LOW:.+]] = arith.constant -1.76{{0*}}e+02
// CHECK-NEXT: %[[IS_LOW:.+]] = arith.cmpf ogt, %[[LOW]], %[[X]]
// CHECK-NEXT: arith.select %[[IS_LOW]], %[[LOW]], %[[X]]
// CHECK-COUNT-10: math.fma
// CHECK-NOT: math.fma
// CHECK-NOT: scf.if
// CHECK: return
func.func @exp(%x: f32) -> f32 {
  %r = math.exp %x : f32
  return %r : f32
}

// CHECK-LABEL: func.func @narrow_vector
// CHECK-NEXT: %[[WIDE:.+]] = arith.extf %{{.+}} : vector<8xbf16> to vector<8xf32>
// CHECK-NEXT: math.sqrt %[[WIDE]]
// CHECK: %[[R:.+]] = arith.divf
// CHECK-NEXT: arith.truncf %[[R]] : vector<8xf32> to vector<8xbf16>
func.func @narrow_vector(%x: vector<8xbf16>) -> vector<8xbf16> {
  %r = math.rsqrt %x : vector<8xbf16>
  return %r : vector<8xbf16>
}

// CHECK-LABEL: func.func @huge_angles_branch
// CHECK: scf.if
// CHECK-NEXT: rt.library_call "cos"
func.func @huge_angles_branch(%x: f64) -> f64 {
  %r = math.cos %x : f64
  return %r : f64
}

// CHECK-LABEL: func.func @rare
// CHECK-NEXT: rt.library_call "fmodf"
func.func @rare(%x: f32, %y: f32) -> f32 {
  %r = arith.remf %x, %y : f32
  return %r : f32
}

// CHECK-LABEL: func.func @square
// CHECK-SAME: (%[[X:[^:]+]]:
// CHECK: %[[R:.+]] = arith.mulf %[[X]], %[[X]]
// CHECK-NEXT: return %[[R]]
func.func @square(%x: f32) -> f32 {
  %two = arith.constant 2.0 : f32
  %r = math.powf %x, %two : f32
  return %r : f32
}

// CHECK-LABEL: func.func @leaves_tensors
// CHECK-NEXT: math.tanh
func.func @leaves_tensors(%x: tensor<4xf32>) -> tensor<4xf32> {
  %r = math.tanh %x : tensor<4xf32>
  return %r : tensor<4xf32>
}
