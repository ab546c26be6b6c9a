// RUN: cairn-opt %s --canonicalize | FileCheck %s

// %weight never changes, %unused feeds only itself, and %previous is needed only by the next turn.
// CHECK-LABEL: func.func @for_sheds_values
// CHECK-SAME: (%{{[^:]+}}: index, %[[W:[^:]+]]: f32, %[[X:[^:]+]]: f32,
// CHECK-NEXT: %[[R:.+]]:2 = scf.for {{.*}} iter_args(%[[P:.+]] = %[[X]], %[[S:.+]] = %[[X]]) -> (f32, f32)
// CHECK-NEXT: %[[NEXT:.+]] = arith.mulf %[[P]], %[[W]]
// CHECK-NEXT: scf.yield %[[S]], %[[NEXT]]
// CHECK: return %[[W]], %[[R]]#1
func.func @for_sheds_values(%n: index, %w: f32, %x: f32, %end: index) -> (f32, f32) {
  %r:4 = scf.for %i = %n to %end step %n iter_args(%weight = %w, %unused = %x, %previous = %x, %state = %x)
      -> (f32, f32, f32, f32) {
    %grown = arith.addf %unused, %state : f32
    %next = arith.mulf %previous, %weight : f32
    scf.yield %weight, %grown, %state, %next : f32, f32, f32, f32
  }
  return %r#0, %r#3 : f32, f32
}

// CHECK-LABEL: func.func @effects_keep_values
// CHECK: scf.for {{.*}} iter_args({{[^,]+}}) -> (f32)
// CHECK-NEXT: memref.store
func.func @effects_keep_values(%n: index, %end: index, %x: f32, %m: memref<f32>) {
  %r = scf.for %i = %n to %end step %n iter_args(%a = %x) -> f32 {
    memref.store %a, %m[] : memref<f32>
    %next = arith.addf %a, %a : f32
    scf.yield %next : f32
  }
  return
}

// The outer loop's weight turns out to be invariant only after the inner loop has been simplified.
// CHECK-LABEL: func.func @nested_loops
// CHECK-COUNT-2: scf.for {{.*}} iter_args({{[^,]+}}) -> (f32)
func.func @nested_loops(%n: index, %end: index, %w: f32, %x: f32) -> f32 {
  %r:2 = scf.for %i = %n to %end step %n iter_args(%a = %w, %b = %x) -> (f32, f32) {
    %s:2 = scf.for %j = %n to %end step %n iter_args(%c = %a, %d = %b) -> (f32, f32) {
      %next = arith.mulf %c, %d : f32
      scf.yield %c, %next : f32, f32
    }
    scf.yield %s#0, %s#1 : f32, f32
  }
  return %r#1 : f32
}

// CHECK-LABEL: func.func @short_loops
// CHECK-SAME: (%[[X:[^:]+]]: index)
// CHECK: %[[THREE:.+]] = arith.constant 3
// CHECK-NEXT: %[[SUM:.+]] = arith.addi %[[X]], %[[THREE]]
// CHECK-NEXT: return %[[X]], %[[SUM]]
func.func @short_loops(%x: index) -> (index, index) {
  %c3 = arith.constant 3 : index
  %c5 = arith.constant 5 : index
  %c2 = arith.constant 2 : index
  %none = scf.for %i = %c5 to %c3 step %c2 iter_args(%a = %x) -> index {
    scf.yield %i : index
  }
  %once = scf.for %i = %c3 to %c5 step %c2 iter_args(%a = %x) -> index {
    %sum = arith.addi %a, %i : index
    scf.yield %sum : index
  }
  return %none, %once : index, index
}

// CHECK-LABEL: func.func @while_sheds_values
// CHECK-SAME: (%[[W:[^:]+]]: f32, %[[X:[^:]+]]: f32)
// CHECK-NEXT: %[[R:.+]] = scf.while (%[[A:.+]] = %[[X]]) : (f32) -> f32
// CHECK-NEXT: arith.cmpf olt, %[[A]], %[[W]]
// CHECK: ^bb0(%[[B:.+]]: f32):
// CHECK-NEXT: arith.mulf %[[B]], %[[W]]
// CHECK-NEXT: scf.yield
// CHECK: return %[[W]], %[[R]]
func.func @while_sheds_values(%w: f32, %x: f32) -> (f32, f32) {
  %r:3 = scf.while (%weight = %w, %unused = %x, %state = %x) : (f32, f32, f32) -> (f32, f32, f32) {
    %more = arith.cmpf olt, %state, %weight : f32
    scf.condition(%more) %weight, %unused, %state : f32, f32, f32
  } do {
  ^bb0(%a: f32, %b: f32, %c: f32):
    %grown = arith.addf %b, %c : f32
    %next = arith.mulf %c, %a : f32
    scf.yield %a, %grown, %next : f32, f32, f32
  }
  return %r#0, %r#2 : f32, f32
}

// Each terminator passes its arguments on, but the condition swaps them, so neither is invariant.
// CHECK-LABEL: func.func @while_that_swaps
// CHECK: scf.while (%[[A:[^ ]+]] = {{[^,]+}}, %[[B:[^ ]+]] = {{.+}}) : (f32, f32) -> (f32, f32)
// CHECK: scf.condition({{.+}}) %[[B]], %[[A]]
func.func @while_that_swaps(%x: f32, %y: f32) -> f32 {
  %r:2 = scf.while (%a = %x, %b = %y) : (f32, f32) -> (f32, f32) {
    %more = arith.cmpf olt, %a, %b : f32
    scf.condition(%more) %b, %a : f32, f32
  } do {
  ^bb0(%c: f32, %d: f32):
    scf.yield %c, %d : f32, f32
  }
  return %r#0 : f32
}

// CHECK-LABEL: func.func @constant_branches
// CHECK-SAME: (%[[X:[^:]+]]: f32, %[[Y:[^:]+]]: f32,
// CHECK-NEXT: %[[NEGATED:.+]] = arith.negf %[[Y]]
// CHECK-NEXT: return %[[NEGATED]], %[[Y]], %[[X]]
func.func @constant_branches(%x: f32, %y: f32, %m: memref<f32>) -> (f32, f32, f32) {
  %false = arith.constant false
  %c7 = arith.constant 7 : index
  scf.if %false {
    memref.store %x, %m[] : memref<f32>
  }
  %a = scf.if %false -> f32 {
    scf.yield %x : f32
  } else {
    %negated = arith.negf %y : f32
    scf.yield %negated : f32
  }
  %b = scf.index_switch %c7 -> f32
  case 2 { scf.yield %x : f32 }
  case 7 { scf.yield %y : f32 }
  default { scf.yield %a : f32 }
  %c = scf.index_switch %c7 -> f32
  case 2 { scf.yield %y : f32 }
  default { scf.yield %x : f32 }
  return %a, %b, %c : f32, f32, f32
}

// CHECK-LABEL: func.func @branch_sheds_results
// CHECK-SAME: (%{{[^:]+}}: i1, %[[X:[^:]+]]: f32,
// CHECK-NEXT: %[[R:.+]] = scf.if {{.*}} -> (f32)
// CHECK-NOT: arith.negf
// CHECK: return %[[X]], %[[R]]
func.func @branch_sheds_results(%c: i1, %x: f32, %y: f32) -> (f32, f32) {
  %r:3 = scf.if %c -> (f32, f32, f32) {
    %negated = arith.negf %y : f32
    scf.yield %x, %negated, %y : f32, f32, f32
  } else {
    %sum = arith.addf %x, %y : f32
    scf.yield %x, %x, %sum : f32, f32, f32
  }
  return %r#0, %r#2 : f32, f32
}
