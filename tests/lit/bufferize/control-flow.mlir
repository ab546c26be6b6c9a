// RUN: cairn-opt %s --plan-bufferize | FileCheck %s --implicit-check-not=memref.alloc --implicit-check-not=memref.copy

!t = tensor<8xf32>
func.func private @step(!t) -> !t

// The cache is copied once, into the output. The weights are not carried at all.
// CHECK-LABEL: func.func @cache
// CHECK-SAME: (%[[CACHE:[^:]+]]: memref<8xf32>, %[[WEIGHTS:[^:]+]]:
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: memref.copy %[[CACHE]], %[[OUT]]
// CHECK: scf.for %{{[^ ]+}} = %{{[^ ]+}} to %{{[^ ]+}} step %{{[^ ]+}} {
// CHECK: memref.load %[[WEIGHTS]]
// CHECK: scf.if %{{[^ ]+}} {
// CHECK: memref.store %{{.+}}, %[[OUT]]
func.func @cache(%cache: !t, %weights: !t, %n: index, %flag: i1) -> !t {
  %r:2 = scf.for %i = %n to %n step %n iter_args(%c = %cache, %w = %weights) -> (!t, !t) {
    %e = tensor.extract %w[%i] : !t
    %next = scf.if %flag -> !t {
      %written = tensor.insert %e into %c[%i] : !t
      scf.yield %written : !t
    } else {
      scf.yield %c : !t
    }
    scf.yield %next, %w : !t, !t
  }
  return %r#0 : !t
}

// The state is dead once the first step has read it, so the second step writes there.
// CHECK-LABEL: func.func @two_steps
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: call @step(%{{.+}}, %[[OUT]])
// CHECK: scf.for %{{[^ ]+}} = %{{[^ ]+}} to %{{[^ ]+}} step %{{[^ ]+}} {
// CHECK: %[[HALF:.+]] = memref.alloc()
// CHECK: call @step(%[[OUT]], %[[HALF]])
// CHECK: call @step(%[[HALF]], %[[OUT]])
func.func @two_steps(%x: !t, %n: index) -> !t {
  %start = call @step(%x) : (!t) -> !t
  %r = scf.for %i = %n to %n step %n iter_args(%s = %start) -> !t {
    %half = func.call @step(%s) : (!t) -> !t
    %next = func.call @step(%half) : (!t) -> !t
    scf.yield %next : !t
  }
  return %r : !t
}

// CHECK-LABEL: func.func @double_buffer
// CHECK: %[[A:.+]] = memref.alloc()
// CHECK: %[[B:.+]] = memref.alloc()
// CHECK: %[[R:.+]]:2 = scf.while (%[[NOW:.+]] = %[[A]], %[[SPARE:.+]] = %[[B]])
// CHECK: scf.condition(%{{.+}}) %[[NOW]], %[[SPARE]]
// CHECK: ^bb0(%[[FROM:.+]]: memref<8xf32>, %[[TO:.+]]: memref<8xf32>):
// CHECK-NEXT: call @step(%[[FROM]], %[[TO]])
// CHECK-NEXT: scf.yield %[[TO]], %[[FROM]]
// CHECK: memref.copy %[[R]]#0
func.func @double_buffer(%x: !t, %flag: i1) -> !t {
  %start = call @step(%x) : (!t) -> !t
  %r = scf.while (%s = %start) : (!t) -> !t {
    scf.condition(%flag) %s : !t
  } do {
  ^bb0(%s: !t):
    %next = func.call @step(%s) : (!t) -> !t
    scf.yield %next : !t
  }
  return %r : !t
}

// The inner loop may leave the state in either buffer, so the outer one carries both.
// CHECK-LABEL: func.func @nested_swaps
// CHECK-COUNT-2: memref.alloc()
// CHECK: scf.for {{.*}} iter_args(%[[NOW:.+]] = %{{.+}}, %[[SPARE:.+]] = %{{.+}})
// CHECK-NEXT: %[[INNER:.+]]:2 = scf.for {{.*}} iter_args(%{{.+}} = %[[NOW]], %{{.+}} = %[[SPARE]])
// CHECK: scf.yield %[[INNER]]#0, %[[INNER]]#1
func.func @nested_swaps(%x: !t, %n: index) -> f32 {
  %start = call @step(%x) : (!t) -> !t
  %r = scf.for %i = %n to %n step %n iter_args(%outer = %start) -> !t {
    %inner = scf.for %j = %n to %n step %n iter_args(%s = %outer) -> !t {
      %next = func.call @step(%s) : (!t) -> !t
      scf.yield %next : !t
    }
    scf.yield %inner : !t
  }
  %e = tensor.extract %r[%n] : !t
  return %e : f32
}

// Each turn starts from the same tensor, which therefore cannot be overwritten.
// CHECK-LABEL: func.func @captured_by_loop
// CHECK: %[[SHARED:.+]] = memref.alloc()
// CHECK: scf.for
// CHECK: %[[OWN:.+]] = memref.alloc()
// CHECK: memref.copy %[[SHARED]], %[[OWN]]
func.func @captured_by_loop(%x: !t, %y: f32, %n: index) -> f32 {
  %shared = call @step(%x) : (!t) -> !t
  %r = scf.for %i = %n to %n step %n iter_args(%s = %y) -> f32 {
    %own = tensor.insert %s into %shared[%i] : !t
    %e = tensor.extract %own[%n] : !t
    scf.yield %e : f32
  }
  return %r : f32
}

// CHECK-LABEL: func.func @branches_share_the_output
// CHECK: %[[OUT:.+]] = rt.output 0
// CHECK: scf.index_switch
// CHECK-COUNT-2: call @step(%{{.+}}, %[[OUT]])
func.func @branches_share_the_output(%x: !t, %y: !t, %n: index) -> !t {
  %r = scf.index_switch %n -> !t
  case 0 {
    %a = func.call @step(%x) : (!t) -> !t
    scf.yield %a : !t
  }
  default {
    %b = func.call @step(%y) : (!t) -> !t
    scf.yield %b : !t
  }
  return %r : !t
}
