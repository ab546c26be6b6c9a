// The type rules of complex.
#include "dialect/checks.h"
#include "dialect/complex/ops.h"

cairn_status *cn_complex_infer_create(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_complex_type(cn_complex_create_real(op)->type);
  return NULL;
}

cairn_status *cn_complex_infer_part(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_operand(op, 0)->type->element;
  return NULL;
}

cairn_status *cn_complex_verify_constant(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_attrs parts = cn_complex_constant_value(op)->children;
  cn_type part = cn_result(op, 0)->type->element;
  bool fits = parts.count == 2;
  for (size_t i = 0; fits && i < 2; i++)
    fits = parts.items[i]->type == part &&
           (parts.items[i]->kind == CN_ATTR_FLOAT || parts.items[i]->kind == CN_ATTR_INTEGER);
  return fits ? NULL : cn_op_error(op, "needs two parts of type %s", cn_type_text(part));
}

cairn_status *cn_complex_verify_bitcast(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type from = cn_operand(op, 0)->type, to = cn_result(op, 0)->type;
  cn_type pair = from->kind == CN_TYPE_COMPLEX ? from : to, whole = pair == from ? to : from;
  if (from == to || (pair->kind == CN_TYPE_COMPLEX && whole->width == 2 * pair->element->width)) return NULL;
  return cn_op_error(op, "needs one complex type, and one integer or float of the same width");
}
