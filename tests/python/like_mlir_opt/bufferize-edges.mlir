// FLAGS: --one-shot-bufferize
// FLAGS: --one-shot-bufferize="bufferize-function-boundaries test-analysis-only"
// FLAGS: --one-shot-bufferize --cse

func.func @two_results(%t: tensor<4xf32>, %u: tensor<4xf32>, %i: index, %n: index, %x: f32, %c: i1) -> (tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>) {
  %r:2 = scf.for %k = %i to %n step %i iter_args(%a = %t, %b = %u) -> (tensor<4xf32>, tensor<4xf32>) {
    %v = tensor.insert %x into %a[%k] : tensor<4xf32>
    %w = tensor.insert %x into %b[%k] : tensor<4xf32>
    scf.yield %v, %w : tensor<4xf32>, tensor<4xf32>
  }
  %s:2 = scf.if %c -> (tensor<4xf32>, tensor<4xf32>) {
    scf.yield %t, %u : tensor<4xf32>, tensor<4xf32>
  } else {
    scf.yield %u, %t : tensor<4xf32>, tensor<4xf32>
  }
  return %r#0, %r#1, %s#0, %s#1 : tensor<4xf32>, tensor<4xf32>, tensor<4xf32>, tensor<4xf32>
}

func.func @two_destinations(%t: tensor<4xf32>, %u: tensor<4xf32>) -> (tensor<4xf32>, tensor<4xf32>) {
  %r:2 = linalg.generic {indexing_maps = [affine_map<(i) -> (i)>, affine_map<(i) -> (i)>], iterator_types = ["parallel"]} outs(%t, %u : tensor<4xf32>, tensor<4xf32>) {
  ^bb0(%x: f32, %y: f32):
    linalg.yield %y, %x : f32, f32
  } -> (tensor<4xf32>, tensor<4xf32>)
  return %r#0, %r#1 : tensor<4xf32>, tensor<4xf32>
}

func.func @reshape_then_write_shape(%t: tensor<?x?xf32>, %s: tensor<1xindex>, %i: index) -> (tensor<?xf32>, tensor<1xindex>) {
  %r = tensor.reshape %t(%s) : (tensor<?x?xf32>, tensor<1xindex>) -> tensor<?xf32>
  %u = tensor.insert %i into %s[%i] : tensor<1xindex>
  return %r, %u : tensor<?xf32>, tensor<1xindex>
}

func.func @pad_then_concat(%t: tensor<4xf32>, %u: tensor<2xf32>, %x: f32) -> (tensor<7xf32>, tensor<6xf32>) {
  %p = tensor.pad %t low[1] high[2] {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<4xf32> to tensor<7xf32>
  %c = tensor.concat dim(0) %t, %u : (tensor<4xf32>, tensor<2xf32>) -> tensor<6xf32>
  return %p, %c : tensor<7xf32>, tensor<6xf32>
}

func.func @dynamic_concat(%t: tensor<?x?xf32>, %u: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %c = tensor.concat dim(1) %t, %u : (tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  return %c : tensor<?x?xf32>
}

func.func @offset_computed_twice(%t: tensor<?xf32>, %i: index, %x: f32) -> (tensor<?xf32>, tensor<?xf32>) {
  %e = bufferization.alloc_tensor() copy(%t) : tensor<?xf32>
  %a = affine.apply affine_map<(d0) -> (d0 * 4)>(%i)
  %b = affine.apply affine_map<(d0) -> (d0 * 4)>(%i)
  %c = affine.apply affine_map<(d0) -> (d0 * 2)>(%i)
  %s = tensor.extract_slice %e[%a] [4] [1] : tensor<?xf32> to tensor<4xf32>
  %f = linalg.fill ins(%x : f32) outs(%s : tensor<4xf32>) -> tensor<4xf32>
  %r = tensor.insert_slice %f into %e[%b] [4] [1] : tensor<4xf32> into tensor<?xf32>
  %u = tensor.extract_slice %r[%a] [4] [1] : tensor<?xf32> to tensor<4xf32>
  %g = linalg.exp ins(%u : tensor<4xf32>) outs(%u : tensor<4xf32>) -> tensor<4xf32>
  %q = tensor.insert_slice %g into %r[%c] [4] [1] : tensor<4xf32> into tensor<?xf32>
  return %q, %t : tensor<?xf32>, tensor<?xf32>
}
