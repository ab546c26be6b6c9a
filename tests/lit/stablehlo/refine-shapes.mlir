// RUN: cairn-opt %s --stablehlo-refine-shapes --split-input-file --verify-diagnostics | FileCheck %s

// The size is relied on, and so checked. The start is known too, but stays free.
// CHECK-LABEL: @size_and_start
// CHECK-SAME: %arg2: tensor<9xf32>) -> tensor<4xf32>
// CHECK: cf.assert {{.*}} "argument 0 gives a size, and the program was compiled for 4"
// CHECK-NOT: cf.assert
// CHECK: stablehlo.dynamic_slice %arg2, {{.*}} sizes = [4]
func.func @size_and_start(%n: tensor<i32>, %i: tensor<i32>, %x: tensor<?xf32>) -> tensor<?xf32>
    attributes {stablehlo.known_arguments = [4, 2, array<i64: 9>]} {
  %size = stablehlo.reshape %n : (tensor<i32>) -> tensor<1xi32>
  %start = stablehlo.reshape %i : (tensor<i32>) -> tensor<1xi32>
  %limit = stablehlo.add %start, %size : tensor<1xi32>
  %one = stablehlo.constant dense<1> : tensor<1xi32>
  %r = stablehlo.real_dynamic_slice %x, %start, %limit, %one
      : (tensor<?xf32>, tensor<1xi32>, tensor<1xi32>, tensor<1xi32>) -> tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----
// CHECK-LABEL: @other_dialects_keep_their_types
// CHECK-NEXT: %[[A:.+]] = stablehlo.negate %arg0 : tensor<3xf32>
// CHECK-NEXT: %[[B:.+]] = tensor.cast %[[A]] : tensor<3xf32> to tensor<?xf32>
// CHECK-NEXT: call @outside(%[[B]])
func.func @other_dialects_keep_their_types(%x: tensor<?xf32>) attributes {stablehlo.known_arguments = [array<i64: 3>]} {
  %a = stablehlo.negate %x : tensor<?xf32>
  call @outside(%a) : (tensor<?xf32>) -> ()
  return
}
func.func private @outside(tensor<?xf32>)

// -----
// CHECK-LABEL: @assertion_on_data
// CHECK: cf.assert {{.*}} "too few"
func.func @assertion_on_data(%p: tensor<i1>) {
  stablehlo.custom_call @shape_assertion(%p) {error_message = "too few"} : (tensor<i1>) -> ()
  return
}

// -----
func.func @sizes_disagree(%x: tensor<?xf32>, %y: tensor<?xf32>) -> tensor<?xf32>
    attributes {stablehlo.known_arguments = [array<i64: 3>, array<i64: 4>]} {
  // expected-error @+1 {{operands differ in shape: tensor<3xf32> and tensor<4xf32>}}
  %r = stablehlo.add %x, %y : tensor<?xf32>
  return %r : tensor<?xf32>
}

// -----
func.func @state_grows(%x: tensor<?xf32>, %p: tensor<i1>) -> tensor<?xf32>
    attributes {stablehlo.known_arguments = [array<i64: 3>]} {
  // expected-error @+1 {{the body's results: expected tensor<3xf32>, found tensor<6xf32>}}
  %r = stablehlo.while(%y = %x) : tensor<?xf32> cond {
    stablehlo.return %p : tensor<i1>
  } do {
    %z = stablehlo.concatenate %y, %y, dim = 0 : (tensor<?xf32>, tensor<?xf32>) -> tensor<?xf32>
    stablehlo.return %z : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

// -----
// CHECK-LABEL: @bounded_dimensions
// CHECK-SAME: -> tensor<6x1xf32>
func.func @bounded_dimensions(%x: tensor<4xf32>) -> tensor<?x1xf32, #stablehlo.bounds<8, ?>> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  %a = stablehlo.set_dimension_size %x, %three, dim = 0
      : (tensor<4xf32>, tensor<i32>) -> tensor<?xf32, #stablehlo.bounds<4>>
  %b = stablehlo.broadcast_in_dim %a, dims = [1]
      : (tensor<?xf32, #stablehlo.bounds<4>>) -> tensor<2x?xf32, #stablehlo.bounds<?, 4>>
  %c = stablehlo.reshape %b : (tensor<2x?xf32, #stablehlo.bounds<?, 4>>) -> tensor<?x1xf32, #stablehlo.bounds<8, ?>>
  return %c : tensor<?x1xf32, #stablehlo.bounds<8, ?>>
}

// -----
func.func @size_contradicts_the_type(%x: tensor<4xf32>) -> tensor<2xf32> {
  %three = stablehlo.constant dense<3> : tensor<i32>
  // expected-error @+1 {{expected tensor<3xf32>, found tensor<2xf32>}}
  %a = stablehlo.set_dimension_size %x, %three, dim = 0 : (tensor<4xf32>, tensor<i32>) -> tensor<2xf32>
  return %a : tensor<2xf32>
}
