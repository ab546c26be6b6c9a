// FLAGS: --convert-func-to-llvm
// FLAGS: --convert-cf-to-llvm
// FLAGS: --convert-func-to-llvm=index-bitwidth=32
// FLAGS: --convert-func-to-llvm --convert-cf-to-llvm --finalize-memref-to-llvm --reconcile-unrealized-casts
// FLAGS: --convert-to-llvm
memref.global "private" constant @g : memref<2x2xi32> = dense<[[1,2],[3,4]]> {alignment = 64}
memref.global @h : memref<f32> = uninitialized
func.func private @scale(memref<?xf32>, f32 {llvm.noundef, a.b}) -> (memref<2xf32>, i32) attributes {llvm.emit_c_interface, foo}
func.func private @un(%m: memref<*xf32>, %n: index) -> memref<*xf32> attributes {llvm.emit_c_interface} { return %m : memref<*xf32> }
func.func @f(%m: memref<?xf32>, %x: f32, %n: index, %c: i1) -> i32 {
  %r:2 = call @scale(%m, %x) : (memref<?xf32>, f32) -> (memref<2xf32>, i32)
  %v = memref.load %m[%n] : memref<?xf32>
  %k = func.constant @f : (memref<?xf32>, f32, index, i1) -> i32
  %u = func.call_indirect %k(%m, %v, %n, %c) : (memref<?xf32>, f32, index, i1) -> i32
  cf.assert %c, "no"
  cf.cond_br %c, ^a(%n : index), ^b
^a(%i: index):
  cf.switch %u : i32, [default: ^b, -3: ^a(%i : index)]
^b:
  return %r#1 : i32
}
func.func private @split(memref<?x5xf32>, index) -> (i32, f64)
func.func private @scalar(memref<f32>, memref<*xf32>, complex<f32>, si8) -> f32 attributes {llvm.emit_c_interface}
func.func @second(%m: memref<?x5xf32>, %n: index, %c: i1, %u: memref<*xf32>, %unused: memref<3xi8, 1>) -> (f64, memref<*xf32>) {
  %r:2 = call @split(%m, %n) : (memref<?x5xf32>, index) -> (i32, f64)
  %w = call @un(%u, %n) : (memref<*xf32>, index) -> memref<*xf32>
  cf.cond_br %c, ^a(%m : memref<?x5xf32>), ^b
^a(%same: memref<?x5xf32>):
  %d = memref.dim %same, %n : memref<?x5xf32>
  cf.br ^b
^b:
  return %r#1, %w : f64, memref<*xf32>
}
func.func @foreign(%t: tensor<4xf32>) -> tensor<4xf32> {
  return %t : tensor<4xf32>
}
