// FLAGS: --one-shot-bufferize
// FLAGS: --one-shot-bufferize=bufferize-function-boundaries
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map analysis-heuristic=top-down"
// FLAGS: --one-shot-bufferize="unknown-type-conversion=identity-layout-map copy-before-write buffer-alignment=0"
// FLAGS: --eliminate-empty-tensors

func.func @read_only(%t: tensor<?x4xf32> {bufferization.writable = false}, %x: f32, %i: index) -> (tensor<?x4xf32>, tensor<?x4xf32>) {
  %a = tensor.insert %x into %t[%i, %i] : tensor<?x4xf32>
  %b = linalg.fill ins(%x : f32) outs(%t : tensor<?x4xf32>) -> tensor<?x4xf32>
  return %a, %b : tensor<?x4xf32>, tensor<?x4xf32>
}

func.func @constant(%x: i32, %i: index) -> (tensor<3xi32>, tensor<3xi32>, tensor<2x2xi32>, tensor<i32>) {
  %c = arith.constant dense<[1, 2, 3]> : tensor<3xi32>
  %d = arith.constant dense<4> : tensor<3xi32>
  %a = tensor.insert %x into %c[%i] : tensor<3xi32>
  %y = tensor.extract %c[%i] : tensor<3xi32>
  %e = tensor.from_elements %x, %y, %y, %x : tensor<2x2xi32>
  %f = tensor.from_elements %y : tensor<i32>
  return %a, %d, %e, %f : tensor<3xi32>, tensor<3xi32>, tensor<2x2xi32>, tensor<i32>
}

func.func @elementwise(%a: tensor<?xf32>, %m: tensor<?x?xf32>) -> (tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) {
  %b = linalg.add ins(%a, %a : tensor<?xf32>, tensor<?xf32>) outs(%a : tensor<?xf32>) -> tensor<?xf32>
  %t = linalg.transpose ins(%m : tensor<?x?xf32>) outs(%m : tensor<?x?xf32>) permutation = [1, 0]
  %p = linalg.matmul ins(%t, %t : tensor<?x?xf32>, tensor<?x?xf32>) outs(%t : tensor<?x?xf32>) -> tensor<?x?xf32>
  %q = linalg.copy ins(%m : tensor<?x?xf32>) outs(%p : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %b, %p, %q : tensor<?xf32>, tensor<?x?xf32>, tensor<?x?xf32>
}

func.func @slices(%t: tensor<?x8xf32>, %x: f32, %i: index, %n: index) -> (tensor<?x8xf32>, tensor<?xf32>) {
  %s = tensor.extract_slice %t[%i, 0] [%n, 1] [1, 1] : tensor<?x8xf32> to tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%s : tensor<?xf32>) -> tensor<?xf32>
  %u = tensor.insert_slice %f into %t[%i, 0] [%n, 1] [1, 1] : tensor<?xf32> into tensor<?x8xf32>
  %r = tensor.extract_slice %u[0, 2] [%n, 1] [1, 1] : tensor<?x8xf32> to tensor<?xf32>
  %g = tensor.insert %x into %r[%i] : tensor<?xf32>
  %v = tensor.insert_slice %g into %u[0, 3] [%n, 1] [1, 1] : tensor<?xf32> into tensor<?x8xf32>
  return %v, %g : tensor<?x8xf32>, tensor<?xf32>
}

func.func @collapses(%t: tensor<4x6xf32>, %x: f32, %i: index) -> (f32, tensor<4x6xf32>, tensor<12xf32>, tensor<f32>, tensor<2x1x3xf32>) {
  %s = tensor.extract_slice %t[0, 1] [2, 3] [1, 1] : tensor<4x6xf32> to tensor<2x3xf32>
  %w = tensor.insert %x into %t[%i, %i] : tensor<4x6xf32>
  %c = tensor.collapse_shape %s [[0, 1]] : tensor<2x3xf32> into tensor<6xf32>
  %y = tensor.extract %c[%i] : tensor<6xf32>
  %rows = tensor.extract_slice %w[1, 0] [2, 6] [1, 1] : tensor<4x6xf32> to tensor<2x6xf32>
  %flat = tensor.collapse_shape %rows [[0, 1]] : tensor<2x6xf32> into tensor<12xf32>
  %one = tensor.extract_slice %w[%i, 2] [1, 1] [1, 1] : tensor<4x6xf32> to tensor<1x1xf32>
  %scalar = tensor.collapse_shape %one [] : tensor<1x1xf32> into tensor<f32>
  %more = tensor.expand_shape %s [[0, 1], [2]] output_shape [2, 1, 3] : tensor<2x3xf32> into tensor<2x1x3xf32>
  return %y, %w, %flat, %scalar, %more : f32, tensor<4x6xf32>, tensor<12xf32>, tensor<f32>, tensor<2x1x3xf32>
}

func.func @memory_spaces(%shape: tensor<2xi32>, %n: index, %x: f32) -> (f32, f32, f32) {
  %t = bufferization.alloc_tensor(%n) {memory_space = 3 : i64} : tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%t : tensor<?xf32>) -> tensor<?xf32>
  %s = tensor.extract_slice %f[1] [%n] [2] : tensor<?xf32> to tensor<?xf32>
  %r = tensor.reshape %s(%shape) : (tensor<?xf32>, tensor<2xi32>) -> tensor<?x?xf32>
  %g = linalg.fill ins(%x : f32) outs(%f : tensor<?xf32>) -> tensor<?xf32>
  %h = tensor.insert %x into %f[%n] : tensor<?xf32>
  %a = tensor.extract %r[%n, %n] : tensor<?x?xf32>
  %b = tensor.extract %g[%n] : tensor<?xf32>
  %c = tensor.extract %h[%n] : tensor<?xf32>
  return %a, %b, %c : f32, f32, f32
}

func.func @tiles(%a: tensor<?xf32>, %d: tensor<?xf32>, %n: index, %step: index) -> (tensor<?xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %r = scf.for %i = %c0 to %n step %step iter_args(%so_far = %d) -> tensor<?xf32> {
    %in = tensor.extract_slice %a[%i] [%step] [1] : tensor<?xf32> to tensor<?xf32>
    %e = tensor.empty(%step) : tensor<?xf32>
    %tile = linalg.exp ins(%in : tensor<?xf32>) outs(%e : tensor<?xf32>) -> tensor<?xf32>
    %next = tensor.insert_slice %tile into %so_far[%i] [%step] [1] : tensor<?xf32> into tensor<?xf32>
    scf.yield %next : tensor<?xf32>
  }
  %s = scf.forall (%i) in (%n) shared_outs(%all = %a) -> tensor<?xf32> {
    %out = tensor.extract_slice %all[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    %in = tensor.extract_slice %r[%i] [1] [1] : tensor<?xf32> to tensor<1xf32>
    %tile = linalg.add ins(%in, %out : tensor<1xf32>, tensor<1xf32>) outs(%out : tensor<1xf32>) -> tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %tile into %all[%i] [1] [1] : tensor<1xf32> into tensor<?xf32>
    }
  }
  return %r, %s : tensor<?xf32>, tensor<?xf32>
}

func.func @writes_to_outer_tensors(%t: tensor<4xf32>, %u: tensor<4xf32>, %m: memref<?xf32>, %x: f32, %n: index) {
  %e = tensor.empty() : tensor<4xf32>
  scf.for %i = %n to %n step %n {
    %a = tensor.insert %x into %t[%i] : tensor<4xf32>
    %b = linalg.fill ins(%x : f32) outs(%u : tensor<4xf32>) -> tensor<4xf32>
    %y = tensor.extract %a[%n] : tensor<4xf32>
    %z = tensor.extract %b[%n] : tensor<4xf32>
    memref.store %y, %m[%i] : memref<?xf32>
    memref.store %z, %m[%n] : memref<?xf32>
  }
  scf.forall (%i) in (%n) {
    %b = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
    %z = tensor.extract %b[%i] : tensor<4xf32>
    memref.store %z, %m[%i] : memref<?xf32>
  }
  return
}

func.func @branches(%c: i1, %t: tensor<4xf32>, %u: tensor<4xf32>, %x: f32, %i: index) -> (tensor<4xf32>, tensor<4xf32>, f32) {
  %r:2 = scf.if %c -> (tensor<4xf32>, f32) {
    %a = tensor.insert %x into %t[%i] : tensor<4xf32>
    scf.yield %a, %x : tensor<4xf32>, f32
  } else {
    %y = tensor.extract %t[%i] : tensor<4xf32>
    %b = tensor.splat %y : tensor<4xf32>
    scf.yield %b, %y : tensor<4xf32>, f32
  }
  %s = arith.select %c, %r#0, %u : tensor<4xf32>
  %w = tensor.insert %x into %u[%i] : tensor<4xf32>
  return %s, %w, %r#1 : tensor<4xf32>, tensor<4xf32>, f32
}

func.func @until(%t: tensor<4xi1>, %i: index) -> tensor<4xi1> {
  %false = arith.constant false
  %r = scf.while (%a = %t) : (tensor<4xi1>) -> tensor<4xi1> {
    %more = tensor.extract %a[%i] : tensor<4xi1>
    scf.condition(%more) %a : tensor<4xi1>
  } do {
  ^bb0(%b: tensor<4xi1>):
    %next = tensor.insert %false into %b[%i] : tensor<4xi1>
    scf.yield %next : tensor<4xi1>
  }
  return %r : tensor<4xi1>
}

func.func @destinations(%m: memref<4xf32>, %k: memref<4xf32>, %d: tensor<8xf32>, %x: f32) -> tensor<8xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  bufferization.materialize_in_destination %f in restrict writable %m : (tensor<4xf32>, memref<4xf32>) -> ()
  %t = bufferization.to_tensor %k restrict : memref<4xf32> to tensor<4xf32>
  %g = tensor.empty() : tensor<4xf32>
  %h = linalg.exp ins(%t : tensor<4xf32>) outs(%g : tensor<4xf32>) -> tensor<4xf32>
  %late = linalg.fill ins(%x : f32) outs(%d : tensor<8xf32>) -> tensor<8xf32>
  %i = tensor.insert_slice %h into %late[0] [4] [1] : tensor<4xf32> into tensor<8xf32>
  %j = tensor.empty() : tensor<4xf32>
  %l = linalg.exp ins(%t : tensor<4xf32>) outs(%j : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %l into %i[4] [4] [1] : tensor<4xf32> into tensor<8xf32>
  return %r : tensor<8xf32>
}
