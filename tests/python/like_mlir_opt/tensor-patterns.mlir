// FLAGS: --transform-interpreter

func.func @static(%a: tensor<2x3xf32>, %b: tensor<2x5xf32>) -> tensor<2x11xf32> {
  %r = tensor.concat dim(1) %a, %b, %a : (tensor<2x3xf32>, tensor<2x5xf32>, tensor<2x3xf32>) -> tensor<2x11xf32>
  return %r : tensor<2x11xf32>
}
func.func @dynamic(%a: tensor<?x?xf32>, %b: tensor<?x4xf32>, %c: tensor<3x?xf32>) -> (tensor<?x?xf32>, tensor<6x4xf32>) {
  %r = tensor.concat dim(1) %a, %b, %c, %a : (tensor<?x?xf32>, tensor<?x4xf32>, tensor<3x?xf32>, tensor<?x?xf32>) -> tensor<?x?xf32>
  %s = tensor.concat dim(0) %b, %c : (tensor<?x4xf32>, tensor<3x?xf32>) -> tensor<6x4xf32>
  return %r, %s : tensor<?x?xf32>, tensor<6x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.decompose_concat
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @restored(%a: tensor<?x8x8x8xf32>, %n: index, %d: tensor<2x4x8xf32>) -> (tensor<1x?x1x8xf32>, tensor<1x4x8xf32>, tensor<2x4x8xf32>, tensor<4x8x1xf32>) {
  %x = tensor.extract_slice %a[%n, 0, 2, 0] [1, %n, 1, 8] [1, 1, 1, 1] : tensor<?x8x8x8xf32> to tensor<?x8xf32>
  %e = tensor.empty(%n) : tensor<1x?x1x8xf32>
  %all = tensor.insert_slice %x into %e[0, 0, 0, 0] [1, %n, 1, 8] [1, 1, 1, 1] : tensor<?x8xf32> into tensor<1x?x1x8xf32>
  %y = tensor.extract_slice %a[0, 1, 2, 0] [1, 1, 4, 8] [1, 1, 1, 1] : tensor<?x8x8x8xf32> to tensor<4x8xf32>
  %f = tensor.empty() : tensor<1x4x8xf32>
  %some = tensor.insert_slice %y into %f[0, 0, 0] [1, 4, 8] [1, 1, 1] : tensor<4x8xf32> into tensor<1x4x8xf32>
  %z = tensor.extract_slice %a[0, 1, 2, 0] [1, 1, 4, 8] [1, 1, 1, 1] : tensor<?x8x8x8xf32> to tensor<4x8xf32>
  %part = tensor.insert_slice %z into %d[0, 0, 0] [1, 4, 8] [1, 1, 1] : tensor<4x8xf32> into tensor<2x4x8xf32>
  %w = tensor.extract_slice %a[0, 1, 2, 0] [1, 1, 4, 8] [1, 1, 1, 1] : tensor<?x8x8x8xf32> to tensor<4x8xf32>
  %g = tensor.empty() : tensor<4x8x1xf32>
  %moved = tensor.insert_slice %w into %g[0, 0, 0] [4, 8, 1] [1, 1, 1] : tensor<4x8xf32> into tensor<4x8x1xf32>
  return %all, %some, %part, %moved : tensor<1x?x1x8xf32>, tensor<1x4x8xf32>, tensor<2x4x8xf32>, tensor<4x8x1xf32>
}
func.func @dropped_again(%a: tensor<8x8xf32>) -> tensor<3x4xf32> {
  %e = tensor.empty() : tensor<1x1x8x8xf32>
  %i = tensor.insert_slice %a into %e[0, 0, 0, 0] [1, 1, 8, 8] [1, 1, 1, 1] : tensor<8x8xf32> into tensor<1x1x8x8xf32>
  %x = tensor.extract_slice %i[0, 0, 1, 2] [1, 1, 3, 4] [1, 1, 1, 1] : tensor<1x1x8x8xf32> to tensor<3x4xf32>
  return %x : tensor<3x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.drop_redundant_insert_slice_rank_expansion
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @slices(%a: tensor<?x?x?xf32>, %n: index, %m: index, %b: tensor<4xf32>, %c: tensor<1x4xf32>) -> (tensor<?xf32>, tensor<?x?x?xf32>) {
  %x = tensor.extract_slice %a[%n, 1, 2] [1, 8, 16] [1, 2, %n] : tensor<?x?x?xf32> to tensor<8x16xf32>
  %y = tensor.extract_slice %x[%m, 3] [%n, 1] [3, 1] : tensor<8x16xf32> to tensor<?xf32>
  %i = tensor.insert_slice %b into %c[0, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<1x4xf32>
  %j = tensor.insert_slice %i into %a[%n, %m, 2] [1, 1, 4] [1, 1, 1] : tensor<1x4xf32> into tensor<?x?x?xf32>
  return %y, %j : tensor<?xf32>, tensor<?x?x?xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.merge_consecutive_insert_extract_slice
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @empties(%n: index, %m: index) -> (tensor<?x2xf32>, tensor<?xf32>, tensor<?x2x2xf32>, tensor<?x4xf32>) {
  %e = tensor.empty(%n) : tensor<?x4xf32>
  %a = tensor.extract_slice %e[0, 0] [%m, 2] [1, 1] : tensor<?x4xf32> to tensor<?x2xf32>
  %b = tensor.collapse_shape %e [[0, 1]] : tensor<?x4xf32> into tensor<?xf32>
  %c = tensor.expand_shape %e [[0], [1, 2]] output_shape [%n, 2, 2] : tensor<?x4xf32> into tensor<?x2x2xf32>
  %d = tensor.concat dim(0) %e, %e : (tensor<?x4xf32>, tensor<?x4xf32>) -> tensor<?x4xf32>
  return %a, %b, %c, %d : tensor<?x2xf32>, tensor<?xf32>, tensor<?x2x2xf32>, tensor<?x4xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.fold_tensor_empty
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @units(%a: tensor<8x8x8xf32>, %b: tensor<1x4xf32>) -> (tensor<1x4x1xf32>, tensor<8x8x8xf32>) {
  %x = tensor.extract_slice %a[1, 2, 3] [1, 4, 1] [1, 1, 1] : tensor<8x8x8xf32> to tensor<4xf32>
  %y = tensor.expand_shape %x [[0, 1, 2]] output_shape [1, 4, 1] : tensor<4xf32> into tensor<1x4x1xf32>
  %c = tensor.expand_shape %b [[0, 1], [2]] output_shape [1, 1, 4] : tensor<1x4xf32> into tensor<1x1x4xf32>
  %i = tensor.insert_slice %c into %a[0, 0, 0] [1, 1, 4] [1, 1, 1] : tensor<1x1x4xf32> into tensor<8x8x8xf32>
  return %y, %i : tensor<1x4x1xf32>, tensor<8x8x8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.reassociative_reshape_folding
    } : !transform.any_op
    transform.yield
  }
}

// -----

func.func @after_unpack(%a: tensor<5x2x3x4x2xf32>, %d: tensor<4x12x5xf32>, %e: tensor<12x5x4xf32>) -> tensor<12x5x4xf32> {
  %u = linalg.unpack %a outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %d : tensor<5x2x3x4x2xf32> -> tensor<4x12x5xf32>
  %t = linalg.transpose ins(%u : tensor<4x12x5xf32>) outs(%e : tensor<12x5x4xf32>) permutation = [1, 2, 0]
  return %t : tensor<12x5x4xf32>
}
func.func @before_unpack(%a: tensor<3x5x2x2x4xf32>, %d: tensor<5x2x3x4x2xf32>, %e: tensor<4x12x5xf32>) -> tensor<4x12x5xf32> {
  %t = linalg.transpose ins(%a : tensor<3x5x2x2x4xf32>) outs(%d : tensor<5x2x3x4x2xf32>) permutation = [1, 2, 0, 4, 3]
  %u = linalg.unpack %t outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %e : tensor<5x2x3x4x2xf32> -> tensor<4x12x5xf32>
  return %u : tensor<4x12x5xf32>
}
func.func @after_pack(%a: tensor<4x12x5xf32>, %d: tensor<5x2x3x4x2xf32>, %e: tensor<2x3x5x2x4xf32>, %x: f32) -> tensor<2x3x5x2x4xf32> {
  %p = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [2, 0, 1] inner_dims_pos = [1, 0] inner_tiles = [4, 2] into %d : tensor<4x12x5xf32> -> tensor<5x2x3x4x2xf32>
  %t = linalg.transpose ins(%p : tensor<5x2x3x4x2xf32>) outs(%e : tensor<2x3x5x2x4xf32>) permutation = [1, 2, 0, 4, 3]
  return %t : tensor<2x3x5x2x4xf32>
}
func.func @before_pack(%a: tensor<?x4x?xf32>, %d: tensor<4x?x?xf32>, %e: tensor<2x?x?x?x2xf32>, %n: index) -> tensor<2x?x?x?x2xf32> {
  %t = linalg.generic {indexing_maps = [affine_map<(i, j, k) -> (k, i, j)>, affine_map<(i, j, k) -> (i, j, k)>],
                       iterator_types = ["parallel", "parallel", "parallel"]} ins(%a : tensor<?x4x?xf32>) outs(%d : tensor<4x?x?xf32>) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> tensor<4x?x?xf32>
  %p = linalg.pack %t inner_dims_pos = [1, 0] inner_tiles = [%n, 2] into %e : tensor<4x?x?xf32> -> tensor<2x?x?x?x2xf32>
  return %p : tensor<2x?x?x?x2xf32>
}
func.func @open_before_unpack(%a: tensor<?x?x4xf32>, %d: tensor<?x?x4xf32>, %e: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %t = linalg.transpose ins(%a : tensor<?x?x4xf32>) outs(%d : tensor<?x?x4xf32>) permutation = [1, 0, 2]
  %u = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<?x?x4xf32> -> tensor<?x?xf32>
  return %u : tensor<?x?xf32>
}
func.func @mixes_tiles(%a: tensor<4x3xf32>, %d: tensor<3x4xf32>, %e: tensor<12xf32>) -> (tensor<12xf32>, tensor<4x3xf32>) {
  %t = linalg.transpose ins(%a : tensor<4x3xf32>) outs(%d : tensor<3x4xf32>) permutation = [1, 0]
  %u = linalg.unpack %t inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<3x4xf32> -> tensor<12xf32>
  %p = linalg.pack %e inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<12xf32> -> tensor<3x4xf32>
  %s = linalg.transpose ins(%p : tensor<3x4xf32>) outs(%a : tensor<4x3xf32>) permutation = [1, 0]
  return %u, %s : tensor<12xf32>, tensor<4x3xf32>
}
func.func @pad_and_trim(%a: tensor<10xf32>, %d: tensor<3x4xf32>, %f: tensor<4x4xf32>, %e: tensor<12xf32>, %x: f32) -> (tensor<3x4xf32>, tensor<4x4xf32>, tensor<9xf32>) {
  %fill = tensor.pad %a low[0] high[2] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<10xf32> to tensor<12xf32>
  %p = linalg.pack %fill inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<12xf32> -> tensor<3x4xf32>
  %more = tensor.pad %a low[0] high[6] { ^bb0(%i: index): tensor.yield %x : f32 } : tensor<10xf32> to tensor<16xf32>
  %q = linalg.pack %more inner_dims_pos = [0] inner_tiles = [4] into %f : tensor<16xf32> -> tensor<4x4xf32>
  %u = linalg.unpack %d inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<3x4xf32> -> tensor<12xf32>
  %s = tensor.extract_slice %u[0] [9] [1] : tensor<12xf32> to tensor<9xf32>
  return %p, %q, %s : tensor<3x4xf32>, tensor<4x4xf32>, tensor<9xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %functions = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %functions {
      transform.apply_patterns.tensor.fold_into_pack_and_unpack
    } : !transform.any_op
    transform.yield
  }
}
