// The rules and simplifications of cf.
#include "dialect/cf/ops.h"
#include "ir/rewrite.h"
#include "ir/verify.h"

static cairn_status *check_edge(cn_arena *arena, const cn_op *op, cn_values values, const cn_block *target) {
  return cn_check_types(op, "branch operand", values, "block argument",
                        cn_types_of(arena, target->arguments));
}

cairn_status *cn_cf_verify_br(cn_arena *arena, const cn_op *op) {
  return check_edge(arena, op, op->operands, cn_cf_br_dest(op));
}

cairn_status *cn_cf_verify_cond_br(cn_arena *arena, const cn_op *op) {
  CN_TRY(check_edge(arena, op, cn_cf_cond_br_true_dest_operands(op), cn_cf_cond_br_true_dest(op)));
  return check_edge(arena, op, cn_cf_cond_br_false_dest_operands(op), cn_cf_cond_br_false_dest(op));
}

bool cn_cf_erase_true_assert(cn_rewriter *rewriter, cn_op *op) {
  int64_t holds = 0;
  if (!cn_constant_integer(cn_cf_assert_arg(op), &holds) || !holds) return false;
  cn_erase_op(rewriter, op);
  return true;
}
