// RUN: cairn-opt %s --split-input-file --verify-diagnostics

// expected-error @+1 {{symbol declaration cannot have public visibility}}
func.func @outside(i16)

// -----
// expected-error @+1 {{may only have dialect attributes}}
func.func private @bare_argument_attribute(i16 {name = 1})

// -----
// expected-error @+1 {{entry block argument #0 has type f32, which doesn't match}}
"func.func"() <{sym_name = "f", function_type = (i1) -> ()}> ({
^bb0(%x: f32):
  "func.return"() : () -> ()
}) : () -> ()

// -----
func.func @return_in_a_branch(%c: i1) {
  scf.if %c {
    // expected-error @+1 {{must stand directly in a 'func.func'}}
    func.return
  }
  return
}

// -----
func.func private @callee(f64)
func.func @call_with_another_type(%x: f32) {
  // expected-error @+1 {{operand #0 has type f32, which doesn't match function argument type f64}}
  call @callee(%x) : (f32) -> ()
  return
}

// -----
func.func private @callee() -> i1
func.func @call_that_drops_a_result() {
  // expected-error @+1 {{has 0 results for 1 function result}}
  call @callee() : () -> ()
  return
}

// -----
func.func @branch_with_another_type(%x: f32) {
  // expected-error @+1 {{branch operand #0 has type f32, which doesn't match}}
  cf.br ^next(%x : f32)
^next(%value: i1):
  return
}

// -----
func.func @loop_that_yields_nothing(%x: f32, %i: index) {
  // expected-error @+1 {{has 0 yielded values for 1 result}}
  %0 = scf.for %j = %i to %i step %i iter_args(%a = %x) -> f32 {
  }
  return
}

// -----
func.func @result_without_else(%x: f32, %c: i1) {
  // expected-error @+1 {{needs an else}}
  %0 = scf.if %c -> f32 {
    scf.yield %x : f32
  }
  return
}

// -----
func.func @condition_passes_another_type(%x: f32, %c: i1) {
  // expected-error @+1 {{passed value #0 has type f32}}
  %0 = scf.while : () -> i1 {
    scf.condition(%c) %x : f32
  } do {
  ^bb0(%a: i1):
    scf.yield
  }
  return
}

// -----
func.func @repeated_case(%i: index) {
  // expected-error @+1 {{has case 1 twice}}
  scf.index_switch %i case 1 {} case 1 {} default {}
  return
}

// -----
func.func @zero_step(%i: index) {
  %zero = arith.constant 0 : index
  // expected-error @+1 {{steps must be positive}}
  scf.parallel (%j) = (%i) to (%i) step (%zero) {
  }
  return
}
