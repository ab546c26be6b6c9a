// The type rules of tensor.
#include "dialect/checks.h"
#include "dialect/tensor/ops.h"

cairn_status *cn_tensor_infer_insert(cn_arena *arena, const cn_op *op, cn_type *out_types) {
  (void)arena;
  out_types[0] = cn_tensor_insert_dest(op)->type;
  return NULL;
}

cairn_status *cn_tensor_verify_empty(cn_arena *arena, const cn_op *op) {
  (void)arena;
  return cn_check_dynamic(op, "sizes", cn_result(op, 0)->type->shape, op->operands);
}

cairn_status *cn_tensor_verify_from_elements(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type type = cn_result(op, 0)->type;
  if (!cn_type_is_static(type) || (uint64_t)cn_element_count(type) != op->operands.count)
    return cn_op_error(op, "cannot make %s from %zu elements", cn_type_text(type), op->operands.count);
  for (size_t i = 0; i < op->operands.count; i++) CN_TRY(cn_check_element(op, type, cn_operand(op, i)->type));
  return NULL;
}
