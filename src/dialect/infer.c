// Rules for result types that ops of several dialects share.
#include "dialect/arith/ops.h"
#include "dialect/complex/ops.h"
#include "dialect/math/ops.h"
#include "dialect/rt/ops.h"
#include "dialect/tensor/ops.h"
#include "dialect/vector/ops.h"

cairn_status *cn_infer_bool(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_op_context(op)->i1;
  return NULL;
}

cairn_status *cn_infer_index(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_op_context(op)->index;
  return NULL;
}

cairn_status *cn_infer_first_operand(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_operand(op, 0)->type;
  return NULL;
}

cairn_status *cn_infer_element(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_element_type(cn_operand(op, 0)->type);
  return NULL;
}

// One i1 for each element of the first operand.
cairn_status *cn_infer_predicate(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_type_with_element(cn_operand(op, 0)->type, cn_op_context(op)->i1);
  return NULL;
}
