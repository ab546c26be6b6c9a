// REQUIRES: x86_64
// RUN: not cairn compile %s --emit=asm --target=x86-64-v3 --entry=too_wide 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not cairn compile %s --emit=asm --entry=odd_lanes 2>&1 | FileCheck %s --check-prefix=ODD
// RUN: not cairn run %s --entry=declared 2>&1 | FileCheck %s --check-prefix=DECLARED

func.func @too_wide(%buffer: memref<8xf64>) {
  %c0 = arith.constant 0 : index
  // WIDE: refused.mlir:[[@LINE+1]]:{{.*}} vector<8xf64>, which is not supported in machine code for this target
  %x = vector.load %buffer[%c0] : memref<8xf64>, vector<8xf64>
  vector.store %x, %buffer[%c0] : memref<8xf64>, vector<8xf64>
  return
}

func.func @odd_lanes(%buffer: memref<8xf32>) {
  %c0 = arith.constant 0 : index
  // ODD: refused.mlir:[[@LINE+1]]:{{.*}} vector<3xf32>, which is not supported
  %x = vector.load %buffer[%c0] : memref<8xf32>, vector<3xf32>
  vector.store %x, %buffer[%c0] : memref<8xf32>, vector<3xf32>
  return
}

func.func private @elsewhere(f32) -> f32
func.func @declared(%x: f32) -> f32 {
  // DECLARED: refused.mlir:[[@LINE+1]]:{{.*}} 'elsewhere' failed: no library has this function
  %y = call @elsewhere(%x) : (f32) -> f32
  return %y : f32
}
