// FLAGS: --one-shot-bufferize=bufferize-function-boundaries
// FLAGS: --eliminate-empty-tensors --one-shot-bufferize=bufferize-function-boundaries --canonicalize
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries function-boundary-type-conversion=identity-layout-map" --buffer-deallocation-pipeline
// FLAGS: --eliminate-empty-tensors --empty-tensor-to-alloc-tensor

func.func @fills(%d: tensor<?x8xf32>, %x: f32, %n: index, %o: index) -> tensor<?x8xf32> {
  %e = tensor.empty(%n) : tensor<?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?xf32>) -> tensor<?xf32>
  %p = arith.addi %o, %n : index
  %r = tensor.insert_slice %f into %d[%p, 1] [%n, 1] [1, 1] : tensor<?xf32> into tensor<?x8xf32>
  return %r : tensor<?x8xf32>
}

func.func @fills_a_destination(%d: tensor<4xf32>, %x: f32) -> tensor<4xf32> {
  %e = tensor.empty() : tensor<4xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4xf32>) -> tensor<4xf32>
  %r = bufferization.materialize_in_destination %f in %d : (tensor<4xf32>, tensor<4xf32>) -> tensor<4xf32>
  return %r : tensor<4xf32>
}

func.func @product(%a: tensor<4x8xf32>, %b: tensor<8x2xf32>, %x: f32) -> tensor<4x2xf32> {
  %e = tensor.empty() : tensor<4x2xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<4x2xf32>) -> tensor<4x2xf32>
  %m = linalg.matmul ins(%a, %b : tensor<4x8xf32>, tensor<8x2xf32>) outs(%f : tensor<4x2xf32>) -> tensor<4x2xf32>
  %g = tensor.empty() : tensor<4x2xf32>
  %r = linalg.exp ins(%m : tensor<4x2xf32>) outs(%g : tensor<4x2xf32>) -> tensor<4x2xf32>
  return %r : tensor<4x2xf32>
}

func.func @two_slices_in_parallel(%d: tensor<8x2xf32>, %x: f32) -> tensor<8x2xf32> {
  %r = scf.forall (%i) in (8) shared_outs(%o = %d) -> tensor<8x2xf32> {
    %a = tensor.extract_slice %o[%i, 0] [1, 1] [1, 1] : tensor<8x2xf32> to tensor<1xf32>
    %f = linalg.fill ins(%x : f32) outs(%a : tensor<1xf32>) -> tensor<1xf32>
    %e = tensor.empty() : tensor<1xf32>
    %g = linalg.fill ins(%x : f32) outs(%e : tensor<1xf32>) -> tensor<1xf32>
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %f into %o[%i, 0] [1, 1] [1, 1] : tensor<1xf32> into tensor<8x2xf32>
      tensor.parallel_insert_slice %g into %o[%i, 1] [1, 1] [1, 1] : tensor<1xf32> into tensor<8x2xf32>
    }
  }
  return %r : tensor<8x2xf32>
}

func.func @transfers(%t: tensor<?xf32>, %v: vector<4xf32>, %i: index, %x: f32) -> (tensor<?xf32>, vector<4xf32>) {
  %w = vector.transfer_write %v, %t[%i] : vector<4xf32>, tensor<?xf32>
  %r = vector.transfer_read %t[%i], %x : tensor<?xf32>, vector<4xf32>
  return %w, %r : tensor<?xf32>, vector<4xf32>
}
