// A result whose size only the call tells keeps the memory that it is given then.
// RUN: env CAIRN_GUARD_PAGES=after cairn run %s --input 1xi64=3 | FileCheck %s
// RUN: env CAIRN_GUARD_PAGES=before cairn run %s --input 1xi64=3 | FileCheck %s
// CHECK: 3xf32=1.5,1.5,1.5
func.func @main(%sizes: tensor<1xindex>) -> tensor<?xf32> {
  %first = arith.constant 0 : index
  %size = tensor.extract %sizes[%first] : tensor<1xindex>
  %element = arith.constant 1.5 : f32
  %result = tensor.splat %element[%size] : tensor<?xf32>
  return %result : tensor<?xf32>
}
