// FLAGS: --one-shot-bufferize=allow-return-allocs-from-loops
// FLAGS: --one-shot-bufferize="allow-return-allocs-from-loops bufferize-function-boundaries"
// FLAGS: --one-shot-bufferize="allow-return-allocs-from-loops bufferize-function-boundaries analysis-heuristic=bottom-up-from-terminators"
// FLAGS: --one-shot-bufferize="allow-return-allocs-from-loops analysis-heuristic=fuzzer analysis-fuzzer-seed=3"
// FLAGS: --one-shot-bufferize="allow-return-allocs-from-loops bufferize-function-boundaries analysis-heuristic=fuzzer analysis-fuzzer-seed=23"
// FLAGS: --one-shot-bufferize="allow-return-allocs-from-loops bufferize-function-boundaries analysis-heuristic=fuzzer analysis-fuzzer-seed=91"

func.func @swaps(%a: tensor<6xf32>, %b: tensor<6xf32>, %n: index) -> tensor<6xf32> {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%x = %a, %y = %b) -> (tensor<6xf32>, tensor<6xf32>) {
    scf.yield %y, %x : tensor<6xf32>, tensor<6xf32>
  }
  return %r#0 : tensor<6xf32>
}

func.func @yields_outer(%a: tensor<?xf32>, %b: tensor<?xf32>, %n: index) -> tensor<?xf32> {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> tensor<?xf32> {
    scf.yield %b : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

func.func @shrinks(%n: index, %v: f32) -> tensor<?xf32> {
  %a = tensor.splat %v[%n] : tensor<?xf32>
  %r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> tensor<?xf32> {
    %s = tensor.extract_slice %x[1] [%i] [1] : tensor<?xf32> to tensor<?xf32>
    scf.yield %s : tensor<?xf32>
  }
  return %r : tensor<?xf32>
}

func.func @two_writes(%a: tensor<8xi32>, %p: i32, %log: memref<?xi32>, %n: index) -> tensor<8xi32> {
  %r = scf.for %i = %n to %n step %n iter_args(%x = %a) -> tensor<8xi32> {
    %kept = tensor.insert %p into %x[%i] : tensor<8xi32>
    %side = tensor.insert %p into %x[%n] : tensor<8xi32>
    %third = linalg.fill ins(%p : i32) outs(%x : tensor<8xi32>) -> tensor<8xi32>
    %seen = tensor.extract %side[%i] : tensor<8xi32>
    %also = tensor.extract %third[%i] : tensor<8xi32>
    memref.store %seen, %log[%i] : memref<?xi32>
    memref.store %also, %log[%n] : memref<?xi32>
    scf.yield %kept : tensor<8xi32>
  }
  return %r : tensor<8xi32>
}

func.func @swaps_while(%a: tensor<4xi1>, %b: tensor<4xi1>, %i: index) -> tensor<4xi1> {
  %r:2 = scf.while (%x = %a, %y = %b) : (tensor<4xi1>, tensor<4xi1>) -> (tensor<4xi1>, tensor<4xi1>) {
    %more = tensor.extract %x[%i] : tensor<4xi1>
    scf.condition(%more) %y, %x : tensor<4xi1>, tensor<4xi1>
  } do {
  ^bb0(%p: tensor<4xi1>, %q: tensor<4xi1>):
    %false = arith.constant false
    %next = tensor.insert %false into %p[%i] : tensor<4xi1>
    scf.yield %next, %q : tensor<4xi1>, tensor<4xi1>
  }
  return %r#0 : tensor<4xi1>
}
