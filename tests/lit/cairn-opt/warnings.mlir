// RUN: cairn-opt %s --transform-interpreter --verify-diagnostics
// RUN: cairn-opt %s --transform-interpreter 2>&1 | FileCheck %s
// CHECK: warning: tiling is not thread safe

func.func @dot(%a: tensor<8xf32>, %sum: tensor<f32>) -> tensor<f32> {
  // expected-warning @+1 {{tiling is not thread safe}}
  %r = linalg.dot ins(%a, %a : tensor<8xf32>, tensor<8xf32>) outs(%sum : tensor<f32>) -> tensor<f32>
  return %r : tensor<f32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %dot = transform.structured.match ops{["linalg.dot"]} in %root : (!transform.any_op) -> !transform.any_op
    %tile, %loop = transform.structured.tile_using_forall %dot num_threads [2]
      : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
