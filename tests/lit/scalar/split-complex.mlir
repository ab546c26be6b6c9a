// RUN: cairn-opt %s --split-input-file --verify-diagnostics --split-complex | FileCheck %s

// The function passes interleaved tensors and remembers what the user wrote. The loop carries two real ones.
// CHECK-LABEL: func.func @loop
// CHECK-SAME: tensor<4x2xf32>
// CHECK-SAME: rt.signature = (tensor<4xcomplex<f32>>, index) -> tensor<4xcomplex<f32>>
// CHECK-NOT: complex
// CHECK: scf.for {{.*}} -> (tensor<4xf32>, tensor<4xf32>)
// CHECK-DAG: %[[REAL:.+]] = arith.constant 1.5{{0*}}e+00 : f32
// CHECK-DAG: %[[IMAGINARY:.+]] = arith.constant -2.0{{0*}}e+00 : f32
// CHECK: tensor.insert %[[REAL]]
// CHECK-NEXT: tensor.insert %[[IMAGINARY]]
// CHECK-NOT: complex
// CHECK: return %{{.+}} : tensor<4x2xf32>
func.func @loop(%start: tensor<4xcomplex<f32>>, %count: index) -> tensor<4xcomplex<f32>> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %count step %one iter_args(%t = %start) -> (tensor<4xcomplex<f32>>) {
    %z = complex.constant [1.5 : f32, -2.0 : f32] : complex<f32>
    %u = tensor.insert %z into %t[%i] : tensor<4xcomplex<f32>>
    scf.yield %u : tensor<4xcomplex<f32>>
  }
  return %r : tensor<4xcomplex<f32>>
}

// -----

// What is only passed on is never taken apart.
// CHECK-LABEL: func.func private @passes_on
// CHECK-SAME: (%[[T:[^:]+]]: tensor<3x2xf64>
// CHECK-NEXT: %[[R:.+]] = call @callee(%[[T]])
// CHECK-NEXT: return %[[R]]
func.func private @passes_on(%t: tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>> {
  %r = call @callee(%t) : (tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>>
  return %r : tensor<3xcomplex<f64>>
}
func.func private @callee(tensor<3xcomplex<f64>>) -> tensor<3xcomplex<f64>>

// -----

// expected-error @+1 {{can pass complex numbers only as scalars or static tensors}}
func.func @buffer(%buffer: memref<4xcomplex<f32>>) {
  return
}
