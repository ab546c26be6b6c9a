// The rules of affine.
#include "dialect/affine/compose.h"
#include "dialect/checks.h"

static cairn_status *check_operand_count(const cn_op *op, cn_applied_map applied) {
  if (applied.operands.count == cn_affine_input_count(applied.map)) return NULL;
  return cn_op_error(op, "has %zu operands for %s, which takes %zu", applied.operands.count,
                     cn_attr_text(applied.map), cn_affine_input_count(applied.map));
}

cairn_status *cn_affine_verify_map_op(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_applied_map applied = cn_applied_map_of(op);
  CN_TRY(check_operand_count(op, applied));
  if (op->id != CN_AFFINE_APPLY)
    return applied.map->children.count ? NULL : cn_op_error(op, "needs a map with at least one result");
  if (applied.map->children.count != 1) return cn_op_error(op, "needs a map with one result");
  for (size_t i = cn_affine_map_dimension_count(applied.map); i < op->operands.count; i++)
    if (!cn_is_affine_symbol(cn_operand(op, i)) && cn_is_affine_dimension(cn_operand(op, i)))
      return cn_op_error(op, "operand #%zu varies with a loop, so it cannot be a symbol", i);
  return NULL;
}
