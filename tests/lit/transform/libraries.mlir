// Linking libraries of named sequences.
// RUN: split-file %s %t
// DEFINE: %{load} = --transform-preload-library=transform-library-paths

// A library's sequence includes others that the script never declares, and each file keeps its private @step.
// RUN: cairn-opt %t/script.mlir %{load}=%t/kit/mark.mlir,%t/kit/finish.mlir --transform-interpreter | FileCheck %s
// RUN: cairn-opt %t/script.mlir %{load}=%t/kit --transform-interpreter | FileCheck %s
// RUN: cairn-opt %t/script.mlir %{load}=%t/kit/finish.mlir %{load}=%t/kit/mark.mlir --transform-interpreter | FileCheck %s
// CHECK: module attributes {k.finished, k.library_step, k.script_step, transform.with_named_sequence}
// CHECK: named_sequence private @step_0(
// CHECK: include @step_0

// The entry point may be the library's. The payload gains nothing but what the script sets.
// RUN: cairn-opt %t/payload.mlir %{load}=%t/kit,%t/script.mlir --transform-interpreter | FileCheck %s --check-prefix=ALONE
// ALONE: module attributes {k.finished, k.library_step, k.script_step} {
// ALONE-NEXT: func.func private @subject()
// ALONE-NEXT: }

// RUN: not cairn-opt %t/script.mlir --transform-interpreter 2>&1 | FileCheck %s --check-prefix=UNDEFINED
// UNDEFINED: script.mlir:[[#]]:5: error: {{.*}} unresolved external named sequence @mark
// RUN: not cairn-opt %t/script.mlir %{load}=%t/absent --transform-interpreter 2>&1 | FileCheck %s --check-prefix=ABSENT
// ABSENT: cannot {{.*}}absent
// RUN: not cairn-opt %t/script.mlir %{load}=%t/kit %{load}=%t/kit/finish.mlir 2>&1 | FileCheck %s --check-prefix=TWICE
// TWICE: doubly defined symbol @finish
// RUN: not cairn-opt %t/other-type.mlir %{load}=%t/kit --transform-interpreter 2>&1 | FileCheck %s --check-prefix=TYPE
// TYPE: other-type.mlir:2:3: error: {{.*}} mismatching signature
// RUN: not cairn-opt %t/other-mark.mlir %{load}=%t/kit --transform-interpreter 2>&1 | FileCheck %s --check-prefix=MARK
// MARK: other-mark.mlir:2:3: error: {{.*}} mismatching consumption annotations for argument #0
// RUN: not cairn-opt %t/cycle.mlir %{load}=%t/kit/mark.mlir --transform-interpreter 2>&1 | FileCheck %s --check-prefix=CYCLE
// CYCLE: recursion not allowed

//--- script.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @mark(!transform.any_op {transform.readonly})
  transform.named_sequence private @step(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "k.script_step" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%h: !transform.any_op {transform.readonly}) {
    transform.include @step failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.include @mark failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
}

//--- kit/mark.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @finish(!transform.any_op {transform.readonly})
  transform.named_sequence private @step(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "k.library_step" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @mark(%h: !transform.any_op {transform.readonly}) {
    transform.include @step failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.include @finish failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
}

//--- kit/finish.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence @finish(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "k.finished" : !transform.any_op
    transform.yield
  }
}

//--- kit/notes.txt
Only .mlir files are read.

//--- payload.mlir
func.func private @subject()

//--- other-type.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @mark(!transform.any_value {transform.readonly})
  transform.named_sequence @__transform_main(%h: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

//--- other-mark.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @mark(!transform.any_op {transform.consumed})
  transform.named_sequence @__transform_main(%h: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

//--- cycle.mlir
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @mark(!transform.any_op {transform.readonly})
  transform.named_sequence @finish(%h: !transform.any_op {transform.readonly}) {
    transform.include @mark failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @__transform_main(%h: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}
