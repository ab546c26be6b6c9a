// Folds of arith's floating-point ops. Each gives just the result that IEEE 754 does, signed zeros included.
//
// Constants are computed in double and then rounded. For the basic operations that equals rounding once,
// since a double has more than twice the precision of any narrower format.
#include "dialect/arith/constants.h"
#include <math.h>

static double pick(bool wants_greater, double a, double b) {
  bool is_greater = a == b ? signbit(b) != 0 : a > b;
  return is_greater == wants_greater ? a : b;
}

static double evaluate(cn_op_id id, double a, double b) {
  if (isnan(a) || isnan(b)) return id == CN_ARITH_MAXNUMF || id == CN_ARITH_MINNUMF ? fmax(a, b) : NAN;
  switch (id) {
  case CN_ARITH_ADDF: return a + b;
  case CN_ARITH_SUBF: return a - b;
  case CN_ARITH_MULF: return a * b;
  case CN_ARITH_DIVF: return a / b;
  case CN_ARITH_REMF: return fmod(a, b);
  default: return pick(id == CN_ARITH_MAXIMUMF || id == CN_ARITH_MAXNUMF, a, b);
  }
}

// Whether `x op constant` is x. Adding positive zero is not: it turns negative zero positive.
static bool is_neutral(cn_op_id id, double constant) {
  switch (id) {
  case CN_ARITH_ADDF: return constant == 0 && signbit(constant);
  case CN_ARITH_SUBF: return constant == 0 && !signbit(constant);
  case CN_ARITH_MULF:
  case CN_ARITH_DIVF: return constant == 1;
  case CN_ARITH_MAXIMUMF: return constant == -INFINITY;
  case CN_ARITH_MINIMUMF: return constant == INFINITY;
  case CN_ARITH_MAXNUMF:
  case CN_ARITH_MINNUMF: return isnan(constant);
  default: return false;
  }
}

static bool picks_an_operand(cn_op_id id) {
  return id == CN_ARITH_MAXIMUMF || id == CN_ARITH_MINIMUMF || id == CN_ARITH_MAXNUMF ||
         id == CN_ARITH_MINNUMF;
}

cn_value *cn_arith_fold_float(cn_builder *builder, cn_op *op) {
  cn_value *lhs = cn_operand(op, 0), *rhs = cn_operand(op, 1);
  double a = 0, b = 0;
  bool knows_lhs = cn_read_float(lhs, &a), knows_rhs = cn_read_float(rhs, &b);
  if (knows_lhs && knows_rhs) return cn_float_result(builder, op, evaluate(op->id, a, b));
  if (knows_rhs && is_neutral(op->id, b)) return lhs;
  if (knows_lhs && cn_op_has_trait(op, CN_COMMUTATIVE) && is_neutral(op->id, a)) return rhs;
  return lhs == rhs && picks_an_operand(op->id) ? lhs : NULL;
}

cn_value *cn_arith_fold_negf(cn_builder *builder, cn_op *op) {
  cn_value *operand = cn_arith_negf_operand(op);
  double number = 0;
  if (cn_defined_by(operand, CN_ARITH_NEGF)) return cn_arith_negf_operand(operand->op);
  return cn_read_float(operand, &number) ? cn_float_result(builder, op, -number) : NULL;
}

static bool compare(int64_t predicate, double a, double b) {
  switch (predicate) {
  case CN_ARITH_CMPF_PREDICATE_OEQ: return a == b;
  case CN_ARITH_CMPF_PREDICATE_OGT: return a > b;
  case CN_ARITH_CMPF_PREDICATE_OGE: return a >= b;
  case CN_ARITH_CMPF_PREDICATE_OLT: return a < b;
  case CN_ARITH_CMPF_PREDICATE_OLE: return a <= b;
  case CN_ARITH_CMPF_PREDICATE_ONE: return islessgreater(a, b);
  case CN_ARITH_CMPF_PREDICATE_ORD: return !isunordered(a, b);
  case CN_ARITH_CMPF_PREDICATE_UEQ: return !islessgreater(a, b);
  case CN_ARITH_CMPF_PREDICATE_UGT: return !(a <= b);
  case CN_ARITH_CMPF_PREDICATE_UGE: return !(a < b);
  case CN_ARITH_CMPF_PREDICATE_ULT: return !(a >= b);
  case CN_ARITH_CMPF_PREDICATE_ULE: return !(a > b);
  case CN_ARITH_CMPF_PREDICATE_UNE: return a != b;
  case CN_ARITH_CMPF_PREDICATE_UNO: return isunordered(a, b);
  default: return predicate == CN_ARITH_CMPF_PREDICATE_TRUE;
  }
}

cn_value *cn_arith_fold_cmpf(cn_builder *builder, cn_op *op) {
  double a = 0, b = 0;
  bool knows_lhs = cn_read_float(cn_arith_cmpf_lhs(op), &a),
       knows_rhs = cn_read_float(cn_arith_cmpf_rhs(op), &b);
  // One NaN decides the answer.
  if (!(knows_lhs && knows_rhs) && !isunordered(a, b)) return NULL;
  return cn_integer_result(builder, op, compare(cn_arith_cmpf_predicate(op), a, b));
}
