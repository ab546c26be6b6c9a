// linalg-fuse-elementwise-ops; plan.h says how it works.
#include "ir/pass.h"
#include "transform/fuse/plan.h"

static cairn_status *run_fusion(const cn_pass_run *run, cn_op *root) {
  bool is_for_gpu = run->target->device != CN_DEVICE_CPU;
  cn_fusion_nodes nodes = cn_plan_fusion(run->scratch, root, is_for_gpu);
  // From last to first: a fused op copies the bodies and operands of earlier ones as they were planned.
  for (size_t i = nodes.count; i-- > 0;) {
    cn_arena_mark mark = cn_arena_here(run->scratch);
    if (nodes.items[i]->instances.count) cn_build_fused(run->scratch, nodes.items[i]);
    cn_arena_rewind(run->scratch, mark);
  }
  // Only now, since the old uses tell which products may be contracted.
  for (size_t i = nodes.count; i-- > 0;) cn_op_erase(nodes.items[i]->linear.op);
  cn_erase_dead_ops_inside(root);
  cn_fold_transposed_results(run->scratch, root);
  cn_erase_dead_ops_inside(root);
  cn_turn_short_axes(run->scratch, root);
  // A GPU turns such operands on their way through shared memory.
  if (!is_for_gpu) cn_transpose_row_operands(run->scratch, root);
  return NULL;
}

const cn_pass cn_linalg_fuse_elementwise_ops_pass = {
    .name = "linalg-fuse-elementwise-ops",
    .doc = "Computes elementwise producers inside their consumers, where that costs less than storing them.",
    .run = run_fusion};
