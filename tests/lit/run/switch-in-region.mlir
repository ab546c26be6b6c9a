// RUN: cairn run %s --input i64=1 | FileCheck %s --check-prefix=CASE
// RUN: cairn run %s --input i64=4294967297 | FileCheck %s --check-prefix=DEFAULT
// A region of several blocks makes the whole function into branches. The second index has the low bits of the case.
// CASE: i32=10
// DEFAULT: i32=20
func.func @main(%x: i64) -> i32 {
  %index = arith.index_cast %x : i64 to index
  %r = scf.execute_region -> i32 {
    cf.br ^choose
  ^choose:
    %chosen = scf.index_switch %index -> i32
    case 1 {
      %ten = arith.constant 10 : i32
      scf.yield %ten : i32
    }
    default {
      %twenty = arith.constant 20 : i32
      scf.yield %twenty : i32
    }
    scf.yield %chosen : i32
  }
  return %r : i32
}
