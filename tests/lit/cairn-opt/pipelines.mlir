// RUN: cairn-opt %s --cse | FileCheck %s --check-prefixes=CHECK,MERGED
// RUN: cairn-opt -cse - < %s | FileCheck %s --check-prefixes=CHECK,MERGED
// RUN: cairn-opt %s --pass-pipeline='builtin.module(func.func(cse))' | FileCheck %s --check-prefixes=CHECK,KEPT
// RUN: cairn-opt %s --pass-pipeline 'any( any(cse), builtin.module(func.func(cse{})) )' \
// RUN:   | FileCheck %s --check-prefixes=CHECK,MERGED

// A nested pipeline reaches only the ops directly inside its parent.
// CHECK-LABEL: @outer
// CHECK:       return %0, %0
// CHECK-LABEL: @inner
// MERGED:      return %0, %0
// KEPT:        return %0, %1

// RUN: cairn-opt %s --cse --canonicalize --mlir-print-ir-before=cse --mlir-print-ir-after=canonicalize \
// RUN:   --mlir-timing -o /dev/null 2>&1 | FileCheck %s --check-prefix=DUMP --implicit-check-not='IR Dump'
// DUMP: IR Dump Before cse
// DUMP: return %0, %1
// DUMP: IR Dump After canonicalize
// DUMP: return %0, %0
// DUMP: ms {{.*}} parse
// DUMP: ms {{.*}} canonicalize
// DUMP: ms 100.0% total

func.func @outer(%x: i32) -> (i32, i32) {
  %a = arith.muli %x, %x : i32
  %b = arith.muli %x, %x : i32
  return %a, %b : i32, i32
}

module {
  func.func @inner(%x: i32) -> (i32, i32) {
    %a = arith.muli %x, %x : i32
    %b = arith.muli %x, %x : i32
    return %a, %b : i32, i32
  }
}
