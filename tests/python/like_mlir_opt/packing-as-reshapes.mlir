// FLAGS: --test-linalg-transform-patterns=test-simplify-pack-unpack-patterns

func.func @last(%plain: tensor<5x32xf32>, %packed: tensor<5x4x8xf32>) -> (tensor<5x4x8xf32>, tensor<5x32xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [1] inner_tiles = [8] into %packed : tensor<5x32xf32> -> tensor<5x4x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [8] into %plain : tensor<5x4x8xf32> -> tensor<5x32xf32>
  return %p, %u : tensor<5x4x8xf32>, tensor<5x32xf32>
}

func.func @identity_order(%plain: tensor<5x32xf32>, %packed: tensor<5x4x8xf32>) -> (tensor<5x4x8xf32>, tensor<5x32xf32>) {
  %p = linalg.pack %plain outer_dims_perm = [0, 1] inner_dims_pos = [1] inner_tiles = [8] into %packed : tensor<5x32xf32> -> tensor<5x4x8xf32>
  %u = linalg.unpack %packed outer_dims_perm = [0, 1] inner_dims_pos = [1] inner_tiles = [8] into %plain : tensor<5x4x8xf32> -> tensor<5x32xf32>
  return %p, %u : tensor<5x4x8xf32>, tensor<5x32xf32>
}

func.func @first(%plain: tensor<32x5xf32>, %packed: tensor<4x5x8xf32>) -> (tensor<4x5x8xf32>, tensor<32x5xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [0] inner_tiles = [8] into %packed : tensor<32x5xf32> -> tensor<4x5x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [8] into %plain : tensor<4x5x8xf32> -> tensor<32x5xf32>
  return %p, %u : tensor<4x5x8xf32>, tensor<32x5xf32>
}

func.func @reordered(%plain: tensor<5x32xf32>, %packed: tensor<4x5x8xf32>) -> (tensor<4x5x8xf32>, tensor<5x32xf32>) {
  %p = linalg.pack %plain outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [8] into %packed : tensor<5x32xf32> -> tensor<4x5x8xf32>
  %u = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [1] inner_tiles = [8] into %plain : tensor<4x5x8xf32> -> tensor<5x32xf32>
  return %p, %u : tensor<4x5x8xf32>, tensor<5x32xf32>
}

func.func @one_tile(%plain: tensor<8xf32>, %packed: tensor<1x8xf32>) -> (tensor<1x8xf32>, tensor<8xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [0] inner_tiles = [8] into %packed : tensor<8xf32> -> tensor<1x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [8] into %plain : tensor<1x8xf32> -> tensor<8xf32>
  return %p, %u : tensor<1x8xf32>, tensor<8xf32>
}

func.func @unit_tile(%plain: tensor<5x3xf32>, %packed: tensor<5x3x1xf32>) -> (tensor<5x3x1xf32>, tensor<5x3xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [1] inner_tiles = [1] into %packed : tensor<5x3xf32> -> tensor<5x3x1xf32>
  %u = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [1] into %plain : tensor<5x3x1xf32> -> tensor<5x3xf32>
  return %p, %u : tensor<5x3x1xf32>, tensor<5x3xf32>
}

func.func @row(%plain: tensor<1x32xf32>, %packed: tensor<1x16x1x2xf32>) -> (tensor<1x16x1x2xf32>, tensor<1x32xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [0, 1] inner_tiles = [1, 2] into %packed : tensor<1x32xf32> -> tensor<1x16x1x2xf32>
  %u = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [1, 2] into %plain : tensor<1x16x1x2xf32> -> tensor<1x32xf32>
  return %p, %u : tensor<1x16x1x2xf32>, tensor<1x32xf32>
}

func.func @column(%plain: tensor<32x1xf32>, %packed: tensor<1x16x2x1xf32>) -> (tensor<1x16x2x1xf32>, tensor<32x1xf32>) {
  %p = linalg.pack %plain outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %packed : tensor<32x1xf32> -> tensor<1x16x2x1xf32>
  %u = linalg.unpack %packed outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [2, 1] into %plain : tensor<1x16x2x1xf32> -> tensor<32x1xf32>
  return %p, %u : tensor<1x16x2x1xf32>, tensor<32x1xf32>
}

func.func @whole(%plain: tensor<4x6xf32>, %packed: tensor<1x1x4x6xf32>) -> (tensor<1x1x4x6xf32>, tensor<4x6xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [0, 1] inner_tiles = [4, 6] into %packed : tensor<4x6xf32> -> tensor<1x1x4x6xf32>
  %u = linalg.unpack %packed inner_dims_pos = [0, 1] inner_tiles = [4, 6] into %plain : tensor<1x1x4x6xf32> -> tensor<4x6xf32>
  return %p, %u : tensor<1x1x4x6xf32>, tensor<4x6xf32>
}

func.func @open_rows(%plain: tensor<?x32xf32>, %packed: tensor<?x4x8xf32>) -> (tensor<?x4x8xf32>, tensor<?x32xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [1] inner_tiles = [8] into %packed : tensor<?x32xf32> -> tensor<?x4x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [8] into %plain : tensor<?x4x8xf32> -> tensor<?x32xf32>
  return %p, %u : tensor<?x4x8xf32>, tensor<?x32xf32>
}

func.func @open_tiles(%plain: tensor<5x?xf32>, %packed: tensor<5x?x8xf32>) -> (tensor<5x?x8xf32>, tensor<5x?xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [1] inner_tiles = [8] into %packed : tensor<5x?xf32> -> tensor<5x?x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [1] inner_tiles = [8] into %plain : tensor<5x?x8xf32> -> tensor<5x?xf32>
  return %p, %u : tensor<5x?x8xf32>, tensor<5x?xf32>
}

func.func @units(%plain: tensor<3x1x8xf32>, %packed: tensor<3x1x1x8xf32>) -> (tensor<3x1x1x8xf32>, tensor<3x1x8xf32>) {
  %p = linalg.pack %plain inner_dims_pos = [2] inner_tiles = [8] into %packed : tensor<3x1x8xf32> -> tensor<3x1x1x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [2] inner_tiles = [8] into %plain : tensor<3x1x1x8xf32> -> tensor<3x1x8xf32>
  return %p, %u : tensor<3x1x1x8xf32>, tensor<3x1x8xf32>
}

func.func @partial(%plain: tensor<30xf32>, %packed: tensor<4x8xf32>, %x: f32) -> (tensor<4x8xf32>, tensor<30xf32>) {
  %p = linalg.pack %plain padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [8] into %packed : tensor<30xf32> -> tensor<4x8xf32>
  %u = linalg.unpack %packed inner_dims_pos = [0] inner_tiles = [8] into %plain : tensor<4x8xf32> -> tensor<30xf32>
  return %p, %u : tensor<4x8xf32>, tensor<30xf32>
}
