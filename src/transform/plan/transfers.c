#include "transform/plan/transfers.h"

void cn_move_to_space(cn_value *tensor, cn_space space) {
  cn_type old_type = tensor->type;
  cn_set_space(tensor, space);
  if (tensor->type == old_type || !tensor->uses) return;
  cn_builder builder = tensor->op ? cn_builder_after(tensor->op) : cn_builder_before(tensor->block->first);
  cn_value *back = cn_plan_transfer_build(&builder, old_type, tensor);
  cn_replace_uses(tensor, back);
  cn_op_set_operand(back->op, 0, tensor);
}

void cn_transfer_operand(cn_op *user, size_t position, cn_space space) {
  cn_builder builder = cn_builder_before(user);
  cn_op_set_operand(user, position, cn_build_transfer(&builder, cn_operand(user, position), space));
}

static bool passes_on(const cn_op *op) { return op && (op->id == CN_PLAN_TRANSFER || cn_is_whole_view(op)); }

cn_space cn_origin_space(const cn_value *tensor) {
  while (passes_on(tensor->op)) tensor = cn_operand(tensor->op, 0);
  return cn_constant_attr(tensor) || cn_defined_by(tensor, CN_TENSOR_EMPTY) ? CN_NO_SPACE
                                                                            : cn_space_of(tensor->type);
}

unsigned cn_needed_spaces(const cn_use *use) {
  const cn_op *user = use->user;
  cn_space space = cn_space_of(cn_operand(user, cn_use_position(use))->type);
  if (!passes_on(user)) return user->id == CN_TENSOR_DIM || space == CN_NO_SPACE ? 0 : 1U << space;
  unsigned spaces = 0;
  CN_EACH_USE(later, cn_result(user, 0)) spaces |= cn_needed_spaces(later);
  return spaces;
}
