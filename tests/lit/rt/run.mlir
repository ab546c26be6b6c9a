// A failed assert ends the call from inside a loop that would otherwise run for years.
// RUN: not cairn run %s --input i64=5 2>&1 | FileCheck %s --check-prefix=FAILS
// RUN: cairn run %s --input i64=0 | FileCheck %s
// FAILS: reached five
// FAILS-NOT: i64=
// CHECK: i64=0
func.func @main(%x: tensor<i64>) -> tensor<i64> {
  %zero = arith.constant 0 : i64
  %one = arith.constant 1 : i64
  %five = arith.constant 5 : i64
  %huge = arith.constant 1000000000000000000 : i64
  %n = tensor.extract %x[] : tensor<i64>
  %turns = arith.muli %n, %huge : i64
  scf.for %i = %zero to %turns step %one : i64 {
    %is_other = arith.cmpi ne, %i, %five : i64
    cf.assert %is_other, "reached five"
  }
  return %x : tensor<i64>
}
