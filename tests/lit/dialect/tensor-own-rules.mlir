// RUN: cairn-opt %s --split-input-file --verify-diagnostics --canonicalize | FileCheck %s
// Where mlir-opt 22 is wrong, so that it cannot judge.

// The last two elements are the unknown padding, not the splat.
// CHECK-LABEL: func.func @pads_a_splat
// CHECK: %[[PACKED:.+]] = linalg.pack
// CHECK-NEXT: return %[[PACKED]]
func.func @pads_a_splat(%d: tensor<3x4xf32>, %x: f32) -> tensor<3x4xf32> {
  %ten = arith.constant dense<1.0> : tensor<10xf32>
  %p = linalg.pack %ten padding_value(%x : f32) inner_dims_pos = [0] inner_tiles = [4] into %d
      : tensor<10xf32> -> tensor<3x4xf32>
  return %p : tensor<3x4xf32>
}

// -----

func.func @loses_an_element(%a: tensor<2x1xi8>) {
  // expected-error @below {{groups do not turn tensor<2x1xi8> into tensor<i8>}}
  %r = tensor.collapse_shape %a [] : tensor<2x1xi8> into tensor<i8>
  return
}
