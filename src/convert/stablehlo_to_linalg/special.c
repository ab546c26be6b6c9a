// Picks the formula for a special op, and holds those that are only a few steps long.
#include "convert/stablehlo_to_linalg/special.h"
#include "dialect/chlo/ops.h"
#include "dialect/complex/ops.h"

bool cn_is_special(const cn_op *op) {
  if (op->def->dialect != &cn_chlo_dialect || !cn_op_has_trait(op, CN_ELEMENTWISE)) return false;
  bool is_complex = cn_operand(op, 0)->type->element->kind == CN_TYPE_COMPLEX;
  switch (op->id) {
  case CN_CHLO_ERF:
  case CN_CHLO_ERFC:
  case CN_CHLO_TAN: return false;
  case CN_CHLO_ACOS:
  case CN_CHLO_ACOSH:
  case CN_CHLO_ASIN:
  case CN_CHLO_ASINH:
  case CN_CHLO_ATAN:
  case CN_CHLO_ATANH:
  case CN_CHLO_COSH: return is_complex;
  case CN_CHLO_BESSEL_I1E: return !is_complex;
  default: return true;
  }
}

static cn_value *high_product(cn_builder *builder, cn_value *a, cn_value *b, bool is_unsigned) {
  cn_type type = a->type, wide = builder->context->i64;
  if (type == wide) {
    cn_types halves = CN_TYPES(wide, wide);
    return cn_result(
        (is_unsigned ? cn_arith_mului_extended_build : cn_arith_mulsi_extended_build)(builder, halves, a, b),
        1);
  }
  cn_value *left = cn_scalar_convert(builder, a, is_unsigned, wide, false);
  cn_value *product =
      cn_arith_muli_build(builder, left, cn_scalar_convert(builder, b, is_unsigned, wide, false));
  return cn_scalar_cast(
      builder, cn_arith_shrui_build(builder, product, cn_build_integer(builder, wide, type->width)), type);
}

// Apart from the sign, the bits of floats count up with their magnitudes.
static cn_value *next_after(cn_builder *builder, cn_value *from, cn_value *toward) {
  cn_type type = from->type;
  cn_formula formula = cn_formula_make(builder, cn_working_type(type)), *f = &formula;
  cn_value *x = cn_scalar_cast(builder, from, f->real), *y = cn_scalar_cast(builder, toward, f->real);
  cn_value *bits = cn_scalar_bits(builder, from);
  cn_type narrow = bits->type;
  cn_value *rises = less(f, x, y), *is_zero = is_exactly(f, x, 0);
  cn_value *shrinks = cn_arith_xori_build(builder, rises, above(f, x, 0));
  cn_value *stepped = cn_arith_addi_build(
      builder, bits, cn_scalar_cast(builder, choose(f, shrinks, integer(f, -1), integer(f, 1)), narrow));
  double least = cn_float_decode(type->format, 1);
  cn_value *smallest =
      choose(f, rises, cn_build_float(builder, type, least), cn_build_float(builder, type, -least));
  cn_value *next = choose(f, is_zero, smallest, cn_arith_bitcast_build(builder, type, stepped));
  if (cn_float_layout_of(type->format)->specials == CN_SPECIALS_NAN_NEGATIVE_ZERO)
    next = choose(f, both(f, rises, is_exactly(f, x, -least)), cn_build_float(builder, type, 0), next);
  return choose(f, is_nan(f, x), from, choose(f, either(f, is_nan(f, y), equal(f, x, y)), toward, next));
}

static cn_value *lower_complex(cn_builder *builder, cn_op_id id, cn_value *z) {
  if (id == CN_CHLO_CONJ) return cn_complex_conj_build(builder, z);
  cn_formula f = cn_formula_make(builder, builder->context->f64);
  cn_value *wide = cn_scalar_cast(builder, z, cn_complex_type(f.real));
  cn_value *real = cn_complex_re_build(builder, wide);
  cn_pair result = cn_special_complex(&f, id, (cn_pair){real, cn_complex_im_build(builder, wide)});
  return cn_scalar_cast(builder, cn_complex_create_build(builder, result.real, result.imaginary), z->type);
}

// CHLO defines sinh by this formula, and programs count on its rounding. The shift by ln 2 delays overflow.
static cn_value *hyperbolic_sine(const cn_formula *f, cn_value *x) {
  cn_value *growth = cn_math_expm1_build(f->builder, x);
  cn_value *small = times(f, add(f, growth, divide(f, growth, plus(f, growth, 1))), 0.5);
  cn_value *rising = cn_math_exp_build(f->builder, plus(f, x, -M_LN2));
  cn_value *large = subtract(f, rising, cn_math_exp_build(f->builder, plus(f, negate(f, x), -M_LN2)));
  return choose(f, below(f, absolute(f, x), 1), small, large);
}

static cn_value *lower_real(const cn_formula *f, cn_op_id id, cn_value *x, cn_value *y) {
  switch (id) {
  case CN_CHLO_BESSEL_I1E: return cn_bessel_i1e(f, x);
  case CN_CHLO_DIGAMMA: return cn_digamma(f, x);
  case CN_CHLO_ERF_INV: return cn_erf_inv(f, x);
  case CN_CHLO_IS_INF: return is_infinite(f, x);
  case CN_CHLO_IS_NEG_INF: return is_exactly(f, x, -INFINITY);
  case CN_CHLO_IS_POS_INF: return is_exactly(f, x, INFINITY);
  case CN_CHLO_LGAMMA: return cn_lgamma(f, x);
  case CN_CHLO_POLYGAMMA: return cn_polygamma(f, x, y);
  case CN_CHLO_SINH: return hyperbolic_sine(f, x);
  default: return cn_zeta(f, x, y);
  }
}

cn_value *cn_lower_special(cn_builder *builder, const cn_op *op, cn_values operands, bool is_unsigned) {
  cn_value *x = operands.items[0], *y = operands.items[operands.count - 1];
  if (x->type->kind == CN_TYPE_COMPLEX) return lower_complex(builder, op->id, x);
  switch (op->id) {
  case CN_CHLO_CONJ: return x;
  case CN_CHLO_MULHI: return high_product(builder, x, y, is_unsigned);
  case CN_CHLO_NEXT_AFTER: return next_after(builder, x, y);
  case CN_CHLO_SQUARE: return cn_scalar_multiply(builder, x, x);
  default: break;
  }
  cn_type result = cn_result(op, 0)->type->element;
  bool needs_f64 = op->id != CN_CHLO_ERF_INV && op->id != CN_CHLO_SINH && result->kind == CN_TYPE_FLOAT;
  cn_formula f = cn_formula_make(builder, needs_f64 ? builder->context->f64 : cn_working_type(x->type));
  cn_value *first = cn_scalar_cast(builder, x, f.real);
  return cn_scalar_cast(
      builder, lower_real(&f, op->id, first, x == y ? first : cn_scalar_cast(builder, y, f.real)), result);
}
