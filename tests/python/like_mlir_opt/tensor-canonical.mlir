// FLAGS: --canonicalize=test-convergence
// Slices, pads, reshapes and single elements.

func.func @elements(%a: f32, %b: f32, %c: f32, %d: f32, %e: f32, %f: f32, %t: tensor<4xi32>, %i: index)
    -> (f32, f32, f32, f32, index, tensor<?xi32>, tensor<3xi32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c2 = arith.constant 2 : index
  %seven = arith.constant 7 : i32
  %sevens = arith.constant dense<7> : tensor<3xi32>
  %all = tensor.from_elements %a, %b, %c, %d, %e, %f : tensor<3x2xf32>
  %one = tensor.from_elements %a : tensor<f32>
  %x = tensor.extract %all[%c2, %c0] : tensor<3x2xf32>
  %y = tensor.extract %all[%c0, %c1] : tensor<3x2xf32>
  %z = tensor.extract %one[] : tensor<f32>
  %open = tensor.extract %all[%i, %c1] : tensor<3x2xf32>
  %indices = arith.index_cast %t : tensor<4xi32> to tensor<4xindex>
  %index = tensor.extract %indices[%i] : tensor<4xindex>
  %loose = tensor.cast %t : tensor<4xi32> to tensor<?xi32>
  %new = tensor.insert %seven into %loose[%i] : tensor<?xi32>
  %same = tensor.insert %seven into %sevens[%i] : tensor<3xi32>
  return %x, %y, %z, %open, %index, %new, %same : f32, f32, f32, f32, index, tensor<?xi32>, tensor<3xi32>
}

func.func @constant_slices(%a: tensor<?x?x?xf32>, %b: tensor<8x8xf32>, %n: index)
    -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<8x8xf32>) {
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %c9 = arith.constant 9 : index
  %minus = arith.constant -2 : index
  %x = tensor.extract_slice %a[%c1, %n, %c3] [%c3, 1, %n] [%c1, %n, %minus] : tensor<?x?x?xf32> to tensor<?x?xf32>
  %y = tensor.extract_slice %b[%minus, %c1] [%c3, %minus] [1, 1] : tensor<8x8xf32> to tensor<?x?xf32>
  %outside = tensor.extract_slice %b[%c3, 0] [%c9, %n] [1, 1] : tensor<8x8xf32> to tensor<?x?xf32>
  %loose = tensor.cast %b : tensor<8x8xf32> to tensor<?x?xf32>
  %z = tensor.extract_slice %loose[0, %n] [%n, %n] [1, 1] : tensor<?x?xf32> to tensor<?x?xf32>
  %whole = tensor.extract_slice %b[0, 0] [8, 8] [1, 1] : tensor<8x8xf32> to tensor<8x8xf32>
  return %x, %y, %outside, %z, %whole : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<8x8xf32>
}

func.func @unreachable_slice(%a: tensor<?xf32>, %m: memref<?xf32>, %c: i1) -> (tensor<?xf32>, memref<?xf32, strided<[?], offset: ?>>) {
  %c2 = arith.constant 2 : index
  %minus = arith.constant -1 : index
  %false = arith.constant false
  %r = scf.if %false -> tensor<?xf32> {
    %s = tensor.extract_slice %a[%minus] [%minus] [%c2] : tensor<?xf32> to tensor<?xf32>
    scf.yield %s : tensor<?xf32>
  } else {
    %s = tensor.insert_slice %a into %a[%c2] [%minus] [%c2] : tensor<?xf32> into tensor<?xf32>
    scf.yield %s : tensor<?xf32>
  }
  %v = memref.subview %m[%minus] [%c2] [%c2] : memref<?xf32> to memref<?xf32, strided<[?], offset: ?>>
  return %r, %v : tensor<?xf32>, memref<?xf32, strided<[?], offset: ?>>
}

func.func @insertions(%a: tensor<?xf32>, %b: tensor<4xf32>, %d: tensor<8x8xf32>, %e: tensor<0xf32>, %n: index)
    -> (tensor<8x8xf32>, tensor<?x?xf32>, tensor<8x8xf32>, tensor<8x8xf32>, tensor<4xf32>, tensor<4xf32>) {
  %c2 = arith.constant 2 : index
  %x = tensor.insert_slice %a into %d[%c2, %n] [1, %c2] [1, 1] : tensor<?xf32> into tensor<8x8xf32>
  %source = tensor.cast %b : tensor<4xf32> to tensor<?xf32>
  %dest = tensor.cast %d : tensor<8x8xf32> to tensor<?x?xf32>
  %y = tensor.insert_slice %source into %dest[0, %n] [%n, 1] [1, 1] : tensor<?xf32> into tensor<?x?xf32>
  %part = tensor.extract_slice %d[%n, 0] [1, 4] [1, 1] : tensor<8x8xf32> to tensor<4xf32>
  %same = tensor.insert_slice %part into %d[%n, 0] [1, 4] [1, 1] : tensor<4xf32> into tensor<8x8xf32>
  %first = tensor.insert_slice %part into %d[0, %n] [1, 4] [1, 1] : tensor<4xf32> into tensor<8x8xf32>
  %second = tensor.insert_slice %b into %first[0, %n] [1, 4] [1, 1] : tensor<4xf32> into tensor<8x8xf32>
  %back = tensor.extract_slice %second[0, %n] [1, 4] [1, 1] : tensor<8x8xf32> to tensor<4xf32>
  %nothing = tensor.insert_slice %e into %b[1] [0] [1] : tensor<0xf32> into tensor<4xf32>
  return %x, %y, %same, %second, %back, %nothing
      : tensor<8x8xf32>, tensor<?x?xf32>, tensor<8x8xf32>, tensor<8x8xf32>, tensor<4xf32>, tensor<4xf32>
}

func.func @encoded(%a: tensor<?x?xf32, "e">, %d: tensor<?x?xf32, "e">, %n: index) -> (tensor<?x?xf32, "e">, tensor<?x2xf32, "e">) {
  %c2 = arith.constant 2 : index
  %x = tensor.insert_slice %a into %d[0, 0] [%c2, %n] [1, 1] : tensor<?x?xf32, "e"> into tensor<?x?xf32, "e">
  %y = tensor.extract_slice %a[0, 0] [%c2, 2] [1, 1] : tensor<?x?xf32, "e"> to tensor<?x2xf32, "e">
  return %x, %y : tensor<?x?xf32, "e">, tensor<?x2xf32, "e">
}

func.func @in_parallel(%a: tensor<?xf32>, %d: tensor<8xf32>) -> tensor<8xf32> {
  %c1 = arith.constant 1 : index
  %r = scf.forall (%i) in (8) shared_outs(%o = %d) -> tensor<8xf32> {
    scf.forall.in_parallel {
      tensor.parallel_insert_slice %a into %o[%i] [%c1] [%c1] : tensor<?xf32> into tensor<8xf32>
    }
  }
  return %r : tensor<8xf32>
}

func.func @pads(%a: tensor<4x5xf32>, %b: tensor<?x5xf32>, %n: index, %x: f32)
    -> (tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<4x5xf32>, tensor<?x?xf32>, tensor<9x7xf32>) {
  %c0 = arith.constant 0 : index
  %c1 = arith.constant 1 : index
  %c3 = arith.constant 3 : index
  %all = tensor.pad %a low[%c1, %c0] high[%c3, %c1] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<4x5xf32> to tensor<?x?xf32>
  %some = tensor.pad %b nofold low[%n, %c3] high[%c1, 2] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<?x5xf32> to tensor<?x?xf32>
  %none = tensor.pad %b low[%c1, %n] high[%c1, %c3] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<?x5xf32> to tensor<?x?xf32>
  %zero = tensor.pad %b low[%c0, 0] high[0, %c0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<?x5xf32> to tensor<?x?xf32>
  %kept = tensor.pad %a nofold low[0, 0] high[0, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<4x5xf32> to tensor<4x5xf32>
  %loose = tensor.cast %a : tensor<4x5xf32> to tensor<?x?xf32>
  %of_cast = tensor.pad %loose low[1, %n] high[1, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<?x?xf32> to tensor<?x?xf32>
  %open = tensor.pad %b low[%n, 1] high[0, 1] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 }
      : tensor<?x5xf32> to tensor<?x7xf32>
  %told = tensor.cast %open : tensor<?x7xf32> to tensor<9x7xf32>
  return %all, %some, %none, %zero, %kept, %of_cast, %told
      : tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<?x?xf32>, tensor<4x5xf32>, tensor<?x?xf32>, tensor<9x7xf32>
}

func.func @pad_of_pad(%a: tensor<?x5xf32>, %n: index, %m: index, %x: f32) -> tensor<?x9xf32> {
  %p = tensor.pad %a low[%n, 1] high[2, 0] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<?x5xf32> to tensor<?x6xf32>
  %q = tensor.pad %p low[%m, 1] high[%n, 2] { ^bb0(%i: index, %j: index): tensor.yield %x : f32 } : tensor<?x6xf32> to tensor<?x9xf32>
  return %q : tensor<?x9xf32>
}

func.func @rank_zero(%a: tensor<f32>, %b: tensor<1x1xf32>, %m: memref<f32>, %k: memref<1x1xf32>)
    -> (tensor<f32>, tensor<f32>, tensor<1x1x1xf32>, tensor<1xf32>, memref<f32>, memref<f32>, tensor<f32>) {
  %x = tensor.expand_shape %a [] output_shape [] : tensor<f32> into tensor<f32>
  %y = tensor.collapse_shape %a [] : tensor<f32> into tensor<f32>
  %scalar = tensor.collapse_shape %b [] : tensor<1x1xf32> into tensor<f32>
  %more = tensor.expand_shape %scalar [] output_shape [1, 1, 1] : tensor<f32> into tensor<1x1x1xf32>
  %units = tensor.expand_shape %a [] output_shape [1, 1] : tensor<f32> into tensor<1x1xf32>
  %fewer = tensor.collapse_shape %units [[0, 1]] : tensor<1x1xf32> into tensor<1xf32>
  %same = memref.collapse_shape %m [] : memref<f32> into memref<f32>
  %flat = memref.collapse_shape %k [] : memref<1x1xf32> into memref<f32>
  %one = tensor.collapse_shape %b [[0, 1]] : tensor<1x1xf32> into tensor<1xf32>
  %none = tensor.collapse_shape %one [] : tensor<1xf32> into tensor<f32>
  return %x, %y, %more, %fewer, %same, %flat, %none
      : tensor<f32>, tensor<f32>, tensor<1x1x1xf32>, tensor<1xf32>, memref<f32>, memref<f32>, tensor<f32>
}

func.func @reshape_pairs(%a: tensor<?x?x4xf32>, %b: tensor<?x12xf32>, %c: tensor<2x3x4x5xf32>, %n: index, %m: index)
    -> (tensor<?xf32>, tensor<?x2x3x2xf32>, tensor<?x12xf32>, tensor<?x3x4xf32>, tensor<6x4x5xf32>, tensor<?x?x4xf32>, tensor<?xf32>) {
  %a1 = tensor.collapse_shape %a [[0], [1, 2]] : tensor<?x?x4xf32> into tensor<?x?xf32>
  %a2 = tensor.collapse_shape %a1 [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %b1 = tensor.expand_shape %b [[0], [1, 2]] output_shape [%n, 6, 2] : tensor<?x12xf32> into tensor<?x6x2xf32>
  %b2 = tensor.expand_shape %b1 [[0], [1, 2], [3]] output_shape [%n, 2, 3, 2] : tensor<?x6x2xf32> into tensor<?x2x3x2xf32>
  %b3 = tensor.collapse_shape %b1 [[0], [1, 2]] : tensor<?x6x2xf32> into tensor<?x12xf32>
  %b4 = tensor.expand_shape %b [[0], [1, 2, 3]] output_shape [%n, 3, 2, 2] : tensor<?x12xf32> into tensor<?x3x2x2xf32>
  %b5 = tensor.collapse_shape %b4 [[0], [1], [2, 3]] : tensor<?x3x2x2xf32> into tensor<?x3x4xf32>
  %c1 = tensor.collapse_shape %c [[0, 1, 2], [3]] : tensor<2x3x4x5xf32> into tensor<24x5xf32>
  %c2 = tensor.expand_shape %c1 [[0, 1], [2]] output_shape [6, 4, 5] : tensor<24x5xf32> into tensor<6x4x5xf32>
  %flat = tensor.collapse_shape %a [[0, 1], [2]] : tensor<?x?x4xf32> into tensor<?x4xf32>
  %other = tensor.expand_shape %flat [[0, 1], [2]] output_shape [%n, %m, 4] : tensor<?x4xf32> into tensor<?x?x4xf32>
  %b6 = tensor.collapse_shape %b1 [[0, 1, 2]] : tensor<?x6x2xf32> into tensor<?xf32>
  return %a2, %b2, %b3, %b5, %c2, %other, %b6
      : tensor<?xf32>, tensor<?x2x3x2xf32>, tensor<?x12xf32>, tensor<?x3x4xf32>, tensor<6x4x5xf32>, tensor<?x?x4xf32>, tensor<?xf32>
}

func.func @reshapes_of_casts(%a: tensor<8x12xf32>, %x: f32, %y: f32) -> (tensor<?xf32>, tensor<?x?x?xf32>, tensor<2x1xf32>) {
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %c12 = arith.constant 12 : index
  %loose = tensor.cast %a : tensor<8x12xf32> to tensor<?x?xf32>
  %flat = tensor.collapse_shape %loose [[0, 1]] : tensor<?x?xf32> into tensor<?xf32>
  %split = tensor.expand_shape %loose [[0, 1], [2]] output_shape [%c2, %c4, %c12] : tensor<?x?xf32> into tensor<?x?x?xf32>
  %pair = tensor.from_elements %x, %y : tensor<2xf32>
  %column = tensor.expand_shape %pair [[0, 1]] output_shape [2, 1] : tensor<2xf32> into tensor<2x1xf32>
  return %flat, %split, %column : tensor<?xf32>, tensor<?x?x?xf32>, tensor<2x1xf32>
}

func.func @of_constants(%shape: tensor<2xi32>, %places: tensor<3x1xindex>, %n: index)
    -> (tensor<3x8xi16>, tensor<?x?xi16>, tensor<2xi16>, tensor<?xi16>, tensor<3x6xi16>, tensor<3x1x2xi8>, tensor<6xi8>) {
  %splat = arith.constant dense<5> : tensor<4x6xi16>
  %table = arith.constant dense<[[1, 2, 3], [4, 5, 6]]> : tensor<2x3xi8>
  %a = tensor.reshape %splat(%shape) : (tensor<4x6xi16>, tensor<2xi32>) -> tensor<3x8xi16>
  %b = tensor.reshape %splat(%shape) : (tensor<4x6xi16>, tensor<2xi32>) -> tensor<?x?xi16>
  %c = tensor.extract_slice %splat[%n, 0] [1, 2] [1, 2] : tensor<4x6xi16> to tensor<2xi16>
  %d = tensor.extract_slice %splat[0, 0] [1, %n] [1, 1] : tensor<4x6xi16> to tensor<?xi16>
  %e = tensor.gather %splat[%places] gather_dims([0]) : (tensor<4x6xi16>, tensor<3x1xindex>) -> tensor<3x6xi16>
  %f = tensor.collapse_shape %table [[0, 1]] : tensor<2x3xi8> into tensor<6xi8>
  %g = tensor.expand_shape %f [[0, 1, 2]] output_shape [3, 1, 2] : tensor<6xi8> into tensor<3x1x2xi8>
  return %a, %b, %c, %d, %e, %g, %f
      : tensor<3x8xi16>, tensor<?x?xi16>, tensor<2xi16>, tensor<?xi16>, tensor<3x6xi16>, tensor<3x1x2xi8>, tensor<6xi8>
}

func.func @reshapes_by_data(%a: tensor<?x4xf32>, %b: tensor<?xf32>, %s1: tensor<1xindex>, %s2: tensor<2xindex>)
    -> (tensor<?x4xf32>, tensor<?xf32>, tensor<?x?xf32>) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %rows = tensor.dim %a, %c0 : tensor<?x4xf32>
  %own = tensor.from_elements %rows, %c4 : tensor<2xindex>
  %x = tensor.reshape %a(%own) : (tensor<?x4xf32>, tensor<2xindex>) -> tensor<?x4xf32>
  %y = tensor.reshape %b(%s1) : (tensor<?xf32>, tensor<1xindex>) -> tensor<?xf32>
  %flat = tensor.reshape %a(%s1) : (tensor<?x4xf32>, tensor<1xindex>) -> tensor<?xf32>
  %z = tensor.reshape %flat(%s2) : (tensor<?xf32>, tensor<2xindex>) -> tensor<?x?xf32>
  return %x, %y, %z : tensor<?x4xf32>, tensor<?xf32>, tensor<?x?xf32>
}

func.func @dead_block(%a: tensor<?xi32>) -> tensor<?xi32> {
  return %a : tensor<?xi32>
^dead:
  %n = arith.constant -5 : index
  %t = tensor.extract_slice %a[%n] [%n] [1] : tensor<?xi32> to tensor<?xi32>
  return %t : tensor<?xi32>
}
