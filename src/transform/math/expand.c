// expand-math: replaces each math op that back ends lack by plain arithmetic, or by a call to the C library
// if it is rare.
#include "dialect/scf/build.h"
#include "ir/pass.h"
#include "transform/math/functions.h"
#include <math.h>

static cn_value *expand_rsqrt(const cn_formula *f, cn_value *x) { return reciprocal(f, square_root(f, x)); }

// Adds the number just below a half, since a half would carry that very number up to one.
static cn_value *expand_round(const cn_formula *f, cn_value *x) {
  cn_value *nudge = with_sign_of(f, number(f, 0.5 - ldexp(1, -f->layout->mantissa_bits - 2)), x);
  return cn_math_trunc_build(f->builder, add(f, x, nudge));
}

static cn_value *is_finite(const cn_formula *f, cn_value *x) { return below(f, absolute(f, x), INFINITY); }

// One way to compute an op on floats. Exactly one member is set.
typedef struct expansion {
  cn_unary_formula *unary;
  cn_binary_formula *binary;
  const char *library;
} expansion;

static expansion expansion_of(cn_op_id id) {
  switch (id) {
  case CN_MATH_EXP: return (expansion){.unary = cn_expand_exp};
  case CN_MATH_EXP2: return (expansion){.unary = cn_expand_exp2};
  case CN_MATH_EXPM1: return (expansion){.unary = cn_expand_expm1};
  case CN_MATH_TANH: return (expansion){.unary = cn_expand_tanh};
  case CN_MATH_ERF: return (expansion){.unary = cn_expand_erf};
  case CN_MATH_ERFC: return (expansion){.unary = cn_expand_erfc};
  case CN_MATH_LOG: return (expansion){.unary = cn_expand_log};
  case CN_MATH_LOG2: return (expansion){.unary = cn_expand_log2};
  case CN_MATH_LOG1P: return (expansion){.unary = cn_expand_log1p};
  case CN_MATH_SIN: return (expansion){.unary = cn_expand_sin};
  case CN_MATH_COS: return (expansion){.unary = cn_expand_cos};
  case CN_MATH_TAN: return (expansion){.unary = cn_expand_tan};
  case CN_MATH_ATAN: return (expansion){.unary = cn_expand_atan};
  case CN_MATH_RSQRT: return (expansion){.unary = expand_rsqrt};
  case CN_MATH_ROUND: return (expansion){.unary = expand_round};
  case CN_MATH_ISNAN: return (expansion){.unary = is_nan};
  case CN_MATH_ISINF: return (expansion){.unary = is_infinite};
  case CN_MATH_ISFINITE: return (expansion){.unary = is_finite};
  case CN_MATH_POWF: return (expansion){.binary = cn_expand_pow};
  case CN_MATH_ATAN2: return (expansion){.binary = cn_expand_atan2};
  case CN_MATH_ACOS: return (expansion){.library = "acos"};
  case CN_MATH_ACOSH: return (expansion){.library = "acosh"};
  case CN_MATH_ASIN: return (expansion){.library = "asin"};
  case CN_MATH_ASINH: return (expansion){.library = "asinh"};
  case CN_MATH_ATANH: return (expansion){.library = "atanh"};
  case CN_MATH_CBRT: return (expansion){.library = "cbrt"};
  case CN_MATH_COSH: return (expansion){.library = "cosh"};
  case CN_MATH_SINH: return (expansion){.library = "sinh"};
  case CN_MATH_LOG10: return (expansion){.library = "log10"};
  case CN_ARITH_REMF: return (expansion){.library = "fmod"};
  default: return (expansion){0};
  }
}

// Narrower floats compute in f32.
static cn_formula formula_for(cn_builder *builder, cn_type type) {
  bool is_narrow = cn_element_type(type)->width < 32;
  return cn_formula_make(builder, is_narrow ? cn_type_with_element(type, builder->context->f32) : type);
}

static cn_value *widened(const cn_formula *f, cn_value *x) {
  if (x->type == f->real) return x;
  cn_attr constant = cn_splat_scalar(x);
  return constant ? number(f, cn_attr_double(constant)) : cn_arith_extf_build(f->builder, f->real, x);
}

static cn_value *narrowed(cn_builder *builder, cn_type type, cn_value *x) {
  return x->type == type ? x : cn_arith_truncf_build(builder, type, x);
}

static cn_value *expand_function(cn_builder *builder, const cn_op *op, expansion how) {
  cn_formula f = formula_for(builder, cn_operand(op, 0)->type);
  cn_value *operands[2] = {widened(&f, cn_operand(op, 0)), NULL};
  if (op->operands.count > 1) operands[1] = widened(&f, cn_operand(op, 1));
  cn_value *result = how.unary ? how.unary(&f, operands[0])
                     : how.binary
                         ? how.binary(&f, operands[0], operands[1])
                         : cn_call_library(&f, how.library, (cn_values){operands, op->operands.count});
  return narrowed(builder, cn_result(op, 0)->type, result);
}

// What is normal depends on the operand's own format.
static cn_value *expand_isnormal(cn_builder *builder, cn_value *x) {
  const cn_float_layout *layout = cn_float_layout_of(cn_element_type(x->type)->format);
  cn_formula f = formula_for(builder, x->type);
  cn_value *size = absolute(&f, widened(&f, x));
  cn_value *smallest = number(&f, ldexp(1, (layout->is_scale ? 0 : 1) - layout->bias));
  cn_value *is_large = cn_arith_cmpf_build(builder, size, smallest, CN_ARITH_CMPF_PREDICATE_OGE);
  return both(&f, is_large, below(&f, size, INFINITY));
}

// The notation's integer half, for integers of any type.
static cn_formula integer_formula(cn_builder *builder, cn_type type) {
  return (cn_formula){.builder = builder, .integer = type};
}

static cn_value *is_even(const cn_formula *f, cn_value *n) { return bits_equal(f, masked(f, n, 1), 0); }

// A large exponent loses its parity as a float, so the sign is taken from the integer.
static cn_value *expand_fpowi(cn_builder *builder, cn_value *base, cn_value *exponent) {
  cn_formula f = formula_for(builder, base->type);
  if (cn_element_type(exponent->type)->kind == CN_TYPE_INDEX)
    exponent =
        cn_arith_index_cast_build(builder, cn_type_with_element(base->type, builder->context->i64), exponent);
  cn_formula integers = integer_formula(builder, exponent->type);
  cn_value *x = widened(&f, base);
  cn_value *size = absolute(&f, x);
  cn_value *power = cn_expand_pow(&f, size, cn_arith_sitofp_build(builder, f.real, exponent));
  cn_value *if_odd = with_sign_of(&f, power, x);
  return narrowed(builder, base->type, choose(&f, is_even(&integers, exponent), power, if_odd));
}

static cn_value *constant_integer_power(const cn_formula *f, cn_value *base, uint64_t exponent) {
  cn_value *power = NULL;
  for (; exponent; exponent >>= 1) {
    if (exponent & 1) power = power ? cn_arith_muli_build(f->builder, power, base) : base;
    if (exponent > 1) base = cn_arith_muli_build(f->builder, base, base);
  }
  return power ? power : integer(f, 1);
}

// Squares and multiplies once for each bit, so that all lanes take the same number of turns.
static cn_value *unsigned_integer_power(const cn_formula *f, cn_value *base, cn_value *exponent) {
  cn_builder *builder = f->builder;
  cn_value *one = integer(f, 1);
  cn_value *first = cn_build_index(builder, 0);
  cn_value *width = cn_build_index(builder, cn_element_type(f->integer)->width);
  cn_for loop =
      cn_for_begin(builder, first, width, cn_build_index(builder, 1), CN_VALUES(one, base, exponent));
  cn_formula turn = integer_formula(&loop.body, f->integer);
  cn_value *power = loop.carried.items[0];
  cn_value *square = loop.carried.items[1];
  cn_value *bits = loop.carried.items[2];
  cn_value *product = cn_arith_muli_build(turn.builder, power, square);
  power = choose(&turn, is_even(&turn, bits), power, product);
  square = cn_arith_muli_build(turn.builder, square, square);
  cn_scf_yield_build(turn.builder, CN_VALUES(power, square, shift_right(&turn, bits, 1)));
  return cn_result(loop.op, 0);
}

// A negative exponent gives zero, unless the base is 1 or -1, for which only its parity counts.
static cn_value *expand_ipowi(cn_builder *builder, cn_value *base, cn_value *exponent) {
  cn_formula f = integer_formula(builder, base->type);
  cn_attr constant = cn_splat_scalar(exponent);
  if (constant && constant->integer >= 0)
    return constant_integer_power(&f, base, (uint64_t)constant->integer);
  cn_value *power = unsigned_integer_power(&f, base, exponent);
  cn_value *is_unit = bits_equal(&f, cn_math_absi_build(builder, base), 1);
  cn_value *if_negative = choose(&f, is_unit, power, integer(&f, 0));
  return choose(&f, bits_below(&f, exponent, 0), if_negative, power);
}

// Counts the ones of ~x & (x - 1), which are the zeros below x's lowest one.
static cn_value *expand_cttz(cn_builder *builder, cn_value *x) {
  cn_formula f = integer_formula(builder, x->type);
  cn_value *inverted = cn_arith_xori_build(builder, x, integer(&f, -1));
  return cn_math_ctpop_build(builder, both(&f, inverted, offset(&f, x, -1)));
}

static cn_value *expand_clampf(cn_builder *builder, const cn_op *op) {
  cn_value *capped = cn_arith_minimumf_build(builder, cn_math_clampf_value(op), cn_math_clampf_max(op));
  return cn_arith_maximumf_build(builder, capped, cn_math_clampf_min(op));
}

// Returns the value of the op's first result, or null if back ends have the op.
static cn_value *expand(cn_builder *builder, const cn_op *op) {
  switch (op->id) {
  case CN_MATH_ISNORMAL: return expand_isnormal(builder, cn_operand(op, 0));
  case CN_MATH_FPOWI: return expand_fpowi(builder, cn_operand(op, 0), cn_operand(op, 1));
  case CN_MATH_IPOWI: return expand_ipowi(builder, cn_operand(op, 0), cn_operand(op, 1));
  case CN_MATH_CTTZ: return expand_cttz(builder, cn_operand(op, 0));
  case CN_MATH_CLAMPF: return expand_clampf(builder, op);
  case CN_MATH_SINCOS:
    cn_replace_uses(cn_result(op, 1), expand_function(builder, op, expansion_of(CN_MATH_COS)));
    return expand_function(builder, op, expansion_of(CN_MATH_SIN));
  default: break;
  }
  expansion how = expansion_of(op->id);
  return how.unary || how.binary || how.library ? expand_function(builder, op, how) : NULL;
}

static cairn_status *run_expand_math(const cn_pass_run *run, cn_op *root) {
  cn_op_list ops = {0};
  cn_collect_ops(run->scratch, root, &ops);
  for (size_t i = 0; i < ops.count; i++) {
    cn_op *op = ops.items[i];
    if (!cn_is_scalar_arithmetic(op)) continue;
    if (op->operands.count && cn_type_is_wide_float(cn_element_type(cn_operand(op, 0)->type)))
      return cn_op_unsupported(op, "computes with floats of more than 64 bits");
    cn_builder builder = cn_builder_before(op);
    cn_value *result = expand(&builder, op);
    if (!result) continue;
    cn_replace_uses(cn_result(op, 0), result);
    cn_op_erase(op);
  }
  return NULL;
}

const cn_pass cn_expand_math_pass = {
    .name = "expand-math",
    .doc =
        "Replaces math functions of scalars and vectors by plain arithmetic, or by calls to the C library.",
    .run = run_expand_math};
