// Notes in another tool's words and places do not fail a chunk that is rightly refused.
// RUN: cairn-opt %s --split-input-file --verify-diagnostics --ignore-diagnostic-wording
// RUN: not cairn-opt %s --split-input-file --verify-diagnostics

func.func @f(%x: i32) { // expected-note {{first seen here}}
  %a = arith.addi %x, %x : i64 // expected-error {{two types}}
  return
}

// -----
func.func private @f() // expected-note {{see existing symbol definition}}
func.func private @f() // expected-error {{defined twice}}
