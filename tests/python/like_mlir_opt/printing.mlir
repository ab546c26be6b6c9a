// FLAGS: --allow-unregistered-dialect
// FLAGS: --allow-unregistered-dialect --mlir-print-op-generic
func.func private @nested(!llvm.struct<(i32, array<2 x struct<packed (ptr<1>, vector<4xf32>)>>)>, tuple<!llvm.array<3 x f16>, !app.thing<[1]>>) -> (() -> ())
func.func private @attributed(i32 {app.a = 1 : i1}) -> (f32 {app.b}, i1)
func.func @results(%x: i32) -> ((i32) -> i32) {
  %f = "app.function"() : () -> ((i32) -> i32)
  %two:2 = "app.pair"(%x) ({}, {^bb0:}) {b = [true, 0 : i1], a = @x::@y} : (i32) -> (i32, i32)
  %wide = arith.constant dense<[-1, 73786976294838206463, 5]> : tensor<3xi67>
  %odd = arith.constant dense<[[-4, 3], [7, 0]]> : vector<2x2xi3>
  %zeros = arith.constant dense<[0.0, -0.0]> : tensor<2xf16>
  %equal = arith.constant dense<[0x7FC00000, 0x7FC00000]> : tensor<2xf32>
  %scalar = arith.constant dense<2.5> : tensor<bf16>
  %bits = arith.constant dense<[true, true, true, true, true, true, true, true, false]> : tensor<9xi1>
  %half = arith.constant 0x7C00 : f16
  %small = arith.constant 0.0 : f8E4M3FN
  %tensor = arith.constant 1.5 : tf32
  return %f : (i32) -> i32
}
