// FLAGS: --transform-interpreter

// No entry point.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @other(%h: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// -----

// The entry's type does not fit the root.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%h: !transform.op<"func.func"> {transform.readonly}) {
    transform.yield
  }
}

// -----

// A mismatch that propagates.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @try(%h: !transform.any_op {transform.readonly}) {
    %p = transform.get_parent_op %h {op_name = "scf.for"} : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @try failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// A named sequence in a plain module.
module {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// -----

// Mutual recursion, which is never run.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @a(%h: !transform.any_op {transform.readonly}) {
    transform.include @b failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @b(%h: !transform.any_op {transform.readonly}) {
    transform.include @a failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// -----

// Recursion through three sequences, from the entry.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @b failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @a(%h: !transform.any_op {transform.readonly}) {
    transform.include @b failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @b(%h: !transform.any_op {transform.readonly}) {
    transform.include @c failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
  transform.named_sequence @c(%h: !transform.any_op {transform.readonly}) {
    transform.include @a failures(propagate) (%h) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// An included sequence with no mark.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @a(%h: !transform.any_op) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @a failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// Both marks.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @a(%h: !transform.any_op {transform.readonly, transform.consumed}) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// -----

// A body that consumes what it marks read-only.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @eat(%h: !transform.any_op {transform.readonly}) {
    %g = transform.structured.generalize %h : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.yield
  }
}

// -----

// The mark alone invalidates the caller's handle.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @keep(%h: !transform.any_op {transform.consumed}) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.include @keep failures(propagate) (%e) : (!transform.any_op) -> ()
    transform.annotate %e "late" : !transform.any_op
    transform.yield
  }
}

// -----

// A sequence that stays undefined.
module attributes {transform.with_named_sequence} {
  transform.named_sequence private @a(!transform.any_op {transform.readonly})
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @a failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// An unknown sequence.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.include @a failures(propagate) (%root) : (!transform.any_op) -> ()
    transform.yield
  }
}

// -----

// Another handle to the consumed op.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %same = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.generalize %e : (!transform.any_op) -> !transform.any_op
    transform.annotate %same "late" : !transform.any_op
    transform.yield
  }
}

// -----

// A handle to an op inside the consumed one.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %inner = transform.structured.match ops{["math.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.generalize %e : (!transform.any_op) -> !transform.any_op
    transform.annotate %inner "late" : !transform.any_op
    transform.yield
  }
}

// -----

// A handle to a result of the consumed op.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %v = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %g = transform.structured.generalize %e : (!transform.any_op) -> !transform.any_op
    %d = transform.get_defining_op %v : (!transform.any_value) -> !transform.any_op
    transform.yield
  }
}

// -----

// A handle to the op that defines a consumed value.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @eat(%v: !transform.any_value {transform.consumed}) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %v = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    transform.include @eat failures(propagate) (%v) : (!transform.any_value) -> ()
    transform.annotate %e "late" : !transform.any_op
    transform.yield
  }
}

// -----

// A handle to an op in the block of a consumed argument.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @eat(%v: !transform.any_value {transform.consumed}) {
    transform.yield
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %v = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    transform.include @eat failures(propagate) (%v) : (!transform.any_value) -> ()
    transform.annotate %e "late" : !transform.any_op
    transform.yield
  }
}

// -----

// An empty handle, once consumed.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %g = transform.structured.generalize %e : (!transform.any_op) -> !transform.any_op
    transform.annotate %e "late" : !transform.any_op
    transform.yield
  }
}

// -----

// One op consumed twice at once.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %both = transform.merge_handles %e, %e : !transform.any_op
    %g = transform.structured.generalize %both : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// A block argument has no defining op.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %v = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %d = transform.get_defining_op %v : (!transform.any_value) -> !transform.any_op
    transform.yield
  }
}

// -----

// A result that the op lacks.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %v = transform.get_result %e[1] : (!transform.any_op) -> !transform.any_value
    transform.yield
  }
}

// -----

// A call with no conversion.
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
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A conversion that would assert a size.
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
      transform.type_conversion.tensor.cast_shape_dynamic_dims
    } : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A conversion of another element type.
module attributes {transform.with_named_sequence} {
  func.func private @fast(tensor<?xi32>) -> tensor<8xf32>
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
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

// A call with too few inputs.
module attributes {transform.with_named_sequence} {
  func.func private @fast(tensor<8xf32>, f32) -> tensor<8xf32>
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %in = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %out = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A call to nothing.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %in = transform.get_operand %e[0] : (!transform.any_op) -> !transform.any_value
    %out = transform.get_result %e[0] : (!transform.any_op) -> !transform.any_value
    %c = transform.func.cast_and_call @fast(%in) -> %out before %e : (!transform.any_op, !transform.any_value, !transform.any_value) -> !transform.any_op
    transform.annotate %c "made" : !transform.any_op
    transform.yield
  }
}

// -----

// A slice that drops data is no cast.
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
    } : !transform.any_op
    transform.annotate %e "followed" : !transform.any_op
    transform.yield
  }
}

// -----

// Too few handles for loops.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t = transform.structured.tile_using_for %e tile_sizes [2] : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// Too many.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l:2 = transform.structured.fuse %e tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Too many for one scf.forall.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l:2 = transform.structured.tile_using_forall %e tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Too few for a reduction.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile_reduction_using_for %e by tile_sizes = [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// A former name.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile %e [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// A former name.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile_to_scf_for %e [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// A former name.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile_to_forall_op %e [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// A former name.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile_reduction_using_scf %e [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// More sizes than loops.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l:2 = transform.structured.tile_using_for %e tile_sizes [2, 2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// An op that has no tiles.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["arith.addi"]} in %root : (!transform.any_op) -> !transform.any_op
    %t, %l = transform.structured.tile_using_for %e tile_sizes [2] : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Promotion on tensors.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %p = transform.structured.promote %e : (!transform.any_op) -> !transform.any_op
    transform.yield
  }
}

// -----

// A producer that the loop does not use.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  func.func @g(%n: index, %m: memref<?xindex>) {
    scf.for %i = %n to %n step %n {
      %s = arith.muli %n, %n : index
      %t = arith.addi %s, %i : index
      memref.store %t, %m[%i] : memref<?xindex>
    }
    return
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    %l = transform.structured.match ops{["scf.for"]} in %root : (!transform.any_op) -> !transform.any_op
    %a, %b = transform.structured.fuse_into_containing_op %e into %l : (!transform.any_op, !transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.yield
  }
}

// -----

// Vectors that are too short.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: tensor<8xf32>, %o: tensor<8xf32>) -> tensor<8xf32> {
    %r = linalg.exp ins(%a : tensor<8xf32>) outs(%o : tensor<8xf32>) -> tensor<8xf32>
    return %r : tensor<8xf32>
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %e = transform.structured.match ops{["linalg.exp"]} in %root : (!transform.any_op) -> !transform.any_op
    transform.structured.vectorize %e vector_sizes [4] : !transform.any_op
    transform.yield
  }
}

// -----

// Patterns on the script itself.
module attributes {transform.with_named_sequence} {
  func.func @f(%a: i32, %b: i32) -> i32 {
    %s = arith.addi %a, %b : i32
    %p = arith.muli %s, %b : i32
    %q = arith.muli %p, %s {tag = 3} : i32
    return %q : i32
  }
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    transform.apply_patterns to %root {
    } : !transform.any_op
    transform.yield
  }
}
