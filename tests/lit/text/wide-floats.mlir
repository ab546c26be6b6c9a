// RUN: cairn-opt %s --canonicalize | FileCheck %s
// RUN: cairn-opt %s --emit-bytecode | cairn-opt --canonicalize | FileCheck %s
// RUN: not cairn run %s 2>&1 | FileCheck %s --check-prefix=REFUSED
// RUN: not cairn-opt %s --cairn-pipeline 2>&1 | FileCheck %s --check-prefix=REFUSED
// REFUSED: error: {{.*}}floats of more than 64 bits

// Every bit is kept, and nothing is folded in the precision of a double.
// CHECK-DAG: arith.constant 0x3FFB999999999999999999999999999A : f128
// CHECK-DAG: arith.constant dense<[0x3FFF8000000000000001, 0x1]> : vector<2xf80>
// CHECK:     arith.divf
// CHECK:     arith.sitofp
func.func @main() -> (f128, f128, f80, vector<2xf80>) {
  %tenth = arith.constant 0x3FFB999999999999999999999999999A : f128
  %pair = arith.constant dense<[0x3FFF8000000000000001, 0x1]> : vector<2xf80>
  %one = arith.constant 1.0 : f128
  %three = arith.constant 3.0 : f128
  %third = arith.divf %one, %three : f128
  %large = arith.constant 9223372036854775807 : i64
  %float = arith.sitofp %large : i64 to f80
  return %tenth, %third, %float, %pair : f128, f128, f80, vector<2xf80>
}
