// FLAGS: --symbol-dce
// FLAGS: --linalg-generalize-named-ops
// FLAGS: --convert-linalg-to-loops
!m = memref<4x4xf32>
!v = memref<4xf32>
#a = affine_map<(m, n, k) -> (k, m)>
#b = affine_map<(m, n, k) -> (k, n)>
#c = affine_map<(m, n, k) -> (m, n)>
func.func @f(%m: !m, %n: !m, %v: !v, %h: memref<4x4xi8>, %z: memref<4x4xcomplex<f64>>) {
  linalg.matmul indexing_maps = [#a, #b, #c] {cast = #linalg.type_fn<cast_unsigned>}
    ins(%h, %m : memref<4x4xi8>, !m) outs(%n : !m)
  linalg.contract indexing_maps = [#b, #a, #c] ins(%m, %m : !m, !m) outs(%n : !m)
  linalg.elementwise kind=#linalg.elementwise_kind<exp>
    indexing_maps = [affine_map<(i, j) -> (j)>, affine_map<(i, j) -> (i, j)>] ins(%v : !v) outs(%n : !m)
  linalg.transpose ins(%m : !m) outs(%n : !m) permutation = [1, 0]
  linalg.broadcast ins(%v : !v) outs(%n : !m) dimensions = [1]
  linalg.reduce { arith.subf } ins(%m : !m) outs(%v : !v) dimensions = [0]
  linalg.map { arith.divf {fastmath = #arith.fastmath<fast>} } ins(%m, %n : !m, !m) outs(%n : !m)
  linalg.copy ins(%h : memref<4x4xi8>) outs(%n : !m)
  linalg.add ins(%z, %z : memref<4x4xcomplex<f64>>, memref<4x4xcomplex<f64>>) outs(%z : memref<4x4xcomplex<f64>>)
  return
}
