// FLAGS:

func.func @f(%x: f32, %n: index) {
  %r = tensor.splat %x[%n] : tensor<4xf32>
  return
}

// -----

func.func @f(%x: f32) {
  %r = tensor.splat %x : tensor<?xf32>
  return
}

// -----

func.func @f(%a: tensor<2xi8>) {
  %r = tensor.concat dim(1) %a, %a : (tensor<2xi8>, tensor<2xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<2x3xi8>, %b: tensor<2x4xi8>) {
  %r = tensor.concat dim(0) %a, %b : (tensor<2x3xi8>, tensor<2x4xi8>) -> tensor<4x?xi8>
  return
}

// -----

func.func @f(%a: tensor<2xi8>, %b: tensor<2x4xi8>) {
  %r = tensor.concat dim(0) %a, %b : (tensor<2xi8>, tensor<2x4xi8>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<2xi8>, %b: tensor<2xi16>) {
  %r = tensor.concat dim(0) %a, %b : (tensor<2xi8>, tensor<2xi16>) -> tensor<4xi8>
  return
}

// -----

func.func @f() {
  %r = tensor.concat dim(0) : () -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>) {
  %r = tensor.extract_slice %a[6] [3] [1] : tensor<8xi8> to tensor<3xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>) {
  %r = tensor.extract_slice %a[-1] [3] [1] : tensor<8xi8> to tensor<3xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>) {
  %r = tensor.extract_slice %a[0] [3] [1] : tensor<8xi8> to tensor<?xi8>
  return
}

// -----

func.func @f(%a: tensor<8x8xi8>) {
  %r = tensor.extract_slice %a[0, 0] [2, 3] [1, 1] : tensor<8x8xi8> to tensor<3xi8>
  return
}

// -----

func.func @f(%a: tensor<8x8xi8>, %b: tensor<3xi8>) {
  %r = tensor.insert_slice %b into %a[0] [3] [1] : tensor<3xi8> into tensor<8x8xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %x: i8) {
  %r = tensor.pad %a low[1] high[2] { ^bb0(%i: index): tensor.yield %x : i8 } : tensor<8xi8> to tensor<12xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %x: i8) {
  %r = tensor.pad %a low[1] high[2] { tensor.yield %x : i8 } : tensor<8xi8> to tensor<11xi8>
  return
}

// -----

func.func @f(%x: i16, %n: index) {
  %r = tensor.generate %n { ^bb0(%i: index): tensor.yield %x : i16 } : tensor<?xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %s: tensor<2xindex>) {
  %r = tensor.reshape %a(%s) : (tensor<8xi8>, tensor<2xindex>) -> tensor<3x3xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %s: tensor<?xindex>) {
  %r = tensor.reshape %a(%s) : (tensor<8xi8>, tensor<?xindex>) -> tensor<?x?xi8>
  return
}

// -----

func.func @f(%a: tensor<2x3xi8>) {
  %r = tensor.collapse_shape %a [[0], [1]] : tensor<2x3xi8> into tensor<3x2xi8>
  return
}

// -----

func.func @f(%a: tensor<4x5xi8>, %p: tensor<3x2xindex>) {
  %r = tensor.gather %a[%p] gather_dims([1, 0]) : (tensor<4x5xi8>, tensor<3x2xindex>) -> tensor<3xi8>
  return
}

// -----

func.func @f(%a: tensor<4xi8>, %b: tensor<3xi8>, %p: tensor<3x1xindex>) {
  %r = tensor.scatter %b into %a[%p] scatter_dims([0]) : (tensor<3xi8>, tensor<4xi8>, tensor<3x1xindex>) -> tensor<4xi8>
  return
}

// -----

func.func @f(%a: tensor<i8>, %i: index) {
  %r = tensor.dim %a, %i : tensor<i8>
  return
}

// -----

func.func @f(%m: memref<8x8xi8>) {
  %r = memref.subview %m[1, 0] [2, 2] [1, 1] : memref<8x8xi8> to memref<2x2xi8, strided<[8, 1]>>
  return
}

// -----

func.func @f(%m: memref<8x8xi8>) {
  %r = memref.subview %m[0, 0] [2, 2] [1, 1] : memref<8x8xi8> to memref<2x2xi8>
  return
}

// -----

func.func @f(%m: memref<8xi8, strided<[2]>>, %s: memref<1xindex>) {
  %r = memref.reshape %m(%s) : (memref<8xi8, strided<[2]>>, memref<1xindex>) -> memref<8xi8>
  return
}

// -----

func.func @f(%a: tensor<22xi8>, %d: tensor<4x?xi8>, %n: index) {
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [%n] into %d : tensor<22xi8> -> tensor<4x?xi8>
  return
}

// -----

func.func @f(%a: tensor<22x6xi8>, %d: tensor<6x4x?xi8>, %n: index) {
  %r = linalg.pack %a outer_dims_perm = [1, 0] inner_dims_pos = [0] inner_tiles = [%n] into %d : tensor<22x6xi8> -> tensor<6x4x?xi8>
  return
}

// -----

func.func @f(%a: tensor<22xi8>, %d: tensor<6x4xi8>) {
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<22xi8> -> tensor<6x4xi8>
  return
}

// -----

func.func @f(%a: tensor<22xi8>, %d: tensor<7x4xi8>, %x: i8) {
  %r = linalg.pack %a padding_value(%x : i8) inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<22xi8> -> tensor<7x4xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %d: tensor<2x4xi8>, %x: i16) {
  %r = linalg.pack %a padding_value(%x : i16) inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8xi8> -> tensor<2x4xi8>
  return
}

// -----

func.func @f(%a: tensor<8xi8>, %d: tensor<?x0xi8>) {
  %r = linalg.pack %a inner_dims_pos = [0] inner_tiles = [0] into %d : tensor<8xi8> -> tensor<?x0xi8>
  return
}

// -----

func.func @f(%a: tensor<8x8xi8>, %d: tensor<2x8x2x2xi8>) {
  %r = linalg.pack %a inner_dims_pos = [0, 0] inner_tiles = [2, 2] into %d : tensor<8x8xi8> -> tensor<2x8x2x2xi8>
  return
}

// -----

func.func @f(%a: tensor<2x8x4xi8>, %d: tensor<8x8xi8>) {
  %r = linalg.unpack %a outer_dims_perm = [0] inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<2x8x4xi8> -> tensor<8x8xi8>
  return
}

// -----

func.func @f(%a: tensor<2x4xi8>, %d: tensor<8xi8>, %n: index) {
  %r = linalg.unpack %a inner_dims_pos = [0] inner_tiles = [%n] into %d : tensor<2x4xi8> -> tensor<8xi8>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<4x3xf32>) {
  %r = tosa.add %a, %b : (tensor<2x3xf32>, tensor<4x3xf32>) -> tensor<4x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x3xf32>, %b: tensor<3xf32>) {
  %r = tosa.add %a, %b : (tensor<2x3xf32>, tensor<3xf32>) -> tensor<2x3xf32>
  return
}

// -----

func.func @f(%a: tensor<2x1xf32>, %b: tensor<1x3xf32>) {
  %r = tosa.add %a, %b : (tensor<2x1xf32>, tensor<1x3xf32>) -> tensor<2x4xf32>
  return
}

// -----

func.func @f(%n: index) {
  %r = bufferization.alloc_tensor(%n) : tensor<4xf32>
  return
}

// -----

func.func @f(%m: memref<4xf32>) {
  %r = bufferization.to_tensor %m : memref<4xf32> to tensor<?xf32>
  return
}
