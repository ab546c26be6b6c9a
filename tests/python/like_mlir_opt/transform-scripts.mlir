// FLAGS: --transform-interpreter

// A sequence yields handles of all three kinds to its caller.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @find(%h: !transform.any_op {transform.readonly}) -> (!transform.any_op, !transform.any_value, !transform.param<i64>) {
    %m = transform.structured.match ops{["arith.muli"]} in %h : (!transform.any_op) -> !transform.any_op
    %v = transform.get_result %m[0] : (!transform.any_op) -> !transform.any_value
    %n = transform.num_associations %v : (!transform.any_value) -> !transform.param<i64>
    transform.yield %m, %v, %n : !transform.any_op, !transform.any_value, !transform.param<i64>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %m, %v, %n = transform.include @find failures(propagate) (%root) : (!transform.any_op) -> (!transform.any_op, !transform.any_value, !transform.param<i64>)
    %d = transform.get_defining_op %v : (!transform.any_value) -> !transform.any_op
    transform.annotate %d "count" = %n : !transform.any_op, !transform.param<i64>
    transform.yield
  }
}

// -----

// A suppressed mismatch skips one step, and the rest still run.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @try(%h: !transform.any_op {transform.readonly}) {
    %p = transform.get_parent_op %h {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op
    transform.annotate %p "k.never" : !transform.any_op
    transform.annotate %h "k.reached" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @try failures(suppress) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// Operands by position, from the end, and all but some.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %q = transform.structured.match attributes {tag = 3} in %root : (!transform.any_op) -> !transform.any_op
    %last = transform.get_operand %q[-1] : (!transform.any_op) -> !transform.any_value
    %rest = transform.get_operand %q[except(1)] : (!transform.any_op) -> !transform.any_value
    %a = transform.get_defining_op %last : (!transform.any_value) -> !transform.any_op
    %b = transform.get_defining_op %rest : (!transform.any_value) -> !transform.any_op
    transform.annotate %a "last" : !transform.any_op
    transform.annotate %b "rest" : !transform.any_op
    %t = transform.get_type %last : (!transform.any_value) -> !transform.type
    transform.annotate %q "type" = %t : !transform.any_op, !transform.type
    transform.yield
  }
}

// -----

// Neighbours, merging and splitting.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %s = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    %users = transform.get_consumers_of_result %s[0] : (!transform.any_op) -> !transform.any_op
    %producers = transform.get_producer_of_operand %users[0] : (!transform.any_op) -> !transform.any_op
    %all = transform.merge_handles deduplicate %users, %producers, %s : !transform.any_op
    %first, %others = transform.split_handle %all {overflow_result = 1} : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.annotate %first "first" : !transform.any_op
    transform.annotate %others "other" : !transform.any_op
    %f = transform.get_parent_op %all {deduplicate, isolated_from_above} : (!transform.any_op) -> !transform.any_op
    %n = transform.num_associations %f : (!transform.any_op) -> !transform.param<i64>
    transform.annotate %f "parents" = %n : !transform.any_op, !transform.param<i64>
    %products = transform.select "arith.muli" in %all : (!transform.any_op) -> !transform.any_op
    %twice = transform.replicate num(%products) %n : !transform.any_op, !transform.param<i64>
    transform.annotate %products "each" = %twice : !transform.any_op, !transform.param<i64>
    transform.yield
  }
}

// -----

// Matchers and actions.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @is_product(%h: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.match.operation_name %h ["arith.muli"] : !transform.any_op
    transform.yield %h : !transform.any_op
  }
  transform.named_sequence @is_any(%h: !transform.any_op {transform.readonly}) -> !transform.any_op {
    transform.yield %h : !transform.any_op
  }
  transform.named_sequence @mark(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "product" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @mark_other(%h: !transform.any_op {transform.readonly}) {
    transform.annotate %h "other" : !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %found = transform.collect_matching @is_product in %f : (!transform.any_op) -> !transform.any_op
    transform.annotate %found "collected" : !transform.any_op
    %g = transform.foreach_match in %f @is_product -> @mark, @is_any -> @mark_other : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// Each turn of a foreach may consume its own op.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %all = transform.foreach %e : !transform.any_op -> !transform.any_op {
    ^bb0(%one: !transform.any_op):
      %t, %l = transform.structured.tile_using_for %one tile_sizes [4] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
      transform.yield %l : !transform.any_op
    }
    transform.annotate %all "loop" : !transform.any_op
    transform.yield
  }
}

// -----

// The first alternative that applies is kept, without what the others did.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.alternatives %f : !transform.any_op {
    ^bb0(%g: !transform.any_op):
      transform.annotate %g "first" : !transform.any_op
      %p = transform.get_parent_op %g {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op
    }, {
    ^bb0(%g: !transform.any_op):
      transform.annotate %g "second" : !transform.any_op
    }
    transform.yield
  }
}

// -----

// An unnamed sequence, and a comparison that does not hold.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %m = transform.structured.match ops{["arith.muli"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.sequence %m : !transform.any_op failures(suppress) {
    ^bb0(%h: !transform.any_op):
      %n = transform.num_associations %h : (!transform.any_op) -> !transform.param<i64>
      %three = transform.param.constant 3 : i64 -> !transform.param<i64>
      transform.match.param.cmpi gt %n, %three : !transform.param<i64>
      transform.annotate %h "seen" : !transform.any_op
    }
    transform.yield
  }
}

// -----

// A handle to the op around a consumed one stays valid.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @eat(%h: !transform.any_op {transform.consumed}) {
    %g = transform.structured.generalize %h : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @eat failures(propagate) (%e) : (!transform.any_op) -> ()
    transform.annotate %f "survived" : !transform.any_op
    transform.yield
  }
}

// -----

// A typed handle.
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index, %m: memref<?xindex>) {
    scf.for %i = %n to %n step %n {
      %s = arith.muli %n, %n : index
      %t = arith.addi %s, %i : index
      memref.store %t, %m[%i] : memref<?xindex>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %l = transform.structured.match interface{LoopLikeInterface} in %root : (!transform.any_op) -> !transform.op<"scf.for">
    %h = transform.cast %l : !transform.op<"scf.for"> to !transform.any_op
    transform.annotate %h "loop" : !transform.any_op
    transform.yield
  }
}

// -----

// A pass, by name.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %s, %b : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.apply_registered_pass "cse" to %f : (!transform.any_op) -> !transform.any_op
    transform.annotate %g "cleaned" : !transform.any_op
    transform.yield
  }
}

// -----

// Invariant ops leave a loop.
module attributes {transform.with_named_sequence} {
  func.func @f(%n: index, %m: memref<?xindex>) {
    scf.for %i = %n to %n step %n {
      %s = arith.muli %n, %n : index
      %t = arith.addi %s, %i : index
      memref.store %t, %m[%i] : memref<?xindex>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %l = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_licm to %l : !transform.any_op
    transform.yield
  }
}

// -----

// A call after casts that forget sizes.
module attributes {transform.with_named_sequence} {
  func.func private @fast(tensor<?xf32>) -> tensor<8xf32>
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %in = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %out = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e {
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A call before a cast that asserts sizes.
module attributes {transform.with_named_sequence} {
  func.func private @fast(tensor<?xf32>) -> tensor<?xf32>
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %in = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %out = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e {
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A call after one.
module attributes {transform.with_named_sequence} {
  func.func private @fast(tensor<8xf32>) -> tensor<?xf32>
  func.func @f(%a: tensor<?xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<?xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %in = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %out = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e {
      transform.type_conversion.tensor.cast_shape_dynamic_dims ignore_dynamic_info
    } : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A call to a function that a handle names, with no values.
module attributes {transform.with_named_sequence} {
  func.func private @note()
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    %note, %f = transform.split_handle %all : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %s = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    %c = transform.func.cast_and_call %note after %s : (!transform.any_op, !transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// A handle follows its op through a tensor.cast.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<?xf32>) -> tensor<?xf32> {
    %c = tensor.cast %a : tensor<8xf32> to tensor<?xf32>
    %r = linalg.exp ins(%c : tensor<?xf32>) outs(%o : tensor<?xf32>) -> tensor<?xf32>
    return %r : tensor<?xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.annotate %e "followed" : !transform.any_op
    transform.yield
  }
}

// -----

// It follows it through a slice that keeps all the data.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<1x4xf32>, %d: tensor<1x4xf32>, %b: tensor<4xf32>, %c: i1) -> tensor<4xf32> {
    %true = arith.constant true
    %wide = arith.select %c, %a, %d : tensor<1x4xf32>
    %row = tensor.extract_slice %wide[0, 0] [1, 4] [1, 1] : tensor<1x4xf32> to tensor<4xf32>
    %r = arith.select %true, %row, %b {tracked} : tensor<4xf32>
    return %r : tensor<4xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match attributes {tracked} in %root : (!transform.any_op) -> !transform.any_op
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.annotate %e "followed" : !transform.any_op
    transform.yield
  }
}

// -----

// It may be told to let go instead.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<2x4xf32>, %d: tensor<2x4xf32>, %b: tensor<4xf32>, %c: i1) -> tensor<4xf32> {
    %true = arith.constant true
    %wide = arith.select %c, %a, %d : tensor<2x4xf32>
    %row = tensor.extract_slice %wide[0, 0] [1, 4] [1, 1] : tensor<2x4xf32> to tensor<4xf32>
    %r = arith.select %true, %row, %b {tracked} : tensor<4xf32>
    return %r : tensor<4xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match attributes {tracked} in %root : (!transform.any_op) -> !transform.any_op
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %f {
      transform.apply_patterns.canonicalization
    } {transform.silence_tracking_failures} : !transform.any_op
    transform.annotate %e "followed" : !transform.any_op
    transform.yield
  }
}

// -----

// A handle follows the op that common subexpressions merge into.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %s, %b : i32
    %r = arith.subi %p, %q : i32
    return %r : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %all = transform.structured.match ops{["arith.muli"]} in %root : (!transform.any_op) -> !transform.any_op
    %first, %second = transform.split_handle %all : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %f = transform.structured.match ops{["func.func"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.apply_cse to %f : !transform.any_op
    transform.annotate %second "merged" : !transform.any_op
    transform.yield
  }
}

// -----

// Another script is only payload.
module attributes {transform.with_named_sequence} {
  transform.sequence failures(propagate) {
  ^bb0(%h: !transform.any_op):
    transform.annotate %h "k.never" : !transform.any_op
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %a = transform.structured.match ops{["transform.annotate"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.annotate %a "visited" : !transform.any_op
    transform.yield
  }
}
