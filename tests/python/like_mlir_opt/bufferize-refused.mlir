// FLAGS: --one-shot-bufferize=bufferize-function-boundaries

func.func @two_writes(%a: tensor<8xi32>, %p: i32, %log: memref<?xi32>, %n: index) -> tensor<8xi32> {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%k = %p, %x = %a) -> (i32, tensor<8xi32>) {
    %kept = tensor.insert %p into %x[%i] : tensor<8xi32>
    %side = linalg.fill ins(%p : i32) outs(%x : tensor<8xi32>) -> tensor<8xi32>
    %seen = tensor.extract %side[%i] : tensor<8xi32>
    scf.yield %seen, %kept : i32, tensor<8xi32>
  }
  return %r#1 : tensor<8xi32>
}

// -----

func.func @swaps_while(%a: tensor<4xi1>, %b: tensor<4xi1>, %c: i1) -> tensor<4xi1> {
  %r:2 = scf.while (%x = %a, %y = %b) : (tensor<4xi1>, tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>) {
    scf.condition(%c) %x, %y : tensor<4xi1>, tensor<4xi1>
  } do {
  ^bb0(%p: tensor<4xi1>, %q: tensor<4xi1>):
    scf.yield %q, %p : tensor<4xi1>, tensor<4xi1>
  }
  return %r#0 : tensor<4xi1>
}

// -----

func.func @may_alias(%m: memref<4xf32>) -> tensor<4xf32> {
  %t = bufferization.to_tensor %m : memref<4xf32> to tensor<4xf32>
  return %t : tensor<4xf32>
}

// -----

func.func @destination_is_read_later(%a: tensor<4xf32>, %d: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %r = bufferization.materialize_in_destination %a in %d : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r, %d : tensor<4xf32>, tensor<4xf32>
}

// -----

func.func @unknown_op(%a: tensor<4xf32>) -> tensor<4xf32> {
  %r = arith.addf %a, %a : tensor<4xf32>
  return %r : tensor<4xf32>
}
