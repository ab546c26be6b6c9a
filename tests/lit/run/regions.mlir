// RUN: cairn run %s --input i1=0 | FileCheck %s --check-prefix=NO
// RUN: cairn run %s --input i1=1 | FileCheck %s --check-prefix=YES
// NO: 2xf32=4,4
// YES: 2xf32=9,9
func.func @main(%which: i1) -> memref<2xf32> {
  %x = scf.execute_region -> f32 {
    cf.cond_br %which, ^yes, ^no
  ^yes:
    %three = arith.constant 3.0 : f32
    scf.yield %three : f32
  ^no:
    %two = arith.constant 2.0 : f32
    scf.yield %two : f32
  }
  %buffer = memref.alloc() : memref<2xf32>
  linalg.fill ins(%x : f32) outs(%buffer : memref<2xf32>)
  %tensor = bufferization.to_tensor %buffer restrict writable : memref<2xf32> to tensor<2xf32>
  %squared = linalg.square ins(%tensor : tensor<2xf32>) outs(%tensor : tensor<2xf32>) -> tensor<2xf32>
  bufferization.materialize_in_destination %squared in writable %buffer : (tensor<2xf32>, memref<2xf32>) -> ()
  return %buffer : memref<2xf32>
}
