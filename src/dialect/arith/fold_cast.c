// Folds of arith's casts: of constants, and of a cast that undoes another.
#include "dialect/arith/constants.h"
#include <math.h>

// Whether `outer` gives back the very value that `inner` took, if their types allow.
static bool undoes(cn_op_id outer, const cn_op *inner) {
  switch (outer) {
  case CN_ARITH_TRUNCI: return inner->id == CN_ARITH_EXTSI || inner->id == CN_ARITH_EXTUI;
  // Among the narrow formats, a wider one need not hold every value of a narrower.
  case CN_ARITH_TRUNCF:
    return inner->id == CN_ARITH_EXTF && cn_element_type(cn_result(inner, 0)->type)->width >= 32;
  case CN_ARITH_BITCAST:
  case CN_ARITH_INDEX_CAST:
  case CN_ARITH_INDEX_CASTUI:
    return inner->id == outer && cn_element_type(cn_result(inner, 0)->type)->width >=
                                     cn_element_type(cn_operand(inner, 0)->type)->width;
  default: return false;
  }
}

static cn_value *fold_to_float(cn_builder *builder, const cn_op *op, cn_known_integer integer) {
  bool is_negative = op->id == CN_ARITH_SITOFP && integer.as_signed < 0;
  uint64_t magnitude = is_negative ? -(uint64_t)integer.as_signed : integer.as_unsigned;
  // Bits that a double would drop are kept as one sticky bit, or rounding twice could differ from rounding
  // once.
  enum { DROPPED = (1 << 11) - 1 };
  if (magnitude >> 53 && magnitude & DROPPED && cn_element_type(cn_result(op, 0)->type)->width < 64)
    magnitude = (magnitude & ~(uint64_t)DROPPED) | (DROPPED + 1);
  return cn_float_result(builder, op, is_negative ? -(double)magnitude : (double)magnitude);
}

static cn_value *fold_to_integer(cn_builder *builder, const cn_op *op, double number) {
  bool is_signed = op->id == CN_ARITH_FPTOSI;
  double whole = trunc(number),
         limit = ldexp(1, (int)cn_element_type(cn_result(op, 0)->type)->width - is_signed);
  if (limit > 0x1p64 || !(whole < limit && whole >= (is_signed ? -limit : 0))) return NULL;
  return cn_integer_result(builder, op, whole < 0 ? -(uint64_t)-whole : (uint64_t)whole);
}

static cn_value *fold_constant(cn_builder *builder, const cn_op *op, cn_attr constant) {
  if (op->id == CN_ARITH_BITCAST) return cn_integer_result(builder, op, (uint64_t)constant->integer);
  if (constant->kind == CN_ATTR_FLOAT)
    return (op->id == CN_ARITH_EXTF || op->id == CN_ARITH_TRUNCF ? cn_float_result : fold_to_integer)(
        builder, op, cn_attr_double(constant));
  cn_known_integer integer = cn_read_integer(cn_operand(op, 0));
  if (!integer.is_known) return NULL;
  if (op->id == CN_ARITH_SITOFP || op->id == CN_ARITH_UITOFP) return fold_to_float(builder, op, integer);
  bool is_unsigned = op->id == CN_ARITH_EXTUI || op->id == CN_ARITH_INDEX_CASTUI;
  return cn_integer_result(builder, op, is_unsigned ? integer.as_unsigned : (uint64_t)integer.as_signed);
}

cn_value *cn_arith_fold_cast(cn_builder *builder, cn_op *op) {
  cn_value *operand = cn_operand(op, 0);
  cn_type type = cn_result(op, 0)->type;
  if (operand->type == type) return operand;
  if (operand->op && undoes(op->id, operand->op) && cn_operand(operand->op, 0)->type == type)
    return cn_operand(operand->op, 0);
  cn_attr constant = cn_splat_scalar(operand);
  return constant ? fold_constant(builder, op, constant) : NULL;
}
