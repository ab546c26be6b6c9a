// FLAGS: --expand-strided-metadata
// FLAGS: --fold-memref-alias-ops

!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @subviews(%a: !any, %b: memref<8x16xf32>, %i: index, %j: index, %x: f32) -> (f32, memref<2xf32, strided<[1], offset: ?>>) {
  %s = memref.subview %a[%i, 2] [%j, %j] [2, %i] : !any to !any
  %y = memref.load %s[%j, %i] : !any
  %rows = memref.subview %b[%i, 4] [4, 8] [1, 1] : memref<8x16xf32> to memref<4x8xf32, strided<[16, 1], offset: ?>>
  %row = memref.subview %rows[1, %j] [1, 2] [1, 1] : memref<4x8xf32, strided<[16, 1], offset: ?>> to memref<2xf32, strided<[1], offset: ?>>
  memref.store %x, %s[%i, %j] : !any
  return %y, %row : f32, memref<2xf32, strided<[1], offset: ?>>
}

func.func @reshapes(%a: memref<?x6xf32>, %n: index) -> (memref<?xf32>, memref<?x2x3xf32>, memref<2xf32, strided<[1], offset: 3>>) {
  %c = memref.collapse_shape %a [[0, 1]] : memref<?x6xf32> into memref<?xf32>
  %e = memref.expand_shape %a [[0], [1, 2]] output_shape [%n, 2, 3] : memref<?x6xf32> into memref<?x2x3xf32>
  %new = memref.alloc(%n) : memref<?xf32>
  %s = memref.subview %new[3] [2] [1] : memref<?xf32> to memref<2xf32, strided<[1], offset: 3>>
  return %c, %e, %s : memref<?xf32>, memref<?x2x3xf32>, memref<2xf32, strided<[1], offset: 3>>
}
