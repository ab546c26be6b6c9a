// RUN: cairn-opt %s --split-input-file --verify-diagnostics --allow-unregistered-dialect

func.func @use_ahead_of_definition_in_a_nested_region(%c: i1, %m: memref<i32>) {
  scf.if %c {
    scf.if %c {
      // expected-error @+1 {{operand #0 does not dominate this use}}
      memref.store %late, %m[] : memref<i32>
    }
  }
  %late = arith.constant 6 : i32 // expected-note {{operand defined here}}
  return
}

// -----
func.func @result_used_inside_its_own_op(%c: i1) -> i1 {
  %r = scf.if %c -> i1 { // expected-note {{operand defined here}}
    // expected-error @+1 {{does not dominate}}
    scf.yield %r : i1
  } else {
    scf.yield %c : i1
  }
  return %r : i1
}

// -----
func.func @definition_on_one_side_of_a_diamond(%c: i1) -> i1 {
  cf.cond_br %c, ^left, ^right
^left:
  %v = arith.xori %c, %c : i1 // expected-note {{operand defined here}}
  cf.br ^join
^right:
  cf.br ^join
^join:
  // expected-error @+1 {{does not dominate}}
  return %v : i1
}

// -----
// Either block of this cycle can be entered first.
func.func @irreducible_loop(%c: i1) {
  cf.cond_br %c, ^a, ^b
^a:
  %v = arith.xori %c, %c : i1 // expected-note {{operand defined here}}
  cf.br ^b
^b:
  // expected-error @+1 {{does not dominate}}
  cf.cond_br %v, ^a, ^end
^end:
  return
}

// -----
func.func @dominating_block_may_stand_later_and_dead_blocks_use_anything(%c: i1) -> i1 {
  cf.br ^head
^body:
  cf.cond_br %v, ^head, ^end
^head:
  %v = arith.xori %c, %c : i1
  cf.br ^body
^dead:
  cf.cond_br %v, ^end, ^dead
^end:
  return %v : i1
}

// -----
%outer = arith.constant 3 : i32
"func.func"() <{sym_name = "captures", function_type = () -> i32}> ({ // expected-note {{region isolation}}
  // expected-error @+1 {{using value defined outside the region}}
  "func.return"(%outer) : (i32) -> ()
}) : () -> ()

// -----
func.func @no_terminator() {
  // expected-error @+1 {{block with no terminator}}
  %c = arith.constant true
}

// -----
func.func @early_terminator() {
  // expected-error @+1 {{must be the last op of its block}}
  return
  return
}

// -----
"func.func"() <{sym_name = "back_to_entry", function_type = () -> ()}> ({
^entry:
  // expected-error @+1 {{branches to the entry block}}
  "cf.br"()[^entry] : () -> ()
}) : () -> ()

// -----
func.func @two_blocks_in_a_branch(%c: i1) {
  // expected-error @+1 {{allows only one block}}
  scf.if %c {
    cf.br ^next
  ^next:
    scf.yield
  }
  return
}

// -----
// An unknown op may be a terminator, and its lone block may be a graph.
func.func @unknown_ops() {
  "app.graph"() ({
    %a = "app.node"(%b) : (i1) -> i1
    %b = "app.node"(%a) : (i1) -> i1
  }) : () -> ()
  "app.end"() : () -> ()
}

// -----
func.func private @twice(i32) // expected-note {{see existing symbol definition here}}
// expected-error @+1 {{redefinition of symbol named 'twice'}}
memref.global "private" @twice : memref<2xf32>

// -----
func.func private @outer()
module {
  func.func @sees_only_the_nearest_table() {
    // expected-error @+1 {{'outer' does not reference a valid function}}
    call @outer() : () -> ()
    return
  }
}

// -----
module @inner {
  func.func private @same_name(i1)
}
func.func @callee_may_follow_its_call() {
  call @same_name() : () -> ()
  return
}
func.func private @same_name()

// -----
func.func @symbol_outside_a_table() {
  // expected-error @+1 {{must stand directly in a module}}
  func.func private @nested()
  return
}

// -----
// expected-error @+1 {{visibility must be public, private or nested}}
func.func secret @f()
