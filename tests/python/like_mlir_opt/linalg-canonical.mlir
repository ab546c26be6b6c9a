// FLAGS: --canonicalize
!any = tensor<?x?xf32>
#same = affine_map<(i, j) -> (i, j)>
func.func @casts(%a: tensor<2x3xf32>, %b: !any, %c: !any) -> !any {
  %forgotten = tensor.cast %a : tensor<2x3xf32> to !any
  %r = linalg.matmul ins(%forgotten, %b : !any, !any) outs(%c : !any) -> !any
  return %r : !any
}
func.func @result_cast(%x: f32, %c: !any) -> tensor<4x?xf32> {
  %r = linalg.fill ins(%x : f32) outs(%c : !any) -> !any
  %known = tensor.cast %r : !any to tensor<4x?xf32>
  return %known : tensor<4x?xf32>
}
func.func @identity(%a: !any, %b: !any) -> !any {
  %r = linalg.generic {indexing_maps = [#same, #same], iterator_types = ["parallel", "parallel"]}
      ins(%a : !any) outs(%b : !any) {
  ^bb0(%in: f32, %out: f32):
    linalg.yield %in : f32
  } -> !any
  return %r : !any
}
func.func @buffers(%a: memref<4xf32>, %b: memref<?xf32>, %none: memref<0xf32>, %x: f32) {
  %forgotten = memref.cast %a : memref<4xf32> to memref<?xf32>
  linalg.copy ins(%forgotten : memref<?xf32>) outs(%b : memref<?xf32>)
  linalg.copy ins(%b : memref<?xf32>) outs(%b : memref<?xf32>)
  linalg.fill ins(%x : f32) outs(%none : memref<0xf32>)
  return
}
func.func @transposes(%a: tensor<2x3x4xf32>, %b: tensor<3x2x4xf32>, %c: tensor<3x4x2xf32>) -> tensor<3x4x2xf32> {
  %t = linalg.transpose ins(%a : tensor<2x3x4xf32>) outs(%b : tensor<3x2x4xf32>) permutation = [1, 0, 2]
  %u = linalg.transpose ins(%t : tensor<3x2x4xf32>) outs(%c : tensor<3x4x2xf32>) permutation = [0, 2, 1]
  return %u : tensor<3x4x2xf32>
}
func.func @broadcasts(%a: tensor<2xf32>, %b: tensor<2x4xf32>, %c: tensor<2x3x4xf32>) -> tensor<2x3x4xf32> {
  %t = linalg.broadcast ins(%a : tensor<2xf32>) outs(%b : tensor<2x4xf32>) dimensions = [1]
  %u = linalg.broadcast ins(%t : tensor<2x4xf32>) outs(%c : tensor<2x3x4xf32>) dimensions = [1]
  return %u : tensor<2x3x4xf32>
}
func.func @swap(%a: tensor<2x4xf32>, %b: tensor<2x3x4xf32>, %c: tensor<4x2x3xf32>) -> tensor<4x2x3xf32> {
  %t = linalg.broadcast ins(%a : tensor<2x4xf32>) outs(%b : tensor<2x3x4xf32>) dimensions = [1]
  %u = linalg.transpose ins(%t : tensor<2x3x4xf32>) outs(%c : tensor<4x2x3xf32>) permutation = [2, 0, 1]
  return %u : tensor<4x2x3xf32>
}
func.func @fills(%x: f32, %a: tensor<2x4xf32>, %b: tensor<4x2xf32>) -> (tensor<8xf32>, tensor<4x2xf32>, tensor<3x4xf32>) {
  %f = linalg.fill ins(%x : f32) outs(%a : tensor<2x4xf32>) -> tensor<2x4xf32>
  %flat = tensor.collapse_shape %f [[0, 1]] : tensor<2x4xf32> into tensor<8xf32>
  %t = linalg.transpose ins(%f : tensor<2x4xf32>) outs(%b : tensor<4x2xf32>) permutation = [1, 0]
  %p = tensor.pad %f low[1, 0] high[0, 0] {
  ^bb0(%i: index, %j: index):
    tensor.yield %x : f32
  } : tensor<2x4xf32> to tensor<3x4xf32>
  return %flat, %t, %p : tensor<8xf32>, tensor<4x2xf32>, tensor<3x4xf32>
}
