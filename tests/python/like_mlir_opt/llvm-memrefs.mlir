// FLAGS: --finalize-memref-to-llvm
// FLAGS: --convert-func-to-llvm --finalize-memref-to-llvm
// FLAGS: --finalize-memref-to-llvm --convert-arith-to-llvm --convert-func-to-llvm --reconcile-unrealized-casts
memref.global "private" constant @g : memref<2x2xi32> = dense<[[1,2],[3,4]]> {alignment = 64}
memref.global "private" @s : memref<f32> = dense<1.0>
memref.global "private" @ext : memref<4xf32>
func.func @f(%m: memref<?x4xf32>, %s: memref<4x?xf32, strided<[?, 2], offset: ?>>, %n: index, %x: f32, %u: memref<*xf32>, %b: memref<?xi8>) {
  %c1 = arith.constant 1 : index
  %a = memref.alloc(%n) : memref<3x?x4xf32>
  %a2 = memref.alloc() {alignment = 64} : memref<3x4xf32>
  %a3 = memref.alloca() {alignment = 16} : memref<f32>
  memref.store %x, %m[%n, %c1] : memref<?x4xf32>
  %l = memref.load %s[%n, %c1] : memref<4x?xf32, strided<[?, 2], offset: ?>>
  %l2 = memref.load %a3[] : memref<f32>
  memref.dealloc %a : memref<3x?x4xf32>
  %d = memref.dim %s, %c1 : memref<4x?xf32, strided<[?, 2], offset: ?>>
  %d2 = memref.dim %s, %n : memref<4x?xf32, strided<[?, 2], offset: ?>>
  %d3 = memref.dim %u, %n : memref<*xf32>
  %r = memref.rank %u : memref<*xf32>
  %c = memref.cast %m : memref<?x4xf32> to memref<?x?xf32>
  %c2 = memref.cast %m : memref<?x4xf32> to memref<*xf32>
  %c3 = memref.cast %u : memref<*xf32> to memref<?xf32>
  %g = memref.get_global @g : memref<2x2xi32>
  memref.copy %m, %a2 : memref<?x4xf32> to memref<3x4xf32>
  memref.copy %s, %m : memref<4x?xf32, strided<[?, 2], offset: ?>> to memref<?x4xf32>
  %ri = memref.reinterpret_cast %m to offset: [%n], sizes: [2], strides: [%n] : memref<?x4xf32> to memref<2xf32, strided<[?], offset: ?>>
  %e:6 = memref.extract_strided_metadata %m : memref<?x4xf32> -> memref<f32>, index, index, index, index, index
  %p = memref.extract_aligned_pointer_as_index %m : memref<?x4xf32> -> index
  %v = memref.view %b[%n][%n] : memref<?xi8> to memref<2x?xf32>
  memref.prefetch %a3[], read, locality<3>, data : memref<f32>
  return
}
