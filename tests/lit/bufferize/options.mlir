// RUN: not cairn-opt %s --one-shot-bufferize=allow-return-allocs 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not cairn-opt %s --one-shot-bufferize=create-deallocs=0 2>&1 | FileCheck %s --check-prefix=UNKNOWN
// RUN: not cairn-opt %s --one-shot-bufferize=analysis-heuristic=best 2>&1 | FileCheck %s --check-prefix=CHOICE
// RUN: not cairn-opt %s --one-shot-bufferize 2>&1 | FileCheck %s --check-prefix=YIELD
// RUN: cairn-opt %s --one-shot-bufferize="analysis-heuristic=bottom-up-from-terminators test-analysis-only" | FileCheck %s

// UNKNOWN: has no option '{{allow-return-allocs|create-deallocs}}'
// CHOICE: must be one of: bottom-up top-down
// YIELD: Yield operand #1 is not equivalent to the corresponding iter bbArg

// CHECK: tensor.insert {{.*}} = ["none", "true", "none"]
// CHECK: linalg.fill {{.*}} = ["none", "false"]
func.func @two_writes(%a: tensor<8xi32>, %p: i32, %n: index) -> tensor<8xi32> {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%k = %p, %x = %a) -> (i32, tensor<8xi32>) {
    %kept = tensor.insert %k into %x[%i] : tensor<8xi32>
    %side = linalg.fill ins(%p : i32) outs(%x : tensor<8xi32>) -> tensor<8xi32>
    %seen = tensor.extract %side[%i] : tensor<8xi32>
    scf.yield %seen, %kept : i32, tensor<8xi32>
  }
  return %r#1 : tensor<8xi32>
}
