// RUN: split-file %s %t
// RUN: cairn-opt %t/kinds.mlir --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: cairn-opt %t/kinds.mlir --mlir-print-debuginfo \
// RUN:   | cairn-opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: cairn-opt %t/kinds.mlir --emit-bytecode \
// RUN:   | cairn-opt --mlir-print-debuginfo --mlir-print-local-scope | FileCheck %s
// RUN: not cairn-opt %t/traced.mlir 2>&1 | FileCheck %s --check-prefix=ERROR --strict-whitespace

// CHECK:      func.func @f(%arg0: i32 loc("x"), %arg1: i32 loc("{{.*}}kinds.mlir":2:32)) {
// CHECK-NEXT:   loc(callsite("inner"("a.py":1:2) at "b.py":3:4 to :9))
// CHECK-NEXT:   loc(fused<"why">["a.py":1:2, "c.py":5:6 to 7:8])
// CHECK-NEXT:   loc(unknown)
// CHECK-NEXT:   return loc("{{.*}}kinds.mlir":6:3)

// An error quotes the text, and then names the exporter's line.
// ERROR:      traced.mlir:2:3: error: 'func.return' op
// ERROR-NEXT: {{^}}  return %x : i32 loc(#here)
// ERROR-NEXT: {{^}}  ^
// ERROR-NEXT: note: this op comes from model.py:12:4

//--- kinds.mlir
#early = loc("a.py":1:2)
func.func @f(%x: i32 loc("x"), %y: i32) {
  %a = arith.addi %x, %y : i32 loc(#late)
  %b = arith.addi %x, %y : i32 loc(fused<"why">[#early, "c.py":5:6 to 7:8])
  %c = arith.addi %x, %y : i32 loc(unknown)
  return
}
#late = loc(callsite("inner"(#early) at "b.py":3:4 to :9))

//--- traced.mlir
func.func @f(%x: i32) {
  return %x : i32 loc(#here)
}
#here = loc("jit(f)/add"("model.py":12:4))
