// The type rules of arith.
#include "dialect/arith/ops.h"

cairn_status *cn_arith_infer_constant(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  cn_attr value = cn_arith_constant_value(op);
  if (value->kind != CN_ATTR_INTEGER && value->kind != CN_ATTR_FLOAT && value->kind != CN_ATTR_DENSE &&
      value->kind != CN_ATTR_RESOURCE)
    return cn_op_error(op, "value must be an integer, a float or dense elements");
  out_types[0] = value->type;
  return NULL;
}

cairn_status *cn_arith_infer_select(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_arith_select_true_value(op)->type;
  return NULL;
}
