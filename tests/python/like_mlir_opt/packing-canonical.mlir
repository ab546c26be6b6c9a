// FLAGS:
// FLAGS: --canonicalize=test-convergence

func.func @of_splats(%d: tensor<3x4xf32>, %e: tensor<10xf32>, %open: tensor<?x4xf32>)
    -> (tensor<3x4xf32>, tensor<3x4xf32>, tensor<10xf32>, tensor<3x4xf32>) {
  %one = arith.constant 1.0 : f32
  %zero = arith.constant 0.0 : f32
  %ten = arith.constant dense<1.0> : tensor<10xf32>
  %twelve = arith.constant dense<1.0> : tensor<12xf32>
  %tiles = arith.constant dense<2.0> : tensor<3x4xf32>
  %same = linalg.pack %ten padding_value(%one : f32) inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<10xf32> -> tensor<3x4xf32>
  %other = linalg.pack %ten padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<10xf32> -> tensor<3x4xf32>
  %back = linalg.unpack %tiles inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<3x4xf32> -> tensor<10xf32>
  %full = linalg.pack %twelve padding_value(%zero : f32) inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<12xf32> -> tensor<3x4xf32>
  return %same, %other, %back, %full : tensor<3x4xf32>, tensor<3x4xf32>, tensor<10xf32>, tensor<3x4xf32>
}

func.func @shared_sizes(%a: tensor<?x?x?x?xf32>, %d: tensor<10x20x30x40x16xf32>, %b: tensor<3x?x5xf32>, %e: tensor<?x?x?x4xf32>, %x: f32)
    -> (tensor<10x20x30x40x16xf32>, tensor<?x?x?x4xf32>, tensor<?x?x?x?xf32>, tensor<3x?x5xf32>) {
  %p = linalg.pack %a padding_value(%x : f32) outer_dims_perm = [1, 2, 3, 0] inner_dims_pos = [2] inner_tiles = [16] into %d
      : tensor<?x?x?x?xf32> -> tensor<10x20x30x40x16xf32>
  %q = linalg.pack %b outer_dims_perm = [2, 0, 1] inner_dims_pos = [1] inner_tiles = [4] into %e {note}
      : tensor<3x?x5xf32> -> tensor<?x?x?x4xf32>
  %u = linalg.unpack %d outer_dims_perm = [1, 2, 3, 0] inner_dims_pos = [2] inner_tiles = [16] into %a
      : tensor<10x20x30x40x16xf32> -> tensor<?x?x?x?xf32>
  %v = linalg.unpack %e outer_dims_perm = [2, 0, 1] inner_dims_pos = [1] inner_tiles = [4] into %b
      : tensor<?x?x?x4xf32> -> tensor<3x?x5xf32>
  return %p, %q, %u, %v : tensor<10x20x30x40x16xf32>, tensor<?x?x?x4xf32>, tensor<?x?x?x?xf32>, tensor<3x?x5xf32>
}

func.func @inverses(%a: tensor<8x6xi8>, %d: tensor<2x3x4x2xi8>, %e: tensor<8x6xi8>, %o: tensor<3x2x4x2xi8>, %x: i8)
    -> (tensor<8x6xi8>, tensor<2x3x4x2xi8>, tensor<3x2x4x2xi8>, tensor<2x3x4x2xi8>) {
  %p = linalg.pack %a outer_dims_perm = [0, 1] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %d : tensor<8x6xi8> -> tensor<2x3x4x2xi8>
  %u = linalg.unpack %p inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %e : tensor<2x3x4x2xi8> -> tensor<8x6xi8>
  %v = linalg.unpack %d inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %e : tensor<2x3x4x2xi8> -> tensor<8x6xi8>
  %q = linalg.pack %v inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %d : tensor<8x6xi8> -> tensor<2x3x4x2xi8>
  %r = linalg.pack %v outer_dims_perm = [1, 0] inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %o : tensor<8x6xi8> -> tensor<3x2x4x2xi8>
  %s = linalg.pack %a padding_value(%x : i8) inner_dims_pos = [0, 1] inner_tiles = [4, 2] into %d : tensor<8x6xi8> -> tensor<2x3x4x2xi8>
  return %u, %q, %r, %s : tensor<8x6xi8>, tensor<2x3x4x2xi8>, tensor<3x2x4x2xi8>, tensor<2x3x4x2xi8>
}

func.func @destinations(%a: tensor<?x4xi32>, %d: tensor<?xi32>, %b: tensor<?xi32>, %x: i32, %i: index) -> (tensor<?xi32>, tensor<?xi32>) {
  %copied = linalg.copy ins(%b : tensor<?xi32>) outs(%d : tensor<?xi32>) -> tensor<?xi32>
  %changed = tensor.insert %x into %copied[%i] : tensor<?xi32>
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %changed : tensor<?x4xi32> -> tensor<?xi32>
  %v = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %u : tensor<?x4xi32> -> tensor<?xi32>
  return %u, %v : tensor<?xi32>, tensor<?xi32>
}

func.func @trimmed(%a: tensor<3x4xi32>, %d: tensor<12xi32>) -> (tensor<10xi32>, tensor<7xi32>) {
  %u = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<3x4xi32> -> tensor<12xi32>
  %s = tensor.extract_slice %u[0] [10] [1] : tensor<12xi32> to tensor<10xi32>
  %v = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<3x4xi32> -> tensor<12xi32>
  %t = tensor.extract_slice %v[0] [7] [1] : tensor<12xi32> to tensor<7xi32>
  return %s, %t : tensor<10xi32>, tensor<7xi32>
}

func.func @casts_and_fills(%a: tensor<16xf32>, %n: index, %x: f32) -> (tensor<?x?xf32>, tensor<4x4xf32>) {
  %c2 = arith.constant 2 : index
  %c8 = arith.constant 8 : index
  %d = tensor.empty(%c2, %c8) : tensor<?x?xf32>
  %p = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%c8] into %d : tensor<16xf32> -> tensor<?x?xf32>
  %f = linalg.fill ins(%x : f32) outs(%a : tensor<16xf32>) -> tensor<16xf32>
  %e = tensor.empty() : tensor<4x4xf32>
  %q = linalg.pack %f inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<16xf32> -> tensor<4x4xf32>
  return %p, %q : tensor<?x?xf32>, tensor<4x4xf32>
}

func.func @unknown_tiles(%a: tensor<22xf32>, %d: tensor<?x?xf32>, %e: tensor<11x?xf32>, %n: index) -> (tensor<?x?xf32>, tensor<11x?xf32>) {
  %p = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%n] into %d : tensor<22xf32> -> tensor<?x?xf32>
  %q = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%n] into %e : tensor<22xf32> -> tensor<11x?xf32>
  return %p, %q : tensor<?x?xf32>, tensor<11x?xf32>
}
