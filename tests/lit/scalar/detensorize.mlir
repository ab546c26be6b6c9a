// RUN: cairn-opt %s --convert-stablehlo-to-scf --convert-stablehlo-to-linalg --linalg-detensorize | FileCheck %s

// The condition and the body each get scalars, and the large tensor stays.
// CHECK-LABEL: func.func @while_state
// CHECK: scf.while {{.*}} : (f32, tensor<64xf32>) -> (f32, tensor<64xf32>)
// CHECK-NEXT: arith.cmpf olt
// CHECK-NEXT: scf.condition
// CHECK: ^bb0(%[[X:[^:]+]]: f32
// CHECK-NEXT: %[[NEXT:.+]] = arith.addf %[[X]], %[[X]] : f32
// CHECK: linalg.generic {{.*}} ins(%{{[^ ]+}} : tensor<64xf32>)
// CHECK: arith.mulf %{{.+}}, %[[NEXT]]
func.func @while_state(%start: tensor<f32>, %limit: tensor<f32>, %t: tensor<64xf32>) -> tensor<64xf32> {
  %r:2 = stablehlo.while(%x = %start, %u = %t) : tensor<f32>, tensor<64xf32> cond {
    %more = stablehlo.compare LT, %x, %limit : (tensor<f32>, tensor<f32>) -> tensor<i1>
    stablehlo.return %more : tensor<i1>
  } do {
    %next = stablehlo.add %x, %x : tensor<f32>
    %wide = stablehlo.broadcast_in_dim %next, dims = [] : (tensor<f32>) -> tensor<64xf32>
    %v = stablehlo.multiply %u, %wide : tensor<64xf32>
    stablehlo.return %next, %v : tensor<f32>, tensor<64xf32>
  }
  return %r#1 : tensor<64xf32>
}

// The matrix is read once, ahead of the loop, and the vector never leaves registers.
// CHECK-LABEL: func.func @small_product
// CHECK-COUNT-6: tensor.extract
// CHECK: scf.for {{.*}} -> (f32, f32)
// CHECK-NOT: tensor
// CHECK: scf.yield
// CHECK: tensor.from_elements
func.func @small_product(%m: tensor<2x2xf32>, %start: tensor<2xf32>, %count: index) -> tensor<2xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %count step %one iter_args(%x = %start) -> (tensor<2xf32>) {
    %y = stablehlo.dot_general %m, %x, contracting_dims = [1] x [0] : (tensor<2x2xf32>, tensor<2xf32>) -> tensor<2xf32>
    scf.yield %y : tensor<2xf32>
  }
  return %r : tensor<2xf32>
}

// The loop may never run, so the division and the read at an unknown place must stay in it.
// CHECK-LABEL: func.func @hoists_nothing_that_can_fault
// CHECK: arith.muli
// CHECK-NEXT: scf.for
// CHECK-NEXT: arith.divui
// CHECK-NEXT: tensor.extract
func.func @hoists_nothing_that_can_fault(%t: tensor<64xindex>, %n: index, %count: index) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %count step %one iter_args(%sum = %zero) -> (index) {
    %square = arith.muli %n, %n : index
    %share = arith.divui %square, %count : index
    %element = tensor.extract %t[%n] : tensor<64xindex>
    %both = arith.addi %share, %element : index
    %next = arith.addi %sum, %both : index
    scf.yield %next : index
  }
  return %r : index
}

// The exponential moves out. The broadcast stays, to fuse with its reader.
// CHECK-LABEL: func.func @hoists_costly_tensors
// CHECK: math.exp
// CHECK: scf.for
// CHECK: linalg.generic {{.*}} ins(%{{.+}} : tensor<64xf32>) outs(%{{.+}} : tensor<64x64xf32>)
func.func @hoists_costly_tensors(%row: tensor<64xf32>, %start: tensor<64x64xf32>, %count: index) -> tensor<64x64xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %count step %one iter_args(%x = %start) -> (tensor<64x64xf32>) {
    %e = stablehlo.exponential %row : tensor<64xf32>
    %wide = stablehlo.broadcast_in_dim %e, dims = [1] : (tensor<64xf32>) -> tensor<64x64xf32>
    %y = stablehlo.multiply %x, %wide : tensor<64x64xf32>
    scf.yield %y : tensor<64x64xf32>
  }
  return %r : tensor<64x64xf32>
}

// CHECK-LABEL: func.func @unrolls_short_loops
// CHECK-NOT: scf.for
// CHECK-COUNT-3: arith.mulf
func.func @unrolls_short_loops(%start: tensor<64xf32>) -> tensor<64xf32> {
  %zero = arith.constant 0 : index
  %two = arith.constant 2 : index
  %five = arith.constant 5 : index
  %r = scf.for %i = %zero to %five step %two iter_args(%x = %start) -> (tensor<64xf32>) {
    %y = stablehlo.multiply %x, %x : tensor<64xf32>
    scf.yield %y : tensor<64xf32>
  }
  return %r : tensor<64xf32>
}

// CHECK-LABEL: func.func @reads_through_reshapes
// CHECK-NEXT: %[[R:.+]] = arith.constant 4 : i32
// CHECK-NEXT: return %[[R]]
func.func @reads_through_reshapes() -> i32 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %flat = arith.constant dense<[1, 2, 3, 4, 5, 6]> : tensor<6xi32>
  %rows = tensor.expand_shape %flat [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  %r = tensor.extract %rows[%one, %zero] : tensor<2x3xi32>
  return %r : i32
}

// Arithmetic that would fill a vector stays a structured op, though its tensors are small enough for scalars.
// CHECK-LABEL: func.func @keeps_wide_arithmetic
// CHECK: scf.for {{.*}} -> (tensor<25xf32>)
// CHECK: linalg.generic
func.func @keeps_wide_arithmetic(%start: tensor<25xf32>, %count: index) -> tensor<25xf32> {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %r = scf.for %i = %zero to %count step %one iter_args(%x = %start) -> (tensor<25xf32>) {
    %y = stablehlo.multiply %x, %x : tensor<25xf32>
    scf.yield %y : tensor<25xf32>
  }
  return %r : tensor<25xf32>
}

// The loop is sure to run, but the read must not pass the assertion that guards it.
// CHECK-LABEL: func.func @hoists_nothing_past_its_guard
// CHECK: cf.assert
// CHECK-NEXT: tensor.extract
func.func @hoists_nothing_past_its_guard(%t: tensor<64xindex>, %n: index, %is_inside: i1) -> index {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %hundred = arith.constant 100 : index
  %r = scf.for %i = %zero to %hundred step %one iter_args(%sum = %zero) -> (index) {
    cf.assert %is_inside, "the index is out of range"
    %element = tensor.extract %t[%n] : tensor<64xindex>
    %next = arith.addi %sum, %element : index
    scf.yield %next : index
  }
  return %r : index
}
