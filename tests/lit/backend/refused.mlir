// RUN: not cairn compile %s --emit=asm --entry=too_wide 2>&1 | FileCheck %s --check-prefix=WIDE
// RUN: not cairn run %s --entry=declared 2>&1 | FileCheck %s --check-prefix=DECLARED

func.func @too_wide(%x: i64, %y: i64) -> i64 {
  // WIDE: refused.mlir:[[@LINE+1]]:{{.*}} i128, which is not supported in machine code for this target
  %a = arith.extsi %x : i64 to i128
  %b = arith.extui %y : i64 to i128
  %quotient = arith.divsi %a, %b : i128
  %r = arith.trunci %quotient : i128 to i64
  return %r : i64
}

func.func private @elsewhere(f32) -> f32
func.func @declared(%x: f32) -> f32 {
  // DECLARED: refused.mlir:[[@LINE+1]]:{{.*}} 'elsewhere' failed: no library has this function
  %y = call @elsewhere(%x) : (f32) -> f32
  return %y : f32
}
