// Folds of arith's integer ops, comparisons of integers, and select. What is undefined is left as it is.
#include "dialect/arith/constants.h"
#include "dialect/arith/normalize.h"
#include "ir/rewrite.h"

static bool divide_signed(cn_op_id id, int64_t a, int64_t b, uint32_t width, uint64_t *out_bits) {
  int64_t least = (int64_t)~cn_low_bits(width - 1);
  if (!b || (a == least && b == -1)) return false;
  int64_t quotient = a / b, remainder = a % b;
  bool is_positive = (a < 0) == (b < 0);
  if (remainder && id == CN_ARITH_CEILDIVSI && is_positive) quotient++;
  if (remainder && id == CN_ARITH_FLOORDIVSI && !is_positive) quotient--;
  *out_bits = (uint64_t)(id == CN_ARITH_REMSI ? remainder : quotient);
  return true;
}

bool cn_evaluate_integers(cn_op_id id, cn_known_integer left, cn_known_integer right, uint32_t width,
                          uint64_t *out_bits) {
  uint64_t a = left.as_unsigned, b = right.as_unsigned;
  switch (id) {
  case CN_ARITH_ADDI: *out_bits = a + b; return true;
  case CN_ARITH_SUBI: *out_bits = a - b; return true;
  case CN_ARITH_MULI: *out_bits = a * b; return true;
  case CN_ARITH_ANDI: *out_bits = a & b; return true;
  case CN_ARITH_ORI: *out_bits = a | b; return true;
  case CN_ARITH_XORI: *out_bits = a ^ b; return true;
  case CN_ARITH_MAXSI: *out_bits = left.as_signed > right.as_signed ? a : b; return true;
  case CN_ARITH_MINSI: *out_bits = left.as_signed < right.as_signed ? a : b; return true;
  case CN_ARITH_MAXUI: *out_bits = a > b ? a : b; return true;
  case CN_ARITH_MINUI: *out_bits = a < b ? a : b; return true;
  case CN_ARITH_SHLI: *out_bits = a << b % 64; return b < width;
  case CN_ARITH_SHRUI: *out_bits = a >> b % 64; return b < width;
  case CN_ARITH_SHRSI: *out_bits = (uint64_t)(left.as_signed >> b % 64); return b < width;
  case CN_ARITH_DIVUI: *out_bits = b ? a / b : 0; return b != 0;
  case CN_ARITH_REMUI: *out_bits = b ? a % b : 0; return b != 0;
  case CN_ARITH_CEILDIVUI: *out_bits = b ? a / b + (a % b != 0) : 0; return b != 0;
  default: return divide_signed(id, left.as_signed, right.as_signed, width, out_bits);
  }
}

// Whether `x op constant` is x.
static bool is_neutral(cn_op_id id, uint64_t constant, uint64_t ones) {
  switch (id) {
  case CN_ARITH_MULI:
  case CN_ARITH_DIVSI:
  case CN_ARITH_DIVUI:
  case CN_ARITH_CEILDIVSI:
  case CN_ARITH_CEILDIVUI:
  case CN_ARITH_FLOORDIVSI: return constant == 1;
  case CN_ARITH_REMSI:
  case CN_ARITH_REMUI: return false;
  case CN_ARITH_ANDI:
  case CN_ARITH_MINUI: return constant == ones;
  case CN_ARITH_MINSI: return constant == ones / 2;
  case CN_ARITH_MAXSI: return constant == ones / 2 + 1;
  default: return constant == 0;
  }
}

// Whether `x op constant` is the constant.
static bool is_absorbing(cn_op_id id, uint64_t constant, uint64_t ones) {
  switch (id) {
  case CN_ARITH_MULI:
  case CN_ARITH_ANDI:
  case CN_ARITH_MINUI: return constant == 0;
  case CN_ARITH_ORI:
  case CN_ARITH_MAXUI: return constant == ones;
  case CN_ARITH_MAXSI: return constant == ones / 2;
  case CN_ARITH_MINSI: return constant == ones / 2 + 1;
  default: return false;
  }
}

static cn_value *fold_same_operands(cn_builder *builder, const cn_op *op) {
  switch (op->id) {
  case CN_ARITH_SUBI:
  case CN_ARITH_XORI: return cn_integer_result(builder, op, 0);
  case CN_ARITH_ANDI:
  case CN_ARITH_ORI:
  case CN_ARITH_MAXSI:
  case CN_ARITH_MAXUI:
  case CN_ARITH_MINSI:
  case CN_ARITH_MINUI: return cn_operand(op, 0);
  default: return NULL;
  }
}

// (x - y) + y => x, (x + y) - y => x and (x ^ y) ^ y => x.
static cn_value *fold_inverse(cn_op_id id, const cn_value *left, const cn_value *right) {
  if (id != CN_ARITH_ADDI && id != CN_ARITH_SUBI && id != CN_ARITH_XORI) return NULL;
  cn_op_id inverse = id == CN_ARITH_ADDI ? CN_ARITH_SUBI : CN_ARITH_ADDI;
  const cn_op *inner = cn_defined_by(left, id == CN_ARITH_XORI ? id : inverse);
  if (!inner) return NULL;
  if (cn_operand(inner, 1) == right) return cn_operand(inner, 0);
  return cn_op_has_trait(inner, CN_COMMUTATIVE) && cn_operand(inner, 0) == right ? cn_operand(inner, 1)
                                                                                 : NULL;
}

static cn_value *fold_in_order(cn_builder *builder, const cn_op *op, cn_value *left, cn_value *right,
                               cn_known_integer constant) {
  uint64_t bits = constant.as_unsigned, ones = cn_low_bits(cn_element_type(left->type)->width);
  if (constant.is_known && is_neutral(op->id, bits, ones)) return left;
  if (constant.is_known && is_absorbing(op->id, bits, ones)) return right;
  if (bits == 1 && (op->id == CN_ARITH_REMSI || op->id == CN_ARITH_REMUI))
    return cn_integer_result(builder, op, 0);
  return fold_inverse(op->id, left, right);
}

cn_value *cn_arith_fold_integer(cn_builder *builder, cn_op *op) {
  cn_value *lhs = cn_operand(op, 0), *rhs = cn_operand(op, 1);
  cn_known_integer a = cn_read_integer(lhs), b = cn_read_integer(rhs);
  uint64_t bits = 0;
  if (a.is_known && b.is_known)
    return cn_evaluate_integers(op->id, a, b, cn_element_type(lhs->type)->width, &bits)
               ? cn_integer_result(builder, op, bits)
               : NULL;
  if (lhs == rhs) return fold_same_operands(builder, op);
  cn_value *folded = fold_in_order(builder, op, lhs, rhs, b);
  return folded || !cn_op_has_trait(op, CN_COMMUTATIVE) ? folded : fold_in_order(builder, op, rhs, lhs, a);
}

// (x op a) op b => x op (a op b) for constants a and b. Every commutative integer op is also associative.
bool cn_arith_canonicalize_integer(cn_rewriter *rewriter, cn_op *op) {
  if (cn_arith_normalize(rewriter, op)) return true;
  const cn_op *inner = cn_defined_by(cn_operand(op, 0), op->id);
  if (!inner || !cn_op_has_trait(op, CN_COMMUTATIVE)) return false;
  cn_known_integer a = cn_read_integer(cn_operand(inner, 1)), b = cn_read_integer(cn_operand(op, 1));
  cn_type type = cn_result(op, 0)->type;
  uint64_t bits = 0;
  if (!a.is_known || !b.is_known || !cn_evaluate_integers(op->id, a, b, cn_element_type(type)->width, &bits))
    return false;
  cn_builder *builder = cn_build_before(rewriter, op);
  cn_value *constant = cn_build_bits(builder, type, bits);
  cn_replace_op(rewriter, op, cn_build_op(builder, op->id, CN_VALUES(cn_operand(inner, 0), constant)));
  return true;
}

bool cn_compare_integers(int64_t predicate, cn_known_integer a, cn_known_integer b) {
  switch (predicate) {
  case CN_ARITH_CMPI_PREDICATE_EQ: return a.as_unsigned == b.as_unsigned;
  case CN_ARITH_CMPI_PREDICATE_NE: return a.as_unsigned != b.as_unsigned;
  case CN_ARITH_CMPI_PREDICATE_SLT: return a.as_signed < b.as_signed;
  case CN_ARITH_CMPI_PREDICATE_SLE: return a.as_signed <= b.as_signed;
  case CN_ARITH_CMPI_PREDICATE_SGT: return a.as_signed > b.as_signed;
  case CN_ARITH_CMPI_PREDICATE_SGE: return a.as_signed >= b.as_signed;
  case CN_ARITH_CMPI_PREDICATE_ULT: return a.as_unsigned < b.as_unsigned;
  case CN_ARITH_CMPI_PREDICATE_ULE: return a.as_unsigned <= b.as_unsigned;
  case CN_ARITH_CMPI_PREDICATE_UGT: return a.as_unsigned > b.as_unsigned;
  default: return a.as_unsigned >= b.as_unsigned;
  }
}

cn_value *cn_arith_fold_cmpi(cn_builder *builder, cn_op *op) {
  cn_value *lhs = cn_arith_cmpi_lhs(op), *rhs = cn_arith_cmpi_rhs(op);
  cn_known_integer a = cn_read_integer(lhs), b = cn_read_integer(rhs);
  // An unknown value reads as zero, which compares with itself as any value does.
  if (lhs != rhs && !(a.is_known && b.is_known)) return NULL;
  return cn_integer_result(builder, op, cn_compare_integers(cn_arith_cmpi_predicate(op), a, b));
}

cn_value *cn_arith_fold_select(cn_builder *builder, cn_op *op) {
  (void)builder;
  cn_value *condition = cn_arith_select_condition(op);
  cn_value *if_true = cn_arith_select_true_value(op), *if_false = cn_arith_select_false_value(op);
  cn_known_integer known = cn_read_integer(condition);
  if (known.is_known || if_true == if_false) return known.as_unsigned ? if_true : if_false;
  if (condition->type != if_true->type) return NULL;
  cn_known_integer otherwise = cn_read_integer(if_false);
  return cn_read_integer(if_true).as_unsigned && otherwise.is_known && !otherwise.as_unsigned ? condition
                                                                                              : NULL;
}
