// All tiles of 16 columns read one packed panel of the right operand.
module attributes {transform.with_named_sequence} {
  transform.named_sequence @__transform_main(%root: !transform.any_op {transform.readonly}) {
    %product = transform.structured.match ops{["linalg.matmul"]} in %root
        : (!transform.any_op) -> !transform.any_op
    %panel, %columns = transform.structured.fuse %product tile_sizes [0, 16]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %packed, %pads, %copies = transform.structured.pad %panel
        {padding_dimensions = [1], nofold_flags = [0, 1, 0], copy_back_op = "none"}
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op, !transform.any_op)
    %tile, %rows = transform.structured.fuse %packed tile_sizes [6]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    %step, %depth = transform.structured.tile_using_for %tile tile_sizes [0, 0, 1]
        : (!transform.any_op) -> (!transform.any_op, !transform.any_op)
    transform.structured.vectorize %step : !transform.any_op
    %function = transform.structured.match ops{["func.func"]} in %root
        : (!transform.any_op) -> !transform.any_op
    transform.apply_patterns to %function {
      transform.apply_patterns.canonicalization
    } : !transform.any_op
    transform.loop.hoist_loop_invariant_subsets %depth : !transform.any_op
    transform.yield
  }
}
