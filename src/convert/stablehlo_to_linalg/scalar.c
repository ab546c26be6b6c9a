// The meaning of each elementwise op on single elements. Where the specification leaves a case open (division
// by zero, oversized shifts, negative powers) the answer is XLA's, and nothing traps.
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/chlo/ops.h"
#include "dialect/complex/ops.h"
#include "dialect/math/ops.h"
#include <math.h>

static bool is_float(const cn_value *value) { return value->type->kind == CN_TYPE_FLOAT; }
static bool is_complex(const cn_value *value) { return value->type->kind == CN_TYPE_COMPLEX; }
static bool is_boolean(const cn_value *value) { return value->type == value->type->context->i1; }
static cn_value *like(cn_builder *builder, const cn_value *model, double number) {
  return cn_emit_number(builder, model->type, number);
}
static cn_value *widened(cn_builder *builder, cn_value *value) {
  return cn_scalar_cast(builder, value, cn_working_type(value->type));
}

cn_value *cn_scalar_add(cn_builder *builder, cn_value *a, cn_value *b) {
  if (is_float(a)) return cn_arith_addf_build(builder, a, b);
  if (is_complex(a)) return cn_complex_add_build(builder, a, b);
  return is_boolean(a) ? cn_arith_ori_build(builder, a, b) : cn_arith_addi_build(builder, a, b);
}

cn_value *cn_scalar_subtract(cn_builder *builder, cn_value *a, cn_value *b) {
  if (is_float(a)) return cn_arith_subf_build(builder, a, b);
  return is_complex(a) ? cn_complex_sub_build(builder, a, b) : cn_arith_subi_build(builder, a, b);
}

cn_value *cn_scalar_multiply(cn_builder *builder, cn_value *a, cn_value *b) {
  if (is_float(a)) return cn_arith_mulf_build(builder, a, b);
  if (is_complex(a)) return cn_complex_mul_build(builder, a, b);
  return is_boolean(a) ? cn_arith_andi_build(builder, a, b) : cn_arith_muli_build(builder, a, b);
}

cn_value *cn_scalar_divide(cn_builder *builder, cn_value *a, cn_value *b) {
  return is_float(a) ? cn_arith_divf_build(builder, a, b) : cn_complex_div_build(builder, a, b);
}

static cn_value *negate(cn_builder *builder, cn_value *x) {
  if (is_float(x)) return cn_arith_negf_build(builder, x);
  return is_complex(x) ? cn_complex_neg_build(builder, x)
                       : cn_arith_subi_build(builder, like(builder, x, 0), x);
}

// x / 0 is all ones and x % 0 is x. The most negative number over -1 is itself, with nothing left.
static cn_value *divide_integers(cn_builder *builder, cn_value *a, cn_value *b, bool is_unsigned,
                                 bool wants_remainder) {
  cn_value *(*divide)(cn_builder *, cn_value *, cn_value *) =
      is_unsigned ? cn_arith_divui_build : cn_arith_divsi_build;
  if (wants_remainder) divide = is_unsigned ? cn_arith_remui_build : cn_arith_remsi_build;
  int64_t constant = 0;
  if (cn_constant_integer(b, &constant) && constant != 0 && constant != -1) return divide(builder, a, b);
  cn_value *by_zero = cn_emit_test(builder, b, CN_ARITH_CMPI_PREDICATE_EQ, 0);
  cn_value *traps = by_zero;
  if (!is_unsigned) {
    int64_t lowest = (int64_t)(UINT64_MAX << (a->type->width - 1));
    cn_value *is_lowest = cn_emit_test(builder, a, CN_ARITH_CMPI_PREDICATE_EQ, lowest);
    cn_value *overflows =
        cn_emit_both(builder, is_lowest, cn_emit_test(builder, b, CN_ARITH_CMPI_PREDICATE_EQ, -1));
    traps = cn_arith_ori_build(builder, by_zero, overflows);
  }
  cn_value *answer = divide(builder, a, cn_emit_choice(builder, traps, like(builder, b, 1), b));
  return cn_emit_choice(builder, by_zero, wants_remainder ? a : like(builder, a, -1), answer);
}

// A shift by the width or more, or by a negative amount, moves every bit out.
static cn_value *shift(cn_builder *builder, cn_op_id id, cn_value *x, cn_value *amount) {
  int64_t width = x->type->width;
  int64_t constant = 0;
  bool is_in_range = cn_constant_integer(amount, &constant) && constant >= 0 && constant < width;
  if (id == CN_STABLEHLO_SHIFT_RIGHT_ARITHMETIC) {
    if (!is_in_range)
      amount = cn_arith_minui_build(builder, amount, cn_build_integer(builder, x->type, width - 1));
    return cn_arith_shrsi_build(builder, x, amount);
  }
  cn_value *shifted = id == CN_STABLEHLO_SHIFT_LEFT ? cn_arith_shli_build(builder, x, amount)
                                                    : cn_arith_shrui_build(builder, x, amount);
  if (is_in_range) return shifted;
  cn_value *fits = cn_emit_test(builder, amount, CN_ARITH_CMPI_PREDICATE_ULT, width);
  return cn_emit_choice(builder, fits, shifted, like(builder, x, 0));
}

// Repeated squaring. It is right for 1 and -1 even under a negative exponent, which takes all else to zero.
static cn_value *integer_power(cn_builder *builder, cn_value *base, cn_value *exponent, bool is_unsigned) {
  cn_value *one = like(builder, base, 1);
  cn_for loop = cn_loop_begin_counted(builder, base->type->width, CN_VALUES(one, base, exponent));
  cn_value *product = loop.carried.items[0];
  cn_value *square = loop.carried.items[1];
  cn_value *bits = loop.carried.items[2];
  cn_value *is_odd =
      cn_scalar_cast(&loop.body, cn_arith_andi_build(&loop.body, bits, one), builder->context->i1);
  product = cn_emit_choice(&loop.body, is_odd, cn_arith_muli_build(&loop.body, product, square), product);
  square = cn_arith_muli_build(&loop.body, square, square);
  bits = cn_arith_shrui_build(&loop.body, bits, one);
  cn_value *power = cn_loop_end(&loop, CN_VALUES(product, square, bits)).items[0];
  if (is_unsigned) return power;
  cn_value *is_unit = cn_emit_test(builder, cn_math_absi_build(builder, base), CN_ARITH_CMPI_PREDICATE_EQ, 1);
  cn_value *is_whole =
      cn_arith_ori_build(builder, is_unit, cn_emit_test(builder, exponent, CN_ARITH_CMPI_PREDICATE_SGE, 0));
  return cn_emit_choice(builder, is_whole, power, like(builder, base, 0));
}

static const struct {
  int64_t of_floats, of_signed, of_unsigned;
} predicates[] = {
#define PREDICATES(direction, of_floats, of_signed, of_unsigned)                                             \
  [CN_STABLEHLO_COMPARISON_DIRECTION_##direction] = {CN_ARITH_CMPF_PREDICATE_##of_floats,                    \
                                                     CN_ARITH_CMPI_PREDICATE_##of_signed,                    \
                                                     CN_ARITH_CMPI_PREDICATE_##of_unsigned}
    PREDICATES(EQ, OEQ, EQ, EQ),   PREDICATES(NE, UNE, NE, NE),   PREDICATES(GE, OGE, SGE, UGE),
    PREDICATES(GT, OGT, SGT, UGT), PREDICATES(LE, OLE, SLE, ULE), PREDICATES(LT, OLT, SLT, ULT),
#undef PREDICATES
};

// Complex numbers compare by their real parts, then by their imaginary parts.
static cn_value *compare(cn_builder *builder, cn_value *a, int64_t direction, cn_value *b, bool is_unsigned) {
  if (is_float(a)) return cn_arith_cmpf_build(builder, a, b, predicates[direction].of_floats);
  if (!is_complex(a))
    return cn_arith_cmpi_build(
        builder, a, b, is_unsigned ? predicates[direction].of_unsigned : predicates[direction].of_signed);
  cn_value *real[] = {cn_complex_re_build(builder, a), cn_complex_re_build(builder, b)};
  cn_value *imaginary[] = {cn_complex_im_build(builder, a), cn_complex_im_build(builder, b)};
  cn_value *is_tie = cn_arith_cmpf_build(builder, real[0], real[1], CN_ARITH_CMPF_PREDICATE_OEQ);
  cn_value *by_real = compare(builder, real[0], direction, real[1], false);
  return cn_emit_choice(builder, is_tie, compare(builder, imaginary[0], direction, imaginary[1], false),
                        by_real);
}

static cn_value *lower_compare(cn_builder *builder, const cn_op *op, cn_value *a, cn_value *b,
                               bool is_unsigned) {
  if (is_float(a) && cn_stablehlo_compare_compare_type(op) == CN_STABLEHLO_COMPARISON_TYPE_TOTALORDER) {
    a = cn_total_order_key(builder, a);
    b = cn_total_order_key(builder, b);
  }
  return compare(builder, a, cn_stablehlo_compare_comparison_direction(op), b, is_unsigned);
}

static cn_value *maximum(cn_builder *builder, cn_value *a, cn_value *b, bool is_unsigned) {
  if (is_float(a)) return cn_arith_maximumf_build(builder, a, b);
  if (is_boolean(a)) return cn_arith_ori_build(builder, a, b);
  if (!is_complex(a))
    return is_unsigned ? cn_arith_maxui_build(builder, a, b) : cn_arith_maxsi_build(builder, a, b);
  return cn_emit_choice(builder, compare(builder, a, CN_STABLEHLO_COMPARISON_DIRECTION_GT, b, false), a, b);
}

static cn_value *minimum(cn_builder *builder, cn_value *a, cn_value *b, bool is_unsigned) {
  if (is_float(a)) return cn_arith_minimumf_build(builder, a, b);
  if (is_boolean(a)) return cn_arith_andi_build(builder, a, b);
  if (!is_complex(a))
    return is_unsigned ? cn_arith_minui_build(builder, a, b) : cn_arith_minsi_build(builder, a, b);
  return cn_emit_choice(builder, compare(builder, a, CN_STABLEHLO_COMPARISON_DIRECTION_LT, b, false), a, b);
}

// Zeros and NaN are their own signs.
static cn_value *sign(cn_builder *builder, cn_value *x) {
  if (is_complex(x)) return cn_complex_sign_build(builder, x);
  if (!is_float(x))
    return minimum(builder, maximum(builder, x, like(builder, x, -1), false), like(builder, x, 1), false);
  cn_value *wide = widened(builder, x);
  cn_value *has_sign =
      cn_arith_cmpf_build(builder, wide, like(builder, wide, 0), CN_ARITH_CMPF_PREDICATE_ONE);
  cn_value *unit = cn_math_copysign_build(builder, like(builder, wide, 1), wide);
  return cn_scalar_cast(builder, cn_emit_choice(builder, has_sign, unit, wide), x->type);
}

static cn_value *magnitude(cn_builder *builder, cn_value *x) {
  if (is_float(x)) return cn_math_absf_build(builder, x);
  return is_complex(x) ? cn_complex_abs_build(builder, x) : cn_math_absi_build(builder, x);
}

static cn_value *is_finite(cn_builder *builder, cn_value *x) {
  cn_value *size = cn_math_absf_build(builder, widened(builder, x));
  return cn_arith_cmpf_build(builder, size, like(builder, size, INFINITY), CN_ARITH_CMPF_PREDICATE_OLT);
}

static cn_value *logistic(cn_builder *builder, cn_value *x) {
  cn_value *negated = negate(builder, widened(builder, x));
  cn_value *decay =
      is_float(x) ? cn_math_exp_build(builder, negated) : cn_complex_exp_build(builder, negated);
  cn_value *one = like(builder, decay, 1);
  return cn_scalar_cast(builder, cn_scalar_divide(builder, one, cn_scalar_add(builder, one, decay)), x->type);
}

static cn_value *complex_cube_root(cn_builder *builder, cn_value *x) {
  return cn_complex_pow_build(builder, x, like(builder, x, 1.0 / 3));
}

// Part by part, since a complex product would make NaN of an infinite one.
static cn_value *scale_parts(cn_builder *builder, cn_value *x, double factor) {
  cn_value *real = cn_scalar_real(builder, x), *imaginary = cn_scalar_imaginary(builder, x);
  cn_value *scale = like(builder, real, factor);
  real = cn_arith_mulf_build(builder, real, scale);
  return cn_complex_create_build(builder, real, cn_arith_mulf_build(builder, imaginary, scale));
}

static cn_value *complex_exp2(cn_builder *builder, cn_value *x) {
  return cn_complex_exp_build(builder, scale_parts(builder, x, M_LN2));
}

static cn_value *complex_log2(cn_builder *builder, cn_value *x) {
  return scale_parts(builder, cn_complex_log_build(builder, x), M_LOG2E);
}

static cn_value *invert(cn_builder *builder, cn_value *x) {
  return cn_arith_xori_build(builder, x, like(builder, x, -1));
}

// The ops of one operand whose meaning does not depend on signedness.
typedef struct unary_form {
  cn_value *(*build)(cn_builder *builder, cn_value *x);
  cn_value *(*build_complex)(cn_builder *builder, cn_value *x); // Null if `build` serves.
} unary_form;

static unary_form unary_form_of(cn_op_id id) {
  switch (id) {
  case CN_STABLEHLO_ABS: return (unary_form){magnitude};
  case CN_STABLEHLO_CBRT: return (unary_form){cn_math_cbrt_build, complex_cube_root};
  case CN_STABLEHLO_CEIL: return (unary_form){cn_math_ceil_build};
  case CN_STABLEHLO_COSINE: return (unary_form){cn_math_cos_build, cn_complex_cos_build};
  case CN_STABLEHLO_COUNT_LEADING_ZEROS: return (unary_form){cn_math_ctlz_build};
  case CN_STABLEHLO_EXP2: return (unary_form){cn_math_exp2_build, complex_exp2};
  case CN_STABLEHLO_EXPONENTIAL: return (unary_form){cn_math_exp_build, cn_complex_exp_build};
  case CN_STABLEHLO_EXPONENTIAL_MINUS_ONE: return (unary_form){cn_math_expm1_build, cn_complex_expm1_build};
  case CN_STABLEHLO_FLOOR: return (unary_form){cn_math_floor_build};
  case CN_STABLEHLO_IMAG: return (unary_form){cn_scalar_imaginary};
  case CN_STABLEHLO_IS_FINITE: return (unary_form){is_finite};
  case CN_STABLEHLO_LOG: return (unary_form){cn_math_log_build, cn_complex_log_build};
  case CN_STABLEHLO_LOG2: return (unary_form){cn_math_log2_build, complex_log2};
  case CN_STABLEHLO_LOG_PLUS_ONE: return (unary_form){cn_math_log1p_build, cn_complex_log1p_build};
  case CN_STABLEHLO_LOGISTIC: return (unary_form){logistic};
  case CN_STABLEHLO_NEGATE: return (unary_form){negate};
  case CN_STABLEHLO_NOT: return (unary_form){invert};
  case CN_STABLEHLO_POPCNT: return (unary_form){cn_math_ctpop_build};
  case CN_STABLEHLO_REAL: return (unary_form){cn_scalar_real};
  case CN_STABLEHLO_ROUND_NEAREST_AFZ: return (unary_form){cn_math_round_build};
  case CN_STABLEHLO_ROUND_NEAREST_EVEN: return (unary_form){cn_math_roundeven_build};
  case CN_STABLEHLO_RSQRT: return (unary_form){cn_math_rsqrt_build, cn_complex_rsqrt_build};
  case CN_STABLEHLO_SIGN: return (unary_form){sign};
  case CN_STABLEHLO_SINE: return (unary_form){cn_math_sin_build, cn_complex_sin_build};
  case CN_STABLEHLO_SQRT: return (unary_form){cn_math_sqrt_build, cn_complex_sqrt_build};
  case CN_STABLEHLO_TAN:
  case CN_CHLO_TAN: return (unary_form){cn_math_tan_build, cn_complex_tan_build};
  case CN_STABLEHLO_TANH: return (unary_form){cn_math_tanh_build, cn_complex_tanh_build};
  case CN_CHLO_ACOS: return (unary_form){cn_math_acos_build};
  case CN_CHLO_ACOSH: return (unary_form){cn_math_acosh_build};
  case CN_CHLO_ASIN: return (unary_form){cn_math_asin_build};
  case CN_CHLO_ASINH: return (unary_form){cn_math_asinh_build};
  case CN_CHLO_ATAN: return (unary_form){cn_math_atan_build};
  case CN_CHLO_ATANH: return (unary_form){cn_math_atanh_build};
  case CN_CHLO_COSH: return (unary_form){cn_math_cosh_build};
  case CN_CHLO_ERF: return (unary_form){cn_math_erf_build};
  case CN_CHLO_ERFC: return (unary_form){cn_math_erfc_build};
  default: return (unary_form){0};
  }
}

bool cn_has_scalar_form(const cn_op *op) {
  switch (op->id) {
  case CN_STABLEHLO_ADD:
  case CN_STABLEHLO_AND:
  case CN_STABLEHLO_ATAN2:
  case CN_STABLEHLO_CLAMP:
  case CN_STABLEHLO_COMPARE:
  case CN_STABLEHLO_COMPLEX:
  case CN_STABLEHLO_CONVERT:
  case CN_STABLEHLO_DIVIDE:
  case CN_STABLEHLO_FMA:
  case CN_STABLEHLO_MAXIMUM:
  case CN_STABLEHLO_MINIMUM:
  case CN_STABLEHLO_MULTIPLY:
  case CN_STABLEHLO_OR:
  case CN_STABLEHLO_POWER:
  case CN_STABLEHLO_REDUCE_PRECISION:
  case CN_STABLEHLO_SELECT:
  case CN_STABLEHLO_SHIFT_LEFT:
  case CN_STABLEHLO_SHIFT_RIGHT_ARITHMETIC:
  case CN_STABLEHLO_SHIFT_RIGHT_LOGICAL:
  case CN_STABLEHLO_SUBTRACT:
  case CN_STABLEHLO_XOR: return true;
  case CN_STABLEHLO_REMAINDER: return cn_result(op, 0)->type->element->kind != CN_TYPE_COMPLEX;
  case CN_STABLEHLO_BITCAST_CONVERT:
    return cn_operand(op, 0)->type->element->width == cn_result(op, 0)->type->element->width &&
           cn_shape(cn_operand(op, 0)).count == cn_shape(cn_result(op, 0)).count;
  default: return unary_form_of(op->id).build || cn_is_special(op);
  }
}

static cn_value *lower_unary(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_value *x) {
  cn_type type = cn_result(op, 0)->type->element;
  switch (op->id) {
  case CN_STABLEHLO_CONVERT:
    return cn_scalar_convert(builder, x, cn_operand_is_unsigned(lowering, op, 0), type,
                             cn_result_is_unsigned(lowering, op, 0));
  case CN_STABLEHLO_BITCAST_CONVERT: return x->type == type ? x : cn_arith_bitcast_build(builder, type, x);
  case CN_STABLEHLO_REDUCE_PRECISION:
    return cn_scalar_reduce_precision(builder, x, cn_stablehlo_reduce_precision_exponent_bits(op),
                                      cn_stablehlo_reduce_precision_mantissa_bits(op));
  default: {
    unary_form form = unary_form_of(op->id);
    return is_complex(x) && form.build_complex ? form.build_complex(builder, x) : form.build(builder, x);
  }
  }
}

static cn_value *lower_binary(cn_builder *builder, const cn_op *op, cn_value *a, cn_value *b,
                              bool is_unsigned) {
  bool is_integer = !is_float(a) && !is_complex(a);
  switch (op->id) {
  case CN_STABLEHLO_ADD: return cn_scalar_add(builder, a, b);
  case CN_STABLEHLO_SUBTRACT: return cn_scalar_subtract(builder, a, b);
  case CN_STABLEHLO_MULTIPLY: return cn_scalar_multiply(builder, a, b);
  case CN_STABLEHLO_DIVIDE:
    return is_integer ? divide_integers(builder, a, b, is_unsigned, false) : cn_scalar_divide(builder, a, b);
  case CN_STABLEHLO_REMAINDER:
    return is_integer ? divide_integers(builder, a, b, is_unsigned, true)
                      : cn_arith_remf_build(builder, a, b);
  case CN_STABLEHLO_POWER:
    if (is_integer) return integer_power(builder, a, b, is_unsigned);
    return is_float(a) ? cn_math_powf_build(builder, a, b) : cn_complex_pow_build(builder, a, b);
  case CN_STABLEHLO_ATAN2:
    return is_float(a) ? cn_math_atan2_build(builder, a, b) : cn_complex_atan2_build(builder, a, b);
  case CN_STABLEHLO_MAXIMUM: return maximum(builder, a, b, is_unsigned);
  case CN_STABLEHLO_MINIMUM: return minimum(builder, a, b, is_unsigned);
  case CN_STABLEHLO_AND: return cn_arith_andi_build(builder, a, b);
  case CN_STABLEHLO_OR: return cn_arith_ori_build(builder, a, b);
  case CN_STABLEHLO_XOR: return cn_arith_xori_build(builder, a, b);
  case CN_STABLEHLO_COMPARE: return lower_compare(builder, op, a, b, is_unsigned);
  case CN_STABLEHLO_COMPLEX: return cn_complex_create_build(builder, a, b);
  default: return shift(builder, op->id, a, b);
  }
}

cn_value *cn_lower_scalar(cn_lowering *lowering, cn_builder *builder, const cn_op *op, cn_values operands) {
  cn_value *const *x = operands.items;
  if (cn_is_special(op))
    return cn_lower_special(builder, op, operands, cn_operand_is_unsigned(lowering, op, 0));
  if (operands.count == 1) return lower_unary(lowering, builder, op, x[0]);
  bool is_unsigned = cn_operand_is_unsigned(lowering, op, 1);
  if (operands.count == 2) return lower_binary(builder, op, x[0], x[1], is_unsigned);
  if (op->id == CN_STABLEHLO_FMA) return cn_math_fma_build(builder, x[0], x[1], x[2]);
  if (op->id == CN_STABLEHLO_SELECT) return cn_emit_choice(builder, x[0], x[1], x[2]);
  return minimum(builder, maximum(builder, x[1], x[0], is_unsigned), x[2], is_unsigned);
}
