// RUN: not cairn-opt %s --transform-interpreter 2>&1 | FileCheck %s
// The loop visits half of the tensor, so a fill inside it would leave the rest unwritten.
// CHECK: could not fuse 'linalg.fill' into 'scf.for'
func.func @main(%x: tensor<8xf32>) -> tensor<8xf32> {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %c4 = arith.constant 4 : index
  %one = arith.constant 1.0 : f32
  %ones = linalg.fill ins(%one : f32) outs(%x : tensor<8xf32>) -> tensor<8xf32>
  %r = scf.for %i = %c0 to %c4 step %c2 iter_args(%whole = %ones) -> tensor<8xf32> {
    %part = tensor.extract_slice %whole[%i] [2] [1] : tensor<8xf32> to tensor<2xf32>
    %doubled = arith.addf %part, %part : tensor<2xf32>
    %next = tensor.insert_slice %doubled into %whole[%i] [2] [1] : tensor<2xf32> into tensor<8xf32>
    scf.yield %next : tensor<8xf32>
  }
  return %r : tensor<8xf32>
}

module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %fill = transform.structured.match ops{["linalg.fill"]} in %root : (!transform.any_op) -> !transform.any_op
    %loop = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
    %fused, %container = transform.structured.fuse_into_containing_op %fill into %loop
      : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}
