// FLAGS: --convert-linalg-to-loops
// FLAGS: --convert-linalg-to-parallel-loops
// FLAGS: --convert-linalg-to-affine-loops
// FLAGS: --convert-linalg-to-std
// FLAGS: --linalg-generalize-named-ops
func.func @a(%a: memref<1x?xf32>, %b: memref<?x4xf32>,
    %c: memref<1x4xf32, strided<[?,2], offset: ?>>, %i: memref<1x9x2xf32>,
    %k: memref<3x2x2xf32>, %o: memref<1x4x2xf32>, %d: memref<?xf32>, %e: memref<9xf32>, %s: memref<f32>,
    %x: f32, %z: memref<0xf32>) {
  linalg.matmul ins(%a, %b : memref<1x?xf32>, memref<?x4xf32>)
    outs(%c : memref<1x4xf32, strided<[?,2], offset: ?>>)
  linalg.conv_1d_nwc_wcf {strides = dense<2> : tensor<1xi64>}
    ins(%i, %k : memref<1x9x2xf32>, memref<3x2x2xf32>) outs(%o : memref<1x4x2xf32>)
  linalg.copy ins(%d : memref<?xf32>) outs(%e : memref<9xf32>)
  linalg.dot ins(%e, %d : memref<9xf32>, memref<?xf32>) outs(%s : memref<f32>)
  linalg.fill ins(%x : f32) outs(%b : memref<?x4xf32>)
  linalg.fill ins(%x : f32) outs(%z : memref<0xf32>)
  linalg.generic {indexing_maps=[affine_map<(i)->(i)>], iterator_types=["parallel"], library_call="foo"}
    outs(%e : memref<9xf32>) { ^bb0(%y: f32): linalg.yield %x : f32 }
  return
}
