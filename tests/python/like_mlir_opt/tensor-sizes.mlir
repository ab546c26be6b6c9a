// FLAGS: --canonicalize=test-convergence
// FLAGS: --resolve-shaped-type-result-dims
// FLAGS: --empty-tensor-to-alloc-tensor
// Sizes that move into types, casts, and dims.

func.func @empty(%n: index) -> (tensor<?x?x3xi8>, tensor<?xf32, "e">, tensor<?x?xf16>, tensor<?xi1>) {
  %c0 = arith.constant 0 : index
  %c7 = arith.constant 7 : index
  %minus = arith.subi %c0, %c7 : index
  %a = tensor.empty(%c7, %n) : tensor<?x?x3xi8>
  %b = tensor.empty(%c7) : tensor<?xf32, "e">
  %c = tensor.empty(%minus, %c7) : tensor<?x?xf16>
  %d = tensor.empty(%c0) : tensor<?xi1>
  return %a, %b, %c, %d : tensor<?x?x3xi8>, tensor<?xf32, "e">, tensor<?x?xf16>, tensor<?xi1>
}

func.func @generate(%n: index, %x: f32) -> (tensor<?x?xf32>, tensor<?xf32>, f32, index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %minus = arith.constant -3 : index
  %a = tensor.generate %n, %c4 {
  ^bb0(%i: index, %j: index):
    %k = arith.index_cast %j : index to i32
    %f = arith.sitofp %k : i32 to f32
    tensor.yield %f : f32
  } : tensor<?x?xf32>
  %b = tensor.generate %minus {
  ^bb0(%i: index):
    tensor.yield %x : f32
  } : tensor<?xf32>
  %e = tensor.extract %a[%c0, %n] : tensor<?x?xf32>
  %d = tensor.dim %a, %c0 : tensor<?x?xf32>
  return %a, %b, %e, %d : tensor<?x?xf32>, tensor<?xf32>, f32, index
}

func.func @casts(%a: tensor<?x?xf32>, %b: tensor<4x?xf32>, %u: tensor<*xf32>, %n: index)
    -> (tensor<?x?xf32>, tensor<4x8xf32>, tensor<?x8xf32>, tensor<4x?xf32>, tensor<4x?xf32>, index, index) {
  %c0 = arith.constant 0 : index
  %checked = tensor.cast %a : tensor<?x?xf32> to tensor<4x?xf32>
  %back = tensor.cast %checked : tensor<4x?xf32> to tensor<?x?xf32>
  %loose = tensor.cast %b : tensor<4x?xf32> to tensor<*xf32>
  %tight = tensor.cast %loose : tensor<*xf32> to tensor<4x8xf32>
  %ranked = tensor.cast %u : tensor<*xf32> to tensor<?x?xf32>
  %more = tensor.cast %ranked : tensor<?x?xf32> to tensor<?x8xf32>
  %e = tensor.empty(%n, %n) : tensor<?x?xf32>
  %known = tensor.cast %e : tensor<?x?xf32> to tensor<4x?xf32>
  %s = tensor.extract_slice %a[0, 0] [%n, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %part = tensor.cast %s : tensor<?x?xf32> to tensor<4x?xf32>
  %d = tensor.dim %e, %c0 : tensor<?x?xf32>
  %r = tensor.rank %b : tensor<4x?xf32>
  return %back, %tight, %more, %known, %part, %d, %r
      : tensor<?x?xf32>, tensor<4x8xf32>, tensor<?x8xf32>, tensor<4x?xf32>, tensor<4x?xf32>, index, index
}

func.func @splats(%n: index, %x: i32) -> (tensor<3xf32>, tensor<?xf32>, tensor<i1>, tensor<2x3xi32>, tensor<?xi32>, i32) {
  %one = arith.constant 1.0 : f32
  %true = arith.constant true
  %c5 = arith.constant 5 : index
  %a = tensor.splat %one : tensor<3xf32>
  %b = tensor.splat %one[%c5] : tensor<?xf32>
  %c = tensor.splat %true : tensor<i1>
  %d = tensor.splat %x : tensor<6xi32>
  %e = tensor.expand_shape %d [[0, 1]] output_shape [2, 3] : tensor<6xi32> into tensor<2x3xi32>
  %f = tensor.splat %x[%n] : tensor<?xi32>
  %g = tensor.extract %f[%n] : tensor<?xi32>
  return %a, %b, %c, %e, %f, %g : tensor<3xf32>, tensor<?xf32>, tensor<i1>, tensor<2x3xi32>, tensor<?xi32>, i32
}

func.func @concats(%a: tensor<?x3xi8>, %b: tensor<2x?xi8>, %c: tensor<4x3xi8>)
    -> (tensor<?x3xi8>, tensor<?x?xi8>, tensor<?x?xi8>, tensor<?x?xi8>) {
  %one = tensor.concat dim(0) %a : (tensor<?x3xi8>) -> tensor<?x3xi8>
  %cast = tensor.concat dim(1) %c : (tensor<4x3xi8>) -> tensor<?x?xi8>
  %mixed = tensor.concat dim(0) %a, %b : (tensor<?x3xi8>, tensor<2x?xi8>) -> tensor<?x?xi8>
  %known = tensor.concat dim(0) %b, %c : (tensor<2x?xi8>, tensor<4x3xi8>) -> tensor<?x?xi8>
  return %one, %cast, %mixed, %known : tensor<?x3xi8>, tensor<?x?xi8>, tensor<?x?xi8>, tensor<?x?xi8>
}

func.func @concat_dims(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x5xf32>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %t = tensor.concat dim(0) %a, %b, %a : (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>) -> tensor<?x7xf32>
  %u = tensor.concat dim(1) %b, %c : (tensor<?x?xf32>, tensor<?x5xf32>) -> tensor<?x?xf32>
  %t0 = tensor.dim %t, %c0 : tensor<?x7xf32>
  %t1 = tensor.dim %t, %c1 : tensor<?x7xf32>
  %u0 = tensor.dim %u, %c0 : tensor<?x?xf32>
  %u1 = tensor.dim %u, %c1 : tensor<?x?xf32>
  return %t0, %t1, %u0, %u1 : index, index, index, index
}

func.func @pad_dims(%a: tensor<?x4x?xf32>, %l: index, %h: index, %x: f32) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %p = tensor.pad %a low[%l, %h, 1] high[%h, 2, 3] {
  ^bb0(%i: index, %j: index, %k: index):
    tensor.yield %x : f32
  } : tensor<?x4x?xf32> to tensor<?x?x9xf32>
  %d0 = tensor.dim %p, %c0 : tensor<?x?x9xf32>
  %d1 = tensor.dim %p, %c1 : tensor<?x?x9xf32>
  %d2 = tensor.dim %p, %c2 : tensor<?x?x9xf32>
  return %d0, %d1, %d2 : index, index, index
}

func.func @reshape_dims(%a: tensor<?x4x?xf32>, %b: tensor<?xf32>, %n: index) -> (index, index) {
  %c0 = arith.constant 0 : index
  %c = tensor.collapse_shape %a [[0, 1, 2]] : tensor<?x4x?xf32> into tensor<?xf32>
  %e = tensor.expand_shape %b [[0, 1]] output_shape [%n, 4] : tensor<?xf32> into tensor<?x4xf32>
  %d0 = tensor.dim %c, %c0 : tensor<?xf32>
  %d1 = tensor.dim %e, %c0 : tensor<?x4xf32>
  return %d0, %d1 : index, index
}

func.func @destination_dims(%a: tensor<?x?xf32>, %b: tensor<?x?xf32>, %c: tensor<?x?xf32>, %n: index, %x: f32)
    -> (index, index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %m = linalg.matmul ins(%a, %b : tensor<?x?xf32>, tensor<?x?xf32>) outs(%c : tensor<?x?xf32>) -> tensor<?x?xf32>
  %s = tensor.extract_slice %a[0, 0] [1, %n] [1, 1] : tensor<?x?xf32> to tensor<?xf32>
  %i = tensor.insert_slice %s into %b[0, 0] [%n, 1] [1, 1] : tensor<?xf32> into tensor<?x?xf32>
  %f = linalg.fill ins(%x : f32) outs(%i : tensor<?x?xf32>) -> tensor<?x?xf32>
  %v = tensor.splat %x[%n] : tensor<?xf32>
  %d0 = tensor.dim %m, %c0 : tensor<?x?xf32>
  %d1 = tensor.dim %m, %c1 : tensor<?x?xf32>
  %d2 = tensor.dim %s, %c0 : tensor<?xf32>
  %d3 = tensor.dim %f, %c1 : tensor<?x?xf32>
  %d4 = tensor.dim %v, %c0 : tensor<?xf32>
  return %d0, %d1, %d2, %d3, %d4 : index, index, index, index, index
}

func.func @pack_dims(%a: tensor<?x?xf32>, %d: tensor<?x?x4x?xf32>, %n: index, %x: f32, %e: tensor<?x?xf32>) -> (index, index, index) {
  %c0 = arith.constant 0 : index
  %c3 = arith.constant 3 : index
  %p = linalg.pack %a padding_value(%x : f32) inner_dims_pos = [0, 1] inner_tiles = [4, %n] into %d
      : tensor<?x?xf32> -> tensor<?x?x4x?xf32>
  %u = linalg.unpack %d inner_dims_pos = [0, 1] inner_tiles = [4, %n] into %e : tensor<?x?x4x?xf32> -> tensor<?x?xf32>
  %d0 = tensor.dim %p, %c0 : tensor<?x?x4x?xf32>
  %d1 = tensor.dim %p, %c3 : tensor<?x?x4x?xf32>
  %d2 = tensor.dim %u, %c0 : tensor<?x?xf32>
  return %d0, %d1, %d2 : index, index, index
}

func.func @shapes_as_data(%a: tensor<*xf32>, %s: tensor<?xindex>, %m: memref<*xf32>, %b: memref<?xi32>, %i: index, %c: i1)
    -> (index, index, index) {
  %c1 = arith.constant 1 : index
  %zero = arith.constant 0 : i32
  %r = tensor.reshape %a(%s) : (tensor<*xf32>, tensor<?xindex>) -> tensor<*xf32>
  %v = memref.reshape %m(%b) : (memref<*xf32>, memref<?xi32>) -> memref<*xf32>
  memref.store %zero, %b[%i] : memref<?xi32>
  %sum = scf.for %k = %c1 to %i step %c1 iter_args(%so_far = %i) -> index {
    %d = tensor.dim %r, %k : tensor<*xf32>
    %late = memref.dim %v, %k : memref<*xf32>
    %both = arith.muli %d, %late : index
    %next = arith.addi %so_far, %both : index
    scf.yield %next : index
  }
  %early = memref.dim %v, %i : memref<*xf32>
  %c3 = arith.constant 3 : index
  %fixed = memref.dim %v, %c3 : memref<*xf32>
  return %sum, %early, %fixed : index, index, index
}

func.func @some_amounts(%a: tensor<?x?x?xf32>, %k: index, %z: f32) -> tensor<?x?x?xf32> {
  %c2 = arith.constant 2 : index
  %s = tensor.cast %a : tensor<?x?x?xf32> to tensor<3x?x4xf32>
  %t = tensor.pad %s low[%c2, %c2, %k] high[1, %k, %c2] { ^bb0(%i: index, %j: index, %l: index): tensor.yield %z : f32 } : tensor<3x?x4xf32> to tensor<?x?x?xf32>
  return %t : tensor<?x?x?xf32>
}

func.func @negative_amount(%a: tensor<8xf32>, %z: f32) -> tensor<?xf32> {
  %m = arith.constant -2 : index
  %t = tensor.pad %a low[%m] high[1] { ^bb0(%i: index): tensor.yield %z : f32 } : tensor<8xf32> to tensor<?xf32>
  return %t : tensor<?xf32>
}

func.func @lone_inputs(%a: tensor<?xf32>, %b: tensor<4xf32>) -> (tensor<4xf32>, tensor<?xf32>, tensor<9x?xf32>) {
  %t = tensor.concat dim(0) %a : (tensor<?xf32>) -> tensor<4xf32>
  %u = tensor.concat dim(0) %b : (tensor<4xf32>) -> tensor<?xf32>
  %e = tensor.expand_shape %b [[0, 1]] output_shape [2, 2] : tensor<4xf32> into tensor<2x2xf32>
  %f = tensor.cast %e : tensor<2x2xf32> to tensor<?x2xf32>
  %v = tensor.concat dim(0) %f, %f : (tensor<?x2xf32>, tensor<?x2xf32>) -> tensor<9x?xf32>
  return %t, %u, %v : tensor<4xf32>, tensor<?xf32>, tensor<9x?xf32>
}

func.func @negative_operands(%a: tensor<?x?xi32>, %b: tensor<?x?xi32>, %m: memref<8x8xi32>) -> (tensor<?x?xi32>, memref<?x?xi32, strided<[8, 1], offset: ?>>) {
  %n = arith.constant -5 : index
  %o = arith.constant 2 : index
  %t = tensor.insert_slice %a into %b[%n, %o] [%o, %n] [%o, 1] : tensor<?x?xi32> into tensor<?x?xi32>
  %v = memref.subview %m[%o, %n] [%n, %o] [1, 1] : memref<8x8xi32> to memref<?x?xi32, strided<[8, 1], offset: ?>>
  return %t, %v : tensor<?x?xi32>, memref<?x?xi32, strided<[8, 1], offset: ?>>
}

func.func @constant_axis(%a: tensor<4xf32>, %s: tensor<2xi64>, %u: tensor<2xindex>) -> (index, index) {
  %c1 = arith.constant 1 : index
  %r = tensor.reshape %a(%s) : (tensor<4xf32>, tensor<2xi64>) -> tensor<?x?xf32>
  %q = tensor.reshape %a(%u) : (tensor<4xf32>, tensor<2xindex>) -> tensor<?x2xf32>
  %d = tensor.dim %r, %c1 : tensor<?x?xf32>
  %e = tensor.dim %q, %c1 : tensor<?x2xf32>
  return %d, %e : index, index
}

func.func @axis_defined_later(%a: memref<4xf32>, %s: memref<2xindex>, %i: index) -> (index, index) {
  %r = memref.reshape %a(%s) : (memref<4xf32>, memref<2xindex>) -> memref<?x?xf32>
  %c1 = arith.constant 1 : index
  %c0 = arith.constant 0 : index
  memref.store %i, %s[%c1] : memref<2xindex>
  %d = memref.dim %r, %c1 : memref<?x?xf32>
  %e = memref.dim %r, %c0 : memref<?x?xf32>
  return %d, %e : index, index
}

func.func @same_rank(%m: memref<?x3xf32>, %a: tensor<?x?xf32>, %n: index) -> (memref<?x3xf32>, tensor<?x?xf32>) {
  %x = memref.expand_shape %m [[0], [1]] output_shape [%n, 3] : memref<?x3xf32> into memref<?x3xf32>
  %y = tensor.expand_shape %a [[0], [1]] output_shape [%n, %n] : tensor<?x?xf32> into tensor<?x?xf32>
  return %x, %y : memref<?x3xf32>, tensor<?x?xf32>
}

func.func @other_constants(%d: tensor<?x4xf32>, %e: tensor<?xf32>, %n: index) -> (tensor<?x4xf32>, tensor<?xf32>, tensor<2x2xcomplex<f32>>, tensor<4xi1>, tensor<2xcomplex<f32>>, tensor<3xindex>) {
  %k = arith.constant dense<1.0> : tensor<8xf32>
  %l = arith.constant dense<1.0> : tensor<2x4xf32>
  %p = linalg.pack %k inner_dims_pos = [0] inner_tiles = [4] into %d : tensor<8xf32> -> tensor<?x4xf32>
  %u = linalg.unpack %l inner_dims_pos = [0] inner_tiles = [4] into %e : tensor<2x4xf32> -> tensor<?xf32>
  %c = arith.constant dense<[(1.0,2.0),(3.0,4.0),(5.0,6.0),(7.0,8.0)]> : tensor<4xcomplex<f32>>
  %x = tensor.expand_shape %c [[0, 1]] output_shape [2, 2] : tensor<4xcomplex<f32>> into tensor<2x2xcomplex<f32>>
  %b = arith.constant dense<[[true,false],[false,false]]> : tensor<2x2xi1>
  %y = tensor.collapse_shape %b [[0, 1]] : tensor<2x2xi1> into tensor<4xi1>
  %z = complex.constant [1.0 : f32, 2.0 : f32] : complex<f32>
  %w = tensor.splat %z : tensor<2xcomplex<f32>>
  %c3 = arith.constant 3 : index
  %i = tensor.splat %c3 : tensor<3xindex>
  return %p, %u, %x, %y, %w, %i : tensor<?x4xf32>, tensor<?xf32>, tensor<2x2xcomplex<f32>>, tensor<4xi1>, tensor<2xcomplex<f32>>, tensor<3xindex>
}

func.func @mixed_elements(%a: f32, %b: f32) -> (f32, f32, tensor<2xf32>) {
  %one = arith.constant 1.0 : f32
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c5 = arith.constant 5 : index
  %t = tensor.from_elements %a, %one, %b, %one, %one, %a : tensor<2x3xf32>
  %x = tensor.extract %t[%c1, %c0] : tensor<2x3xf32>
  %y = tensor.extract %t[%c5, %c0] : tensor<2x3xf32>
  %k = tensor.from_elements %one, %one : tensor<2xf32>
  return %x, %y, %k : f32, f32, tensor<2xf32>
}

func.func @through_users(%x: f32, %n: index) -> (tensor<?x?xf32>, index, tensor<?x?xf32>) {
  %c4 = arith.constant 4 : index
  %c0 = arith.constant 0 : index
  %e = tensor.empty(%c4, %n) : tensor<?x?xf32>
  %f = linalg.fill ins(%x : f32) outs(%e : tensor<?x?xf32>) -> tensor<?x?xf32>
  %d = tensor.dim %f, %c0 : tensor<?x?xf32>
  %m = arith.constant -4 : index
  %g = tensor.generate %m, %c4 { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<?x?xf32>
  return %f, %d, %g : tensor<?x?xf32>, index, tensor<?x?xf32>
}

func.func @computed_sizes(%a: tensor<?x?xf32>, %k: tensor<3x3xf32>, %o: tensor<?x?xf32>, %x: f32, %n: index, %b: tensor<4x?xf32>) -> (index, index, index, index) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %r = linalg.conv_2d ins(%a, %k : tensor<?x?xf32>, tensor<3x3xf32>) outs(%o : tensor<?x?xf32>) -> tensor<?x?xf32>
  %d = tensor.dim %r, %c1 : tensor<?x?xf32>
  %p = tensor.pad %b low[%c1, 0] high[2, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<4x?xf32> to tensor<?x?xf32>
  %e = tensor.dim %p, %c0 : tensor<?x?xf32>
  %f = tensor.dim %p, %c1 : tensor<?x?xf32>
  return %d, %e, %f, %f : index, index, index, index
}
