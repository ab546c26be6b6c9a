// The type rules of complex.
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
