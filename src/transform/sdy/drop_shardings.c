// A sharded program is written in whole tensors, so one device computes it by ignoring where they should lie.
#include "dialect/sdy/ops.h"
#include "ir/pass.h"
#include "transform/sdy/partition.h"

static cairn_status *drop_shardings(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  if (cn_needs_partitioning(root, ops)) return NULL;
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    bool is_annotation = op->id == CN_SDY_SHARDING_CONSTRAINT || op->id == CN_SDY_RESHARD;
    if (is_annotation && cn_operand(op, 0)->op == op) return cn_op_error(op, "uses its own result");
    if (is_annotation) cn_replace_uses(cn_result(op, 0), cn_operand(op, 0));
    if (is_annotation || op->id == CN_SDY_MESH || op->id == CN_SDY_SHARDING_GROUP) cn_op_erase(op);
  }
  return NULL;
}

const cn_pass cn_sdy_drop_shardings_pass = {
    .name = "sdy-drop-shardings",
    .doc = "Erases meshes and sharding constraints, unless the module needs its devices.",
    .run = drop_shardings};
