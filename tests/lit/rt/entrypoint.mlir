// RUN: cairn-opt %s --split-input-file --verify-diagnostics --rt-convert-to-entrypoint > %t
// RUN: FileCheck %s --implicit-check-not=rt.entrypoint < %t
// A second run changes nothing.
// RUN: cairn-opt %s --split-input-file --verify-diagnostics --rt-convert-to-entrypoint --rt-convert-to-entrypoint \
// RUN:   | diff %t -

// CHECK-LABEL: func.func @outputs
// CHECK-SAME: (%[[CONTEXT:[^:]+]]: !rt.execution_context, %[[X:[^:]+]]: f32 {app.name = "x"}, %[[N:[^:]+]]: i32) {
// CHECK-NEXT: rt.set_output %[[CONTEXT]], 0, %[[N]]
// CHECK-NEXT: rt.set_output %[[CONTEXT]], 1, %[[X]]
// CHECK-NEXT: return{{$}}
func.func @outputs(%x: f32 {app.name = "x"}, %n: i32) -> (i32 {app.name = "n"}, f32) attributes {rt.entrypoint} {
  return %n, %x : i32, f32
}

// CHECK-LABEL: func.func @asserts
// CHECK-NEXT: cf.cond_br %{{.+}}, ^[[SECOND:.+]], ^[[FIRST_FAILED:.+]]
// CHECK-NEXT: ^[[SECOND]]:
// CHECK-NEXT: cf.cond_br %{{.+}}, ^[[REST:.+]], ^[[SECOND_FAILED:.+]]
// CHECK-NEXT: ^[[REST]]:
// CHECK-NEXT: return
// CHECK-NEXT: ^[[FIRST_FAILED]]:
// CHECK-NEXT: rt.set_error %{{.+}}, "first"
// CHECK-NEXT: return
// CHECK-NEXT: ^[[SECOND_FAILED]]:
// CHECK-NEXT: rt.set_error %{{.+}}, "second"
// CHECK-NEXT: return
func.func @asserts(%a: i1, %b: i1) attributes {rt.entrypoint} {
  cf.assert %a, "first"
  cf.assert %b, "second"
  return
}

// CHECK-LABEL: func.func @custom_calls
// CHECK: %[[R:.+]]:2 = rt.custom_call %{{.+}}["scale"] (%{{.+}}) {by = 3 : i32, mode = "fast"}
// CHECK-NEXT: %[[OK:.+]] = rt.is_ok %[[R]]#0
// CHECK-NEXT: cf.cond_br %[[OK]]
// CHECK: rt.custom_call direct %{{.+}}["log"] (%[[R]]#1) :
// CHECK: call @ordinary(
// CHECK: rt.set_error %{{.+}}, "custom call 'scale' failed"
// CHECK: rt.set_error %{{.+}}, "custom call 'log' failed"
func.func @custom_calls(%x: f32, %flag: i1) attributes {rt.entrypoint} {
  %r = call @scale(%x) {by = 3 : i32} : (f32) -> f32
  call @log(%r) : (f32) -> ()
  call @ordinary(%r, %flag) : (f32, i1) -> ()
  return
}

// CHECK-LABEL: func.func @in_a_loop
// CHECK: scf.for
// CHECK-NEXT: %[[CANCELLED:.+]] = rt.is_cancelled
// CHECK-NEXT: scf.if %[[CANCELLED]] {
// CHECK-NEXT: rt.exit
// CHECK: rt.custom_call
// CHECK: scf.if
// CHECK-NEXT: rt.set_error %{{.+}}, "custom call 'scale' failed"
// CHECK-NEXT: rt.exit
// A short loop does not poll.
// CHECK: scf.for
// CHECK-NEXT: memref.store
func.func @in_a_loop(%x: f32, %n: index, %buffer: memref<8xf32>) attributes {rt.entrypoint} {
  %one = arith.constant 1 : index
  %eight = arith.constant 8 : index
  scf.for %i = %one to %n step %one {
    %r = func.call @scale(%x) : (f32) -> f32
    scf.for %j = %one to %eight step %one {
      memref.store %r, %buffer[%j] : memref<8xf32>
    }
  }
  return
}

// CHECK-LABEL: func.func private @ordinary
// CHECK-NEXT: cf.assert
// CHECK-NEXT: call @log
// CHECK: func.func private @log
// CHECK-NOT: @scale
func.func private @ordinary(%x: f32, %flag: i1) {
  cf.assert %flag, "kept"
  call @log(%x) : (f32) -> ()
  return
}
func.func private @log(f32) attributes {rt.direct_custom_call = "log"}
func.func private @scale(f32) -> f32 attributes {rt.custom_call = "scale", by = 2 : i32, mode = "fast"}

// -----

func.func @calls_itself() attributes {rt.entrypoint} {
  // expected-error @below {{calls an entry point}}
  call @calls_itself() : () -> ()
  return
}
