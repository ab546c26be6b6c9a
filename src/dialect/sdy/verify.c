// What needs no mesh. sdy-partition checks that shardings suit their meshes and tensors.
#include "dialect/sdy/ops.h"

static bool has_one_each(cn_attr shardings, cn_values outer, cn_values inner) {
  return cn_sdy_sharding_per_value_get_shardings(shardings)->children.count == outer.count &&
         inner.count == outer.count;
}

cairn_status *cn_sdy_verify_manual_computation(cn_arena *arena, const cn_op *op) {
  (void)arena;
  const cn_block *body = cn_op_body(op, 0);
  if (!body || body->last->id != CN_SDY_RETURN)
    return cn_op_error(op, "needs a region that ends in sdy.return");
  if (!has_one_each(cn_sdy_manual_computation_in_shardings(op), op->operands, body->arguments))
    return cn_op_error(op, "needs a sharding and an argument for each operand");
  if (!has_one_each(cn_sdy_manual_computation_out_shardings(op), op->results, body->last->operands))
    return cn_op_error(op, "needs a sharding and a returned value for each result");
  return NULL;
}
