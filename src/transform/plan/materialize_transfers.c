// plan-materialize-explicit-transfers: says of each transfer what bufferization is to do.
#include "dialect/linalg/build.h"
#include "dialect/linalg/ops.h"
#include "ir/pass.h"
#include "transform/plan/transfers.h"

static void materialize(cn_arena *arena, cn_op *transfer) {
  cn_builder builder = cn_builder_before(transfer);
  cn_value *source = cn_operand(transfer, 0);
  cn_value *empty = cn_tensor_empty_build(&builder, cn_result(transfer, 0)->type,
                                          cn_mixed_operands(arena, cn_build_sizes(&builder, source)));
  cn_op_replace(transfer,
                cn_build_named(&builder, CN_LINALG_COPY, CN_VALUES(source), CN_VALUES(empty), NULL)->results);
}

// A copy overwrites all that an earlier one put in its destination.
static void drop_overwritten_copy(cn_op *copy) {
  cn_op *earlier = cn_defined_by(cn_operand(copy, 1), CN_LINALG_COPY);
  if (earlier && cn_has_one_use(cn_result(earlier, 0)))
    cn_op_replace(earlier, CN_VALUES(cn_operand(earlier, 1)));
}

static cairn_status *materialize_transfers(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    if (ops.items[i]->id == CN_PLAN_TRANSFER) materialize(run->scratch, ops.items[i]);
    if (ops.items[i]->id == CN_LINALG_COPY && ops.items[i]->block) drop_overwritten_copy(ops.items[i]);
  }
  return NULL;
}

const cn_pass cn_plan_materialize_explicit_transfers_pass = {
    .name = "plan-materialize-explicit-transfers",
    .doc = "Turns each plan.transfer into an empty tensor in its space and a linalg.copy into that.",
    .run = materialize_transfers};
