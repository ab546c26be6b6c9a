// One program prints the same at each level down to the llvm dialect.
// RUN: cairn run %s | FileCheck %s
// RUN: cairn run %s -O0 | FileCheck %s
// RUN: cairn-opt %s --one-shot-bufferize=bufferize-function-boundaries --buffer-deallocation-pipeline -o %t.buffers
// RUN: cairn run %t.buffers | FileCheck %s
// RUN: cairn-opt %t.buffers --convert-linalg-to-loops --lower-affine --convert-scf-to-cf -o %t.branches
// RUN: cairn run %t.branches | FileCheck %s
// RUN: cairn-opt %t.branches --convert-to-llvm --reconcile-unrealized-casts -o %t.llvm
// RUN: FileCheck %s --check-prefix=LOWERED < %t.llvm
// RUN: cairn run %t.llvm | FileCheck %s
// LOWERED-NOT: {{ (arith|memref|func|cf)\.}}
func.func private @printMemrefF32(tensor<*xf32>)
func.func private @printI64(i64)
func.func private @printNewline()
memref.global "private" @powers : memref<4xi64> = dense<[1, 2, 4, 8]>

func.func private @square(%m: tensor<?x?xf32>) -> tensor<?x?xf32> {
  %r = linalg.matmul ins(%m, %m : tensor<?x?xf32>, tensor<?x?xf32>) outs(%m : tensor<?x?xf32>) -> tensor<?x?xf32>
  return %r : tensor<?x?xf32>
}

func.func private @name(%n: i64) -> i64 {
  %other = arith.constant -1 : i64
  %known = arith.constant 150 : i64
  cf.switch %n : i64, [default: ^end(%other : i64), 3: ^end(%n : i64), 15: ^end(%known : i64)]
^end(%r: i64):
  return %r : i64
}

func.func @main() {
  // CHECK: sizes = [2, 2] strides = [2, 1] data =
  // CHECK-NEXT{LITERAL}: [[8,   12],
  // CHECK-NEXT{LITERAL}:  [18,   26]]
  %m = arith.constant dense<[[1.0, 2.0], [3.0, 4.0]]> : tensor<2x2xf32>
  %any = tensor.cast %m : tensor<2x2xf32> to tensor<?x?xf32>
  %r = func.call @square(%any) : (tensor<?x?xf32>) -> tensor<?x?xf32>
  %unranked = tensor.cast %r : tensor<?x?xf32> to tensor<*xf32>
  func.call @printMemrefF32(%unranked) : (tensor<*xf32>) -> ()

  // CHECK-NEXT: 150
  %powers = memref.get_global @powers : memref<4xi64>
  affine.for %i = 1 to 4 {
    %before = affine.load %powers[%i - 1] : memref<4xi64>
    %own = affine.load %powers[%i] : memref<4xi64>
    %sum = arith.addi %before, %own : i64
    affine.store %sum, %powers[%i] : memref<4xi64>
  }
  %one = index.constant 1
  %two = index.add %one, %one
  %last = index.or %two, %one
  %total = memref.load %powers[%last] : memref<4xi64>
  %named = func.call @name(%total) : (i64) -> i64
  func.call @printI64(%named) : (i64) -> ()
  func.call @printNewline() : () -> ()
  return
}
