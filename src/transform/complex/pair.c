// The ops of the complex dialect as real arithmetic.
#include "dialect/complex/ops.h"
#include "transform/complex/functions.h"

cn_pair cn_pair_add(cn_builder *builder, cn_pair a, cn_pair b) {
  cn_value *real = cn_arith_addf_build(builder, a.real, b.real);
  return (cn_pair){real, cn_arith_addf_build(builder, a.imaginary, b.imaginary)};
}

cn_pair cn_pair_subtract(cn_builder *builder, cn_pair a, cn_pair b) {
  cn_value *real = cn_arith_subf_build(builder, a.real, b.real);
  return (cn_pair){real, cn_arith_subf_build(builder, a.imaginary, b.imaginary)};
}

cn_pair cn_pair_times_real(cn_builder *builder, cn_pair a, cn_value *factor) {
  cn_value *real = cn_arith_mulf_build(builder, a.real, factor);
  return (cn_pair){real, cn_arith_mulf_build(builder, a.imaginary, factor)};
}

cn_pair cn_pair_multiply(cn_builder *builder, cn_pair a, cn_pair b) {
  cn_pair straight = cn_pair_times_real(builder, a, b.real);
  cn_pair crossed = cn_pair_times_real(builder, a, b.imaginary);
  cn_value *real = cn_arith_subf_build(builder, straight.real, crossed.imaginary);
  return (cn_pair){real, cn_arith_addf_build(builder, straight.imaginary, crossed.real)};
}

static cn_complex_unary *unary_function(cn_op_id id) {
  switch (id) {
  case CN_COMPLEX_ABS: return cn_pair_abs;
  case CN_COMPLEX_ANGLE: return cn_pair_angle;
  case CN_COMPLEX_COS: return cn_pair_cos;
  case CN_COMPLEX_EXP: return cn_pair_exp;
  case CN_COMPLEX_EXPM1: return cn_pair_expm1;
  case CN_COMPLEX_LOG: return cn_pair_log;
  case CN_COMPLEX_LOG1P: return cn_pair_log1p;
  case CN_COMPLEX_RSQRT: return cn_pair_rsqrt;
  case CN_COMPLEX_SIGN: return cn_pair_sign;
  case CN_COMPLEX_SIN: return cn_pair_sin;
  case CN_COMPLEX_SQRT: return cn_pair_sqrt;
  case CN_COMPLEX_TAN: return cn_pair_tan;
  default: return cn_pair_tanh;
  }
}

static cn_complex_binary *binary_function(cn_op_id id) {
  if (id == CN_COMPLEX_DIV) return cn_pair_divide;
  return id == CN_COMPLEX_ATAN2 ? cn_pair_atan2 : cn_pair_pow;
}

static cn_value *convert(cn_builder *builder, cn_type type, cn_value *x) {
  if (!x || x->type == type) return x;
  if (x->type->kind == CN_TYPE_INTEGER) return cn_arith_sitofp_build(builder, type, x);
  return cn_build_cast(builder, x->type->width < type->width ? CN_ARITH_EXTF : CN_ARITH_TRUNCF, type, x);
}

static cn_pair convert_pair(cn_builder *builder, cn_type type, cn_pair z) {
  cn_value *real = convert(builder, type, z.real);
  return (cn_pair){real, convert(builder, type, z.imaginary)};
}

// A power magnifies the error of its logarithm, and atan2 cancels, so these two compute in f64.
static cn_pair expand_function(cn_builder *builder, const cn_op *op, const cn_pair *operands) {
  cn_type part = operands[0].real->type;
  bool is_binary = op->operands.count == 2;
  bool is_double = part->width == 64 || (is_binary && op->id != CN_COMPLEX_DIV);
  cn_formula f = cn_formula_make(builder, is_double ? builder->context->f64 : builder->context->f32);
  cn_pair first = convert_pair(builder, f.real, operands[0]);
  if (!is_binary) return convert_pair(builder, part, unary_function(op->id)(&f, first));
  cn_pair second = convert_pair(builder, f.real, operands[1]);
  if (!second.imaginary) second.imaginary = number(&f, 0);
  return convert_pair(builder, part, binary_function(op->id)(&f, first, second));
}

static cn_value *compare(cn_builder *builder, cn_pair a, cn_pair b, bool is_equality) {
  int64_t predicate = is_equality ? CN_ARITH_CMPF_PREDICATE_OEQ : CN_ARITH_CMPF_PREDICATE_UNE;
  cn_value *real = cn_arith_cmpf_build(builder, a.real, b.real, predicate);
  cn_value *imaginary = cn_arith_cmpf_build(builder, a.imaginary, b.imaginary, predicate);
  return cn_build_op(builder, is_equality ? CN_ARITH_ANDI : CN_ARITH_ORI, CN_VALUES(real, imaginary));
}

static cn_value *reinterpret(cn_builder *builder, cn_type type, cn_value *x) {
  return x->type == type ? x : cn_arith_bitcast_build(builder, type, x);
}

// The real part is the low half.
static cn_pair expand_bitcast(cn_builder *builder, const cn_op *op, cn_pair z) {
  cn_type type = cn_result(op, 0)->type;
  if (type == cn_operand(op, 0)->type) return z;
  cn_type part = z.imaginary ? z.real->type : type->element;
  cn_type half = cn_integer_type(builder->context, part->width, CN_SIGNLESS);
  cn_formula f = {.builder = builder,
                  .integer = cn_integer_type(builder->context, 2 * part->width, CN_SIGNLESS)};
  if (z.imaginary) {
    cn_value *low = cn_arith_extui_build(builder, f.integer, reinterpret(builder, half, z.real));
    cn_value *high = cn_arith_extui_build(builder, f.integer, reinterpret(builder, half, z.imaginary));
    return (cn_pair){reinterpret(builder, type, either(&f, low, shift_left(&f, high, (int)part->width)))};
  }
  cn_value *bits = reinterpret(builder, f.integer, z.real);
  cn_value *real = reinterpret(builder, part, cn_arith_trunci_build(builder, half, bits));
  cn_value *high = cn_arith_trunci_build(builder, half, shift_right(&f, bits, (int)part->width));
  return (cn_pair){real, reinterpret(builder, part, high)};
}

static cn_pair expand_constant(cn_builder *builder, const cn_op *op) {
  const cn_attr *parts = cn_complex_constant_value(op)->children.items;
  cn_value *real = cn_arith_constant_build(builder, parts[0]);
  return (cn_pair){real, cn_arith_constant_build(builder, parts[1])};
}

cn_pair cn_expand_complex_op(cn_builder *builder, const cn_op *op, const cn_pair *operands) {
  if (op->id == CN_COMPLEX_CONSTANT) return expand_constant(builder, op);
  cn_pair z = operands[0];
  switch (op->id) {
  case CN_COMPLEX_CREATE: return (cn_pair){z.real, operands[1].real};
  case CN_COMPLEX_RE: return (cn_pair){z.real};
  case CN_COMPLEX_IM: return (cn_pair){z.imaginary};
  case CN_COMPLEX_BITCAST: return expand_bitcast(builder, op, z);
  case CN_COMPLEX_CONJ: return (cn_pair){z.real, cn_arith_negf_build(builder, z.imaginary)};
  case CN_COMPLEX_NEG:
    z.real = cn_arith_negf_build(builder, z.real);
    return (cn_pair){z.real, cn_arith_negf_build(builder, z.imaginary)};
  case CN_COMPLEX_ADD: return cn_pair_add(builder, z, operands[1]);
  case CN_COMPLEX_SUB: return cn_pair_subtract(builder, z, operands[1]);
  case CN_COMPLEX_MUL: return cn_pair_multiply(builder, z, operands[1]);
  case CN_COMPLEX_EQ: return (cn_pair){compare(builder, z, operands[1], true)};
  case CN_COMPLEX_NEQ: return (cn_pair){compare(builder, z, operands[1], false)};
  default: return expand_function(builder, op, operands);
  }
}
