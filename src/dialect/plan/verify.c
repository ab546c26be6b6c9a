// The rules of plan.
#include "dialect/checks.h"
#include "dialect/plan/placement.h"

cairn_status *cn_plan_verify_dispatch(cn_arena *arena, const cn_op *op) {
  return cn_check_types(op, "result", op->results, "output",
                        cn_types_of(arena, cn_plan_dispatch_outputs(op)));
}

cairn_status *cn_plan_verify_kernel(const cn_symbol_table *symbols, const cn_op *op) {
  return cn_check_call(symbols, op, cn_plan_dispatch_kernel(op));
}

cairn_status *cn_plan_verify_transfer(cn_arena *arena, const cn_op *op) {
  (void)arena;
  cn_type source = cn_operand(op, 0)->type, result = cn_result(op, 0)->type;
  if (cn_type_in_space(source, CN_NO_SPACE) == cn_type_in_space(result, CN_NO_SPACE)) return NULL;
  return cn_op_error(op, "may change nothing of a tensor's type but its memory space");
}

cn_value *cn_plan_fold_transfer(cn_builder *builder, cn_op *op) {
  (void)builder;
  cn_value *source = cn_operand(op, 0);
  while (source->type != cn_result(op, 0)->type && cn_defined_by(source, CN_PLAN_TRANSFER))
    source = cn_operand(source->op, 0);
  return source->type == cn_result(op, 0)->type ? source : NULL;
}
