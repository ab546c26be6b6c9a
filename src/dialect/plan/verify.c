// The rules of plan.
#include "dialect/checks.h"
#include "dialect/plan/ops.h"

cairn_status *cn_plan_verify_dispatch(cn_arena *arena, const cn_op *op) {
  return cn_check_types(op, "result", op->results, "output",
                        cn_types_of(arena, cn_plan_dispatch_outputs(op)));
}

cairn_status *cn_plan_verify_kernel(const cn_symbol_table *symbols, const cn_op *op) {
  return cn_check_call(symbols, op, cn_plan_dispatch_kernel(op));
}
