// RUN: cairn-opt %s --split-input-file --inline | FileCheck %s

// One call copies the body and the other takes it. The callee's own call is inlined both times.
// CHECK-LABEL: func.func @twice
// CHECK-SAME: (%[[X:[^:]+]]: f32, %[[Y:[^:]+]]: f32)
// CHECK-NEXT: %[[A:.+]] = arith.subf %[[X]], %[[Y]]
// CHECK-NEXT: %[[B:.+]] = arith.negf %[[A]]
// CHECK-NEXT: %[[C:.+]] = arith.subf %[[Y]], %[[B]]
// CHECK-NEXT: %[[D:.+]] = arith.negf %[[C]]
// CHECK-NEXT: return %[[D]]
// CHECK-NOT: func.func private
func.func @twice(%x: f32, %y: f32) -> f32 {
  %a = call @outer(%x, %y) : (f32, f32) -> f32
  %b = call @outer(%y, %a) : (f32, f32) -> f32
  return %b : f32
}
func.func private @outer(%x: f32, %y: f32) -> f32 {
  %a = arith.subf %x, %y : f32
  %b = call @inner(%a) : (f32) -> f32
  return %b : f32
}
func.func private @inner(%x: f32) -> f32 {
  %a = arith.negf %x : f32
  return %a : f32
}

// -----

// CHECK-LABEL: func.func @leaves
// CHECK-NEXT: call @declared
// CHECK-NEXT: call @kernel
// CHECK-NEXT: call @ping
// CHECK-NEXT: return
// CHECK: func.func @shared
// CHECK: func.func private @named
// CHECK: func.func private @ping
// CHECK-NEXT: call @ping
// CHECK-NOT: @pong
func.func @leaves() attributes {app.other = @named} {
  call @declared() : () -> ()
  call @kernel() : () -> ()
  call @shared() : () -> ()
  call @named() : () -> ()
  call @ping() : () -> ()
  return
}
func.func private @declared()
func.func private @kernel() attributes {plan.kernel} { return }
func.func @shared() { return }
func.func private @named() { return }
func.func private @ping() {
  call @pong() : () -> ()
  return
}
func.func private @pong() {
  call @ping() : () -> ()
  return
}
