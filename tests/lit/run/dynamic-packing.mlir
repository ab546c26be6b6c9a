// RUN: cairn run %s --input 3xf32=1,2,3 | FileCheck %s
// CHECK: 2x2xf32=1,2,3,9
// CHECK-NEXT: 3xf32=1,2,3
func.func @main(%x: tensor<?xf32>) -> (tensor<?x2xf32>, tensor<?xf32>) {
  %c0 = arith.constant 0 : index
  %c2 = arith.constant 2 : index
  %z = arith.constant 9.0 : f32
  %n = tensor.dim %x, %c0 : tensor<?xf32>
  %m = arith.ceildivui %n, %c2 : index
  %e = tensor.empty(%m) : tensor<?x2xf32>
  %p = linalg.pack %x padding_value(%z : f32) inner_dims_pos = [0] inner_tiles = [2] into %e : tensor<?xf32> -> tensor<?x2xf32>
  %f = tensor.empty(%n) : tensor<?xf32>
  %u = linalg.unpack %p inner_dims_pos = [0] inner_tiles = [2] into %f : tensor<?x2xf32> -> tensor<?xf32>
  return %p, %u : tensor<?x2xf32>, tensor<?xf32>
}
