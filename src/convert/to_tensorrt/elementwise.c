// Elementwise ops: those that TensorRT has, and formulas for others.
#include "convert/to_tensorrt/rules.h"
#include "dialect/chlo/ops.h"
#include <math.h>

#define UNARY(name, x) CN_TRT_UNARY(network, name, x)
#define BINARY(name, x, y) CN_TRT_BINARY(network, name, x, y)

typedef struct twin {
  cn_op_id id;
  int64_t operation;
} twin;

#define TWIN(id, name)                                                                                       \
  { CN_##id, CN_TENSORRT_UNARY_OPERATION_K_##name }
static const twin unary_twins[] = {TWIN(STABLEHLO_ABS, ABS),
                                   TWIN(STABLEHLO_CEIL, CEIL),
                                   TWIN(STABLEHLO_COSINE, COS),
                                   TWIN(STABLEHLO_EXPONENTIAL, EXP),
                                   TWIN(STABLEHLO_FLOOR, FLOOR),
                                   TWIN(STABLEHLO_LOG, LOG),
                                   TWIN(STABLEHLO_NEGATE, NEG),
                                   TWIN(STABLEHLO_NOT, NOT),
                                   TWIN(STABLEHLO_ROUND_NEAREST_EVEN, ROUND),
                                   TWIN(STABLEHLO_SIGN, SIGN),
                                   TWIN(STABLEHLO_SINE, SIN),
                                   TWIN(STABLEHLO_SQRT, SQRT),
                                   TWIN(STABLEHLO_TAN, TAN),
                                   TWIN(CHLO_ACOS, ACOS),
                                   TWIN(CHLO_ACOSH, ACOSH),
                                   TWIN(CHLO_ASIN, ASIN),
                                   TWIN(CHLO_ASINH, ASINH),
                                   TWIN(CHLO_ATAN, ATAN),
                                   TWIN(CHLO_ATANH, ATANH),
                                   TWIN(CHLO_COSH, COSH),
                                   TWIN(CHLO_ERF, ERF),
                                   TWIN(CHLO_SINH, SINH),
                                   TWIN(CHLO_TAN, TAN)};
#undef TWIN

#define TWIN(id, name)                                                                                       \
  { CN_STABLEHLO_##id, CN_TENSORRT_ELEMENT_WISE_OPERATION_K_##name }
static const twin binary_twins[] = {
    TWIN(ADD, SUM),     TWIN(SUBTRACT, SUB), TWIN(MULTIPLY, PROD), TWIN(DIVIDE, DIV), TWIN(POWER, POW),
    TWIN(MAXIMUM, MAX), TWIN(MINIMUM, MIN),  TWIN(AND, AND),       TWIN(OR, OR),      TWIN(XOR, XOR)};

static cn_value *compare(const cn_network *network, int64_t direction, cn_value *x, cn_value *y) {
  switch (direction) {
  case CN_STABLEHLO_COMPARISON_DIRECTION_EQ: return BINARY(EQUAL, x, y);
  case CN_STABLEHLO_COMPARISON_DIRECTION_NE: return UNARY(NOT, BINARY(EQUAL, x, y));
  case CN_STABLEHLO_COMPARISON_DIRECTION_GT: return BINARY(GREATER, x, y);
  case CN_STABLEHLO_COMPARISON_DIRECTION_LT: return BINARY(LESS, x, y);
  case CN_STABLEHLO_COMPARISON_DIRECTION_LE:
    return compare(network, CN_STABLEHLO_COMPARISON_DIRECTION_GE, y, x);
  default: break;
  }
  if (!cn_holds_floats(x)) return UNARY(NOT, BINARY(LESS, x, y));
  cn_value *is_greater = BINARY(GREATER, x, y);
  return BINARY(OR, is_greater, BINARY(EQUAL, x, y));
}

// Near zero, where 1 + x would round x away, this is 2 atanh(x / (2 + x)).
static cn_value *log_plus_one(const cn_network *network, cn_value *x) {
  cn_value *one = cn_trt_number(network, x, 1), *two = cn_trt_number(network, x, 2);
  cn_value *near = BINARY(PROD, two, UNARY(ATANH, BINARY(DIV, x, BINARY(SUM, two, x))));
  cn_value *far = UNARY(LOG, BINARY(SUM, one, x));
  return cn_trt_select(network, BINARY(LESS, UNARY(ABS, x), one), near, far);
}

// tanh(x / 2) (exp(x) + 1), which subtracts nothing.
static cn_value *exponential_minus_one(const cn_network *network, cn_value *x) {
  cn_value *half = BINARY(PROD, x, cn_trt_number(network, x, 0.5)), *one = cn_trt_number(network, x, 1);
  cn_value *ratio = cn_trt_activation(network, CN_TENSORRT_ACTIVATION_TYPE_K_TANH, half);
  return BINARY(PROD, ratio, BINARY(SUM, UNARY(EXP, x), one));
}

static cn_value *round_away(const cn_network *network, cn_value *x) {
  cn_value *half = cn_trt_number(network, x, 0.5), *even = UNARY(ROUND, x);
  cn_value *is_tie = BINARY(EQUAL, UNARY(ABS, BINARY(SUB, x, even)), half);
  return cn_trt_select(network, is_tie, BINARY(SUM, x, BINARY(PROD, UNARY(SIGN, x), half)), even);
}

static cn_value *unary_formula(const cn_network *network, const cn_op *op, cn_value *x) {
  switch (op->id) {
  case CN_STABLEHLO_CONVERT: return cn_trt_cast(network, x, cn_result_type(op, 0)->element);
  case CN_STABLEHLO_LOGISTIC: return cn_trt_activation(network, CN_TENSORRT_ACTIVATION_TYPE_K_SIGMOID, x);
  case CN_STABLEHLO_TANH: return cn_trt_activation(network, CN_TENSORRT_ACTIVATION_TYPE_K_TANH, x);
  case CN_STABLEHLO_RSQRT: return UNARY(RECIP, UNARY(SQRT, x));
  case CN_STABLEHLO_LOG_PLUS_ONE: return log_plus_one(network, x);
  case CN_STABLEHLO_EXPONENTIAL_MINUS_ONE: return exponential_minus_one(network, x);
  case CN_STABLEHLO_ROUND_NEAREST_AFZ: return round_away(network, x);
  case CN_CHLO_SQUARE: return BINARY(PROD, x, x);
  case CN_STABLEHLO_IS_FINITE: x = UNARY(ABS, x); return BINARY(LESS, x, cn_trt_number(network, x, INFINITY));
  case CN_CHLO_ERFC: x = UNARY(ERF, x); return BINARY(SUB, cn_trt_number(network, x, 1), x);
  default: return NULL;
  }
}

static bool is_zero(cn_value *x) {
  double number;
  return cn_hlo_is_splat(cn_beneath(x, CN_TENSORRT_BROADCAST), &number) && number == 0;
}

static cn_value *formula(const cn_network *network, const cn_op *op) {
  cn_value *x = cn_operand(op, 0);
  if (op->operands.count == 1) return unary_formula(network, op, x);
  cn_value *y = cn_operand(op, 1);
  switch (op->id) {
  case CN_STABLEHLO_COMPARE: return compare(network, cn_stablehlo_compare_comparison_direction(op), x, y);
  case CN_STABLEHLO_SELECT: return cn_trt_select(network, x, y, cn_operand(op, 2));
  case CN_STABLEHLO_CLAMP: return BINARY(MIN, BINARY(MAX, y, x), cn_operand(op, 2));
  case CN_STABLEHLO_REMAINDER:
    return cn_holds_floats(x) ? NULL : BINARY(SUB, x, BINARY(PROD, BINARY(DIV, x, y), y));
  case CN_STABLEHLO_MAXIMUM: // TensorRT fuses an activation into the layer before it.
    if (!cn_holds_floats(x) || !(is_zero(x) || is_zero(y))) return NULL;
    return cn_trt_activation(network, CN_TENSORRT_ACTIVATION_TYPE_K_RELU, is_zero(y) ? x : y);
  default: return NULL;
  }
}

static const char *lacking_form(const cn_op *op) {
  const cn_value *x = cn_operand(op, 0);
  switch (op->id) {
  case CN_STABLEHLO_NOT:
  case CN_STABLEHLO_AND:
  case CN_STABLEHLO_OR:
  case CN_STABLEHLO_XOR:
    return cn_holds_flags(x) ? NULL : "works on the bits of integers, which TensorRT cannot";
  case CN_STABLEHLO_POWER: return cn_holds_floats(x) ? NULL : "raises integers, which TensorRT cannot";
  case CN_STABLEHLO_COMPARE:
    return cn_stablehlo_compare_compare_type(op) == CN_STABLEHLO_COMPARISON_TYPE_TOTALORDER
               ? "uses the total order of floats, which TensorRT lacks"
               : NULL;
  default: return NULL;
  }
}

const char *cn_trt_convert_elementwise(const cn_network *network, cn_op *op, cn_value **out_results) {
  static const char no_layer[] = "has no layer in TensorRT";
  if (!op->operands.count || op->results.count != 1) return no_layer;
  const char *reason = lacking_form(op);
  if (reason) return reason;
  cn_value *result = formula(network, op);
  for (size_t i = 0; !result && i < CN_COUNT(unary_twins); i++)
    if (unary_twins[i].id == op->id)
      result = cn_trt_unary(network, unary_twins[i].operation, cn_operand(op, 0));
  for (size_t i = 0; !result && i < CN_COUNT(binary_twins); i++)
    if (binary_twins[i].id == op->id)
      result = cn_trt_binary(network, binary_twins[i].operation, cn_operand(op, 0), cn_operand(op, 1));
  *out_results = result;
  return result ? NULL : no_layer;
}
