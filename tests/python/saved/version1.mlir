// The source of version1.cairn, which holds code for x86-64-v3 and x86-64-v4. Never compile that file again: it
// stands for the files that users keep. Between them these functions use every import and every kind of record.

func.func @weights(%x: tensor<8xf32>) -> tensor<8xf32> {
  %w = stablehlo.constant dense<[1.0, 2.0, 3.0, 5.0, 8.0, 13.0, 21.0, 34.0]> : tensor<8xf32>
  %order = stablehlo.convert %x : (tensor<8xf32>) -> tensor<8xi32>
  %y = "stablehlo.gather"(%w, %order) {slice_sizes = array<i64: 1>, dimension_numbers =
    #stablehlo.gather<collapsed_slice_dims = [0], start_index_map = [0], index_vector_dim = 1>}
    : (tensor<8xf32>, tensor<8xi32>) -> tensor<8xf32>
  return %y : tensor<8xf32>
}

func.func @threads(%x: tensor<262144xf32> {tf.aliasing_output = 0 : i32}, %kept: tensor<1024xi32>)
    -> (tensor<262144xf32>, tensor<1024xi32>) {
  %y = stablehlo.multiply %x, %x : tensor<262144xf32>
  return %y, %kept : tensor<262144xf32>, tensor<1024xi32>
}

func.func @library(%x: f64, %y: f64, %turns: index) -> f64 {
  %zero = arith.constant 0 : index
  %one = arith.constant 1 : index
  %is_positive = arith.cmpi sgt, %turns, %zero : index
  cf.assert %is_positive, "there must be a turn"
  %r = scf.for %i = %zero to %turns step %one iter_args(%sum = %x) -> f64 {
    %rest = arith.remf %x, %y : f64
    %next = arith.addf %sum, %rest : f64
    scf.yield %next : f64
  }
  return %r : f64
}

func.func private @describe(tensor<2xui8>) -> (i32, tensor<2xui8>) attributes {rt.direct_custom_call = "describe"}
func.func @host(%x: tensor<2xui8>) -> (i32, tensor<2xui8>) {
  %r:2 = call @describe(%x) {count = -3 : i32, scale = 0.25 : f32, name = "café", sizes = array<i64: 4, 5>,
                             nested = [{flag = true}]} : (tensor<2xui8>) -> (i32, tensor<2xui8>)
  return %r#0, %r#1 : i32, tensor<2xui8>
}
