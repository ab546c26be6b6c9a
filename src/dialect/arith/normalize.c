#include "dialect/arith/normalize.h"
#include "dialect/arith/signedness.h"
#include "ir/rewrite.h"

static bool move_constant_right(cn_op *op) {
  cn_value *lhs = cn_operand(op, 0), *rhs = cn_operand(op, 1);
  if (!cn_constant_attr(lhs) || cn_constant_attr(rhs)) return false;
  cn_op_set_operand(op, 0, rhs);
  cn_op_set_operand(op, 1, lhs);
  if (op->id == CN_ARITH_CMPI)
    cn_arith_cmpi_set_predicate(
        op, cn_integer_attr(lhs->type->context->i64, cn_mirrored_predicate(cn_arith_cmpi_predicate(op))));
  return true;
}

static bool skip_inner_cast(cn_op *op) {
  const cn_op *inner = cn_operand(op, 0)->op;
  if (!inner || inner == op) return false;
  bool skips = inner->id == op->id;
  if (op->id == CN_ARITH_TRUNCI && (inner->id == CN_ARITH_EXTSI || inner->id == CN_ARITH_EXTUI))
    skips =
        cn_element_type(cn_operand(inner, 0)->type)->width > cn_element_type(cn_result(op, 0)->type)->width;
  if (skips) cn_op_set_operand(op, 0, cn_operand(inner, 0));
  return skips;
}

bool cn_normalize_in_place(cn_op *op) {
  if (op->id == CN_ARITH_EXTSI || op->id == CN_ARITH_EXTUI || op->id == CN_ARITH_TRUNCI)
    return skip_inner_cast(op);
  bool commutes = op->id == CN_ARITH_CMPI || (cn_op_has_trait(op, CN_COMMUTATIVE) && op->operands.count == 2);
  return commutes && move_constant_right(op);
}

bool cn_arith_normalize(cn_rewriter *rewriter, cn_op *op) {
  cn_value *first = cn_operand(op, 0);
  if (!cn_normalize_in_place(op)) return false;
  if (first->op) cn_revisit(rewriter, first->op);
  CN_EACH_USE(use, cn_result(op, 0)) cn_revisit(rewriter, use->user);
  return true;
}
