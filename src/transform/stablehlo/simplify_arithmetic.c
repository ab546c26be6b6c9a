// Simplifying elementwise ops that have a splat constant among their operands.
//
// Results keep every bit, signed zeros and NaN included, so x + 0.0 and x * 0.0 stay.
#include "transform/stablehlo/simplify.h"
#include <math.h>

// Whether `x op number` is x for every x of this type.
static bool is_neutral(cn_op_id id, cn_type element, double number) {
  bool is_float = element->kind == CN_TYPE_FLOAT, is_bool = element->width == 1;
  switch (id) {
  case CN_STABLEHLO_ADD: return number == 0 && (!is_float || signbit(number));
  case CN_STABLEHLO_SUBTRACT: return number == 0 && !signbit(number);
  case CN_STABLEHLO_MULTIPLY:
  case CN_STABLEHLO_DIVIDE:
  case CN_STABLEHLO_POWER: return number == 1;
  case CN_STABLEHLO_MAXIMUM: return number == -INFINITY;
  case CN_STABLEHLO_MINIMUM: return number == INFINITY;
  case CN_STABLEHLO_AND: return number == (is_bool ? 1 : -1);
  case CN_STABLEHLO_OR:
  case CN_STABLEHLO_XOR:
  case CN_STABLEHLO_SHIFT_LEFT:
  case CN_STABLEHLO_SHIFT_RIGHT_ARITHMETIC:
  case CN_STABLEHLO_SHIFT_RIGHT_LOGICAL: return number == 0;
  default: return false;
  }
}

static bool is_exact_in(cn_type element, double number) {
  return cn_float_decode(element->format, cn_float_encode(element->format, number)) == number;
}

// x / 2^n => x * 2^-n, which rounds the same value.
static cn_value *divide_by_power_of_two(cn_builder *builder, cn_value *x, double divisor) {
  int exponent = 0;
  if (fabs(frexp(divisor, &exponent)) != 0.5 || !isfinite(1 / divisor) ||
      !is_exact_in(x->type->element, 1 / divisor))
    return NULL;
  return cn_stablehlo_multiply_build(builder, x, cn_hlo_like(builder, x, 1 / divisor));
}

static cn_value *simplify_binary(cn_builder *builder, const cn_op *op) {
  cn_value *left = cn_operand(op, 0), *right = cn_operand(op, 1);
  cn_type element = left->type->element;
  double number = 0;
  if (cn_op_has_trait(op, CN_COMMUTATIVE) && cn_hlo_is_splat(left, &number) &&
      is_neutral(op->id, element, number))
    return right;
  if (!cn_hlo_is_splat(right, &number)) return NULL;
  if (is_neutral(op->id, element, number)) return left;
  bool divides_floats = op->id == CN_STABLEHLO_DIVIDE && element->kind == CN_TYPE_FLOAT;
  return divides_floats ? divide_by_power_of_two(builder, left, number) : NULL;
}

// Folds where the result is beyond doubt: any rounding to a common float, and integers that fit.
static cn_value *simplify_convert(cn_builder *builder, const cn_op *op) {
  cn_value *operand = cn_operand(op, 0);
  cn_type type = cn_result_type(op, 0), element = type->element;
  double number = 0;
  if (operand->type == type) return operand;
  if (!cn_hlo_is_splat(operand, &number) || isnan(number) || !cn_element_count(type)) return NULL;
  bool folds = element->kind == CN_TYPE_FLOAT
                   ? element->width >= 16
                   : element->kind == CN_TYPE_INTEGER && number >= 0 && number == floor(number) &&
                         number < ldexp(1, (int)element->width - 1);
  return folds ? cn_hlo_splat(builder, type, number) : NULL;
}

cn_value *cn_simplify_arithmetic(cn_builder *builder, const cn_op *op) {
  double condition = 0;
  switch (op->id) {
  case CN_STABLEHLO_CONVERT: return simplify_convert(builder, op);
  case CN_STABLEHLO_SELECT:
    if (cn_hlo_is_splat(cn_operand(op, 0), &condition)) return cn_operand(op, condition != 0 ? 1 : 2);
    if (cn_operand_type(op, 0) == cn_result_type(op, 0) && cn_hlo_is_splat(cn_operand(op, 1), &condition) &&
        condition != 0 && cn_hlo_is_splat(cn_operand(op, 2), &condition) && condition == 0)
      return cn_operand(op, 0);
    return cn_operand(op, 1) == cn_operand(op, 2) ? cn_operand(op, 1) : NULL;
  default: return op->operands.count == 2 ? simplify_binary(builder, op) : NULL;
  }
}
