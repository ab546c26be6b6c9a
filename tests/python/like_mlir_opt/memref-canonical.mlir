// FLAGS: --canonicalize=test-convergence

func.func @allocations(%n: index, %x: f32) -> (memref<?x?xf32>, memref<?xf32>, index) {
  %c0 = arith.constant 0 : index
  %c4 = arith.constant 4 : index
  %minus = arith.constant -1 : index
  %a = memref.alloc(%n, %c4) {alignment = 32} : memref<?x?xf32>
  %b = memref.alloc(%minus) : memref<?xf32>
  %unread = memref.alloc(%n) : memref<?xf32>
  memref.store %x, %unread[%n] : memref<?xf32>
  memref.dealloc %unread : memref<?xf32>
  %d = memref.dim %a, %c0 : memref<?x?xf32>
  return %a, %b, %d : memref<?x?xf32>, memref<?xf32>, index
}

func.func @casts(%a: memref<4xf32>, %b: memref<?xf32>, %e: memref<0xf32>, %i: index) -> (memref<*xf32>, f32) {
  %loose = memref.cast %a : memref<4xf32> to memref<?xf32, strided<[?], offset: ?>>
  %tight = memref.cast %b : memref<?xf32> to memref<4xf32>
  %x = memref.load %tight[%i] : memref<4xf32>
  memref.store %x, %loose[%i] : memref<?xf32, strided<[?], offset: ?>>
  memref.copy %loose, %tight : memref<?xf32, strided<[?], offset: ?>> to memref<4xf32>
  memref.copy %b, %b : memref<?xf32> to memref<?xf32>
  memref.copy %e, %b : memref<0xf32> to memref<?xf32>
  memref.dealloc %tight : memref<4xf32>
  %any = memref.cast %loose : memref<?xf32, strided<[?], offset: ?>> to memref<*xf32>
  return %any, %x : memref<*xf32>, f32
}

!any = memref<?x?xf32, strided<[?, ?], offset: ?>>
func.func @subviews(%a: memref<8x16xf32>, %n: index) -> (!any, !any, memref<?xf32, strided<[?], offset: ?>>, memref<8x16xf32, strided<[16, 1]>>, index) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %x = memref.subview %a[%c2, %c0] [%c2, %n] [%c2, %c2] : memref<8x16xf32> to !any
  %loose = memref.cast %a : memref<8x16xf32> to !any
  %y = memref.subview %loose[%n, 0] [%n, %n] [1, 1] : !any to !any
  %row = memref.subview %loose[%c2, 1] [1, %c2] [1, 1] : !any to memref<?xf32, strided<[?], offset: ?>>
  %all = memref.subview %a[0, 0] [8, 16] [1, 1] : memref<8x16xf32> to memref<8x16xf32, strided<[16, 1]>>
  %d = memref.dim %y, %c0 : !any
  return %x, %y, %row, %all, %d : !any, !any, memref<?xf32, strided<[?], offset: ?>>, memref<8x16xf32, strided<[16, 1]>>, index
}

func.func @views(%a: memref<4x?xf32>, %b: memref<64xi8>, %c: memref<4x6xf32>, %n: index)
    -> (memref<4x?xf32>, index, index, !any, memref<?xf32>, memref<?xf32>, memref<?x?x?xf32>) {
  %c3 = arith.constant 3 : index
  %c2 = arith.constant 2 : index
  %c6 = arith.constant 6 : index
  %base, %offset, %sizes:2, %strides:2 = memref.extract_strided_metadata %a : memref<4x?xf32> -> memref<f32>, index, index, index, index, index
  %same = memref.reinterpret_cast %base to offset: [0], sizes: [4, %sizes#1], strides: [%strides#0, 1] : memref<f32> to memref<4x?xf32>
  %other = memref.reinterpret_cast %base to offset: [%c3], sizes: [%c3, %n], strides: [%n, %strides#1] : memref<f32> to !any
  %view = memref.view %b[%n][%c3] : memref<64xi8> to memref<?xf32>
  %loose = memref.cast %c : memref<4x6xf32> to memref<?x?xf32>
  %flat = memref.collapse_shape %loose [[0, 1]] : memref<?x?xf32> into memref<?xf32>
  %split = memref.expand_shape %loose [[0, 1], [2]] output_shape [%c2, %c2, %c6] : memref<?x?xf32> into memref<?x?x?xf32>
  return %same, %offset, %sizes#0, %other, %view, %flat, %split : memref<4x?xf32>, index, index, !any, memref<?xf32>, memref<?xf32>, memref<?x?x?xf32>
}

func.func @borders(%t: tensor<4xf32>, %m: memref<?xf32, strided<[?], offset: ?>>, %k: memref<4xf32>, %i: index)
    -> (tensor<4xf32>, memref<?xf32>, memref<4xf32, strided<[?], offset: ?>>, index, tensor<?xf32>, memref<?xf32>, f32) {
  %c0 = arith.constant 0 : index
  %c5 = arith.constant 5 : index
  %b = bufferization.to_buffer %t : tensor<4xf32> to memref<4xf32>
  %same = bufferization.to_tensor %b : memref<4xf32> to tensor<4xf32>
  %u = bufferization.to_tensor %m : memref<?xf32, strided<[?], offset: ?>> to tensor<?xf32>
  %copied = bufferization.to_buffer %u : tensor<?xf32> to memref<?xf32>
  %v = bufferization.to_tensor %k : memref<4xf32> to tensor<4xf32>
  %cast = bufferization.to_buffer %v : tensor<4xf32> to memref<4xf32, strided<[?], offset: ?>>
  %d = tensor.dim %u, %c0 : tensor<?xf32>
  %new = bufferization.alloc_tensor(%c5) : tensor<?xf32>
  %loose = tensor.cast %t : tensor<4xf32> to tensor<?xf32>
  %open = bufferization.to_buffer %loose : tensor<?xf32> to memref<?xf32>
  %read = bufferization.to_buffer %t read_only : tensor<4xf32> to memref<4xf32>
  %x = memref.load %read[%i] : memref<4xf32>
  return %same, %copied, %cast, %d, %new, %open, %x
      : tensor<4xf32>, memref<?xf32>, memref<4xf32, strided<[?], offset: ?>>, index, tensor<?xf32>, memref<?xf32>, f32
}

func.func @deallocs(%a: memref<2xf32>, %b: memref<2xf32>, %k: memref<2xf32>, %p: i1, %q: i1) -> (i1, i1, i1, memref<2xf32>) {
  %false = arith.constant false
  %unused = memref.alloc() : memref<2xf32>
  %r:2 = bufferization.dealloc (%a, %b, %a, %unused : memref<2xf32>, memref<2xf32>, memref<2xf32>, memref<2xf32>)
      if (%p, %false, %q, %p) retain (%k, %k : memref<2xf32>, memref<2xf32>)
  %s = bufferization.dealloc retain (%k : memref<2xf32>)
  %clone = bufferization.clone %b : memref<2xf32> to memref<2xf32>
  memref.dealloc %b : memref<2xf32>
  return %r#0, %r#1, %s, %clone : i1, i1, i1, memref<2xf32>
}
