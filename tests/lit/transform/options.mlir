// The options of the interpreter, remarks, and the pass that marks arguments.
// RUN: cairn-opt %s --transform-interpreter=entry-point=second | FileCheck %s --check-prefix=SECOND
// SECOND: module attributes {k.second, transform.with_named_sequence}

// RUN: cairn-opt %s --transform-interpreter=debug-payload-root-tag=hot | FileCheck %s --check-prefix=TAGGED
// TAGGED: module attributes {transform.with_named_sequence}
// TAGGED: @busy() attributes {k.first, transform.target_tag = "hot"}
// RUN: not cairn-opt %s --transform-interpreter=debug-payload-root-tag=cold 2>&1 | FileCheck %s --check-prefix=UNTAGGED
// UNTAGGED: no operation with the attribute transform.target_tag = "cold"

// RUN: not cairn-opt %s --transform-interpreter=entry-point=late 2>&1 | FileCheck %s --check-prefix=LATE
// RUN: cairn-opt %s --transform-interpreter='entry-point=late disable-expensive-checks' -o %t

// RUN: cairn-opt %s --transform-interpreter=entry-point=talk --verify-diagnostics | FileCheck %s --check-prefix=TALK
// TALK: IR printer: found ]]]
// TALK-NEXT: func.func private @busy()

// RUN: cairn-opt %s --transform-infer-effects | FileCheck %s --check-prefix=MARKS
// MARKS: @late(%arg0: !transform.any_op {transform.readonly})
// MARKS: @mixed(%arg0: !transform.any_op {transform.readonly}, %arg1: !transform.any_op {transform.consumed})
module attributes {transform.with_named_sequence} {
  // expected-remark @below {{here}}
  func.func private @busy() attributes {transform.target_tag = "hot"}
  transform.named_sequence @__transform_main(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "k.first" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @second(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "k.second" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @talk(%h: !transform.any_op) {
    %f = transform.structured.match ops{["func.func"]} in %h : (!transform.any_op) -> !transform.any_op
    transform.debug.emit_remark_at %f, "here" : !transform.any_op
    transform.print %f {name = "found"} : !transform.any_op
    transform.yield
  }
  transform.named_sequence @late(%h: !transform.any_op) {
    %e = transform.structured.match ops{["linalg.exp"]} in %h : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.generalize %e : (!transform.any_op) -> !transform.any_op
    // LATE: options.mlir:[[@LINE+1]]:5: error: {{.*}} invalidated {{.*}} at {{.*}}options.mlir:[[@LINE-1]]:10
    transform.annotate %e "late" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @mixed(%look: !transform.any_op, %eat: !transform.any_op) {
    transform.foreach %eat : !transform.any_op {
    ^bb0(%one: !transform.any_op):
      %g = transform.structured.generalize %one : (!transform.any_op) -> !transform.any_op
    }
    transform.yield
  }
}
