// RUN: cairn-opt %s --convert-stablehlo-to-linalg | FileCheck %s
// The forms on which fusion, tiling and vectorization rely. tests/python/lowering checks the values.

// CHECK-DAG: #[[STRIDED:.+]] = affine_map<(d0) -> (d0 * 3 + 1)>
// CHECK-DAG: #[[DEPTHWISE:.+]] = affine_map<(d0, d1, d2, d3) -> (d0, d1 * 2 + d3, d2)>

// A constant divisor needs no guard.
// CHECK-LABEL: func.func @types_become_signless
// CHECK-SAME: tensor<4xi32>) -> tensor<4xi32> attributes {rt.signature = (tensor<4xui32>) -> tensor<4xui32>}
// CHECK-NOT: arith.select
// CHECK: arith.divui
// CHECK-NEXT: linalg.yield
func.func @types_become_signless(%x: tensor<4xui32>) -> tensor<4xui32> {
  %three = stablehlo.constant dense<3> : tensor<4xui32>
  %r = stablehlo.divide %x, %three : tensor<4xui32>
  return %r : tensor<4xui32>
}

// CHECK-LABEL: func.func @slice_is_a_map
// CHECK: indexing_maps = [#[[STRIDED]],
func.func @slice_is_a_map(%x: tensor<9xf32>) -> tensor<3xf32> {
  %r = stablehlo.slice %x [1:9:3] : (tensor<9xf32>) -> tensor<3xf32>
  return %r : tensor<3xf32>
}

// CHECK-LABEL: func.func @pad_tests_only_the_padded_edge
// CHECK-NOT: arith.cmpi
// CHECK: %[[INSIDE:.+]] = arith.cmpi sge
// CHECK-NOT: arith.cmpi
// CHECK: scf.if %[[INSIDE]]
// CHECK-NEXT: tensor.extract
func.func @pad_tests_only_the_padded_edge(%x: tensor<4x5xf32>, %v: tensor<f32>) -> tensor<4x7xf32> {
  %r = stablehlo.pad %x, %v, low = [0, 2], high = [0, 0], interior = [0, 0]
      : (tensor<4x5xf32>, tensor<f32>) -> tensor<4x7xf32>
  return %r : tensor<4x7xf32>
}

// CHECK-LABEL: func.func @narrow_products_accumulate_in_f32
// CHECK: linalg.fill {{.+}} -> tensor<2x4xf32>
// CHECK: iterator_types = ["parallel", "parallel", "reduction"]
// CHECK-COUNT-2: arith.extf
// CHECK-NEXT: %[[PRODUCT:.+]] = arith.mulf
// CHECK-NEXT: arith.addf %{{.+}}, %[[PRODUCT]]
// CHECK: arith.truncf
func.func @narrow_products_accumulate_in_f32(%a: tensor<2x3xbf16>, %b: tensor<3x4xbf16>) -> tensor<2x4xbf16> {
  %r = stablehlo.dot_general %a, %b, contracting_dims = [1] x [0] : (tensor<2x3xbf16>, tensor<3x4xbf16>) -> tensor<2x4xbf16>
  return %r : tensor<2x4xbf16>
}

// CHECK-LABEL: func.func @depthwise_convolution_has_no_idle_loop
// CHECK: indexing_maps = [#[[DEPTHWISE]],
// CHECK-NOT: tensor.collapse_shape
// CHECK: return
func.func @depthwise_convolution_has_no_idle_loop(%x: tensor<2x9x8xf32>, %k: tensor<3x1x8xf32>) -> tensor<2x4x8xf32> {
  %r = stablehlo.convolution(%x, %k) dim_numbers = [b, 0, f]x[0, i, o]->[b, 0, f], window = {stride = [2]}
      {batch_group_count = 1 : i64, feature_group_count = 8 : i64} : (tensor<2x9x8xf32>, tensor<3x1x8xf32>) -> tensor<2x4x8xf32>
  return %r : tensor<2x4x8xf32>
}

// CHECK-LABEL: func.func @scatter_orders_only_the_loop_that_can_collide
// CHECK: linalg_ext.sweep {{.+}} iterator_types = ["reduction", "parallel"]
// CHECK: scf.if
func.func @scatter_orders_only_the_loop_that_can_collide(%x: tensor<5x8xf32>, %i: tensor<3xi32>, %u: tensor<3x8xf32>) -> tensor<5x8xf32> {
  %r = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [1], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0], index_vector_dim = 1>} : (tensor<5x8xf32>, tensor<3xi32>, tensor<3x8xf32>) -> tensor<5x8xf32>
  return %r : tensor<5x8xf32>
}

// CHECK-LABEL: func.func @constant_scatter_only_stores
// CHECK: linalg_ext.sweep {{.+}} iterator_types = ["parallel"]
// CHECK-NOT: {{scf.if|tensor.extract}}
// CHECK: tensor.insert
func.func @constant_scatter_only_stores(%x: tensor<5x8xf32>, %u: tensor<8xf32>) -> tensor<5x8xf32> {
  %i = stablehlo.constant dense<3> : tensor<1xi32>
  %r = "stablehlo.scatter"(%x, %i, %u) ({
  ^bb0(%a: tensor<f32>, %b: tensor<f32>):
    stablehlo.return %b : tensor<f32>
  }) {scatter_dimension_numbers = #stablehlo.scatter<update_window_dims = [0], inserted_window_dims = [0],
      scatter_dims_to_operand_dims = [0]>} : (tensor<5x8xf32>, tensor<1xi32>, tensor<8xf32>) -> tensor<5x8xf32>
  return %r : tensor<5x8xf32>
}

// CHECK-LABEL: func.func @empty_results_need_no_loops
// CHECK-NEXT: tensor.empty
// CHECK-NEXT: return
func.func @empty_results_need_no_loops(%x: tensor<3x0xf32>) -> tensor<3x0xf32> {
  %r = stablehlo.exponential %x : tensor<3x0xf32>
  return %r : tensor<3x0xf32>
}

// CHECK-LABEL: func.func @custom_calls_share_a_declaration
// CHECK: call @[[CALLEE:.+]](%{{[^,]+}}) {backend_config = "", scale = 2 : i64}
// CHECK: call @[[CALLEE]](
// CHECK: func.func private @[[CALLEE]]
// CHECK-SAME: rt.custom_call = "blur", rt.signature = (tensor<2xui8>) -> tensor<2xui8>
func.func @custom_calls_share_a_declaration(%x: tensor<2xui8>) -> tensor<2xui8> {
  %a = stablehlo.custom_call @blur(%x) {scale = 2} : (tensor<2xui8>) -> tensor<2xui8>
  %b = stablehlo.custom_call @blur(%a) : (tensor<2xui8>) -> tensor<2xui8>
  return %b : tensor<2xui8>
}
