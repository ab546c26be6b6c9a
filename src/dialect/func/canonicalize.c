// The simplifications of func.
#include "dialect/func/ops.h"
#include "ir/rewrite.h"

bool cn_func_make_call_direct(cn_rewriter *rewriter, cn_op *op) {
  const cn_value *callee = cn_func_call_indirect_callee(op);
  if (!cn_defined_by(callee, CN_FUNC_CONSTANT)) return false;
  const cn_op *call =
      cn_func_call_build(cn_build_before(rewriter, op), callee->type->results,
                         cn_func_call_indirect_callee_operands(op), cn_func_constant_value(callee->op));
  cn_replace_op_with(rewriter, op, call->results);
  return true;
}
