// FLAGS: --buffer-results-to-out-params
// FLAGS: --buffer-results-to-out-params="modify-public-functions add-result-attr"
// FLAGS: --buffer-results-to-out-params="hoist-static-allocs hoist-dynamic-allocs"
// FLAGS: --drop-equivalent-buffer-results

!any = memref<2xf32, strided<[?], offset: ?>>
func.func private @declared() -> memref<2xf32>
func.func private @mixed(%a: !any, %x: i32) -> (i32, memref<3xi32> {app.note}, !any, i32) {
  %m = memref.alloc() : memref<3xi32>
  linalg.fill ins(%x : i32) outs(%m : memref<3xi32>)
  return %x, %m, %a, %x : i32, memref<3xi32>, !any, i32
}
func.func private @two_ways(%c: i1, %a: memref<2xf32>) -> memref<2xf32> {
  cf.cond_br %c, ^given, ^new
^given:
  return %a : memref<2xf32>
^new:
  %m = call @declared() : () -> memref<2xf32>
  return %m : memref<2xf32>
}
func.func @public(%a: !any, %x: i32, %c: i1, %b: memref<2xf32>) -> (memref<3xi32>, i32, memref<2xf32>) {
  %r:4 = call @mixed(%a, %x) : (!any, i32) -> (i32, memref<3xi32>, !any, i32)
  memref.copy %r#2, %b : !any to memref<2xf32>
  %s = call @two_ways(%c, %b) : (i1, memref<2xf32>) -> memref<2xf32>
  return %r#1, %r#3, %s : memref<3xi32>, i32, memref<2xf32>
}
