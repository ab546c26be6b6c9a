// FLAGS: --one-shot-bufferize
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
