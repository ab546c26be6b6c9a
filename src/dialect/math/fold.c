// Folds of math ops on constants. Floats are computed by the C library in double, and then rounded.
#include "dialect/arith/constants.h"
#include "dialect/math/ops.h"
#include <math.h>

static double reciprocal_root(double x) { return 1 / sqrt(x); }

// Unlike rint, this does not depend on the rounding mode of the process.
static double round_to_even(double x) { return isinf(x) ? x : copysign(x - remainder(x, 1), x); }

typedef double unary_function(double x);

static unary_function *function_of(cn_op_id id) {
  switch (id) {
  case CN_MATH_ABSF: return fabs;
  case CN_MATH_ACOS: return acos;
  case CN_MATH_ACOSH: return acosh;
  case CN_MATH_ASIN: return asin;
  case CN_MATH_ASINH: return asinh;
  case CN_MATH_ATAN: return atan;
  case CN_MATH_ATANH: return atanh;
  case CN_MATH_CBRT: return cbrt;
  case CN_MATH_CEIL: return ceil;
  case CN_MATH_COS: return cos;
  case CN_MATH_COSH: return cosh;
  case CN_MATH_ERF: return erf;
  case CN_MATH_ERFC: return erfc;
  case CN_MATH_EXP: return exp;
  case CN_MATH_EXP2: return exp2;
  case CN_MATH_EXPM1: return expm1;
  case CN_MATH_FLOOR: return floor;
  case CN_MATH_LOG: return log;
  case CN_MATH_LOG10: return log10;
  case CN_MATH_LOG1P: return log1p;
  case CN_MATH_LOG2: return log2;
  case CN_MATH_ROUND: return round;
  case CN_MATH_ROUNDEVEN: return round_to_even;
  case CN_MATH_RSQRT: return reciprocal_root;
  case CN_MATH_SIN: return sin;
  case CN_MATH_SINH: return sinh;
  case CN_MATH_SQRT: return sqrt;
  case CN_MATH_TAN: return tan;
  case CN_MATH_TANH: return tanh;
  case CN_MATH_TRUNC: return trunc;
  default: return NULL;
  }
}

// NaN stands for no answer.
static double evaluate(const cn_op *op, const double *x) {
  cn_type element = cn_element_type(cn_result(op, 0)->type);
  switch (op->id) {
  case CN_MATH_ATAN2: return atan2(x[0], x[1]);
  case CN_MATH_COPYSIGN: return copysign(x[0], x[1]);
  case CN_MATH_POWF: return pow(x[0], x[1]);
  case CN_MATH_CLAMPF: return fmin(fmax(x[0], x[1]), x[2]);
  case CN_MATH_FMA: // It must round once, in its own type.
    if (element->format == CN_F32) return fmaf((float)x[0], (float)x[1], (float)x[2]);
    return element->format == CN_F64 ? fma(x[0], x[1], x[2]) : NAN;
  default: return function_of(op->id)(x[0]);
  }
}

cn_value *cn_math_fold_float(cn_builder *builder, cn_op *op) {
  double operands[3] = {0};
  for (size_t i = 0; i < op->operands.count; i++)
    if (!cn_read_float(cn_operand(op, i), &operands[i]) || isnan(operands[i])) return NULL;
  return cn_float_result(builder, op, evaluate(op, operands));
}

cn_value *cn_math_fold_integer(cn_builder *builder, cn_op *op) {
  cn_known_integer operand = cn_read_integer(cn_operand(op, 0));
  if (!operand.is_known) return NULL;
  uint64_t bits = operand.as_unsigned, width = cn_element_type(cn_result(op, 0)->type)->width;
  switch (op->id) {
  case CN_MATH_ABSI: return cn_integer_result(builder, op, operand.as_signed < 0 ? -bits : bits);
  case CN_MATH_CTLZ:
    return cn_integer_result(builder, op, bits ? __builtin_clzll(bits) - (64 - width) : width);
  case CN_MATH_CTTZ: return cn_integer_result(builder, op, bits ? (uint64_t)__builtin_ctzll(bits) : width);
  case CN_MATH_CTPOP: return cn_integer_result(builder, op, (uint64_t)__builtin_popcountll(bits));
  default: return NULL;
  }
}
