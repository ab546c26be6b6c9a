// The functions that a CPU leaves to the C library, as formulas for targets that have none.
#include "dialect/rt/ops.h"
#include "dialect/scf/build.h"
#include "transform/math/functions.h"

// sqrt(1 - x^2), without cancellation next to 1.
static cn_value *other_side(const cn_formula *f, cn_value *x) {
  cn_value *gap = subtract(f, number(f, 1), x);
  return square_root(f, multiply(f, gap, plus(f, x, 1)));
}

static cn_value *expand_asin(const cn_formula *f, cn_value *x) {
  return cn_expand_atan2(f, x, other_side(f, x));
}
static cn_value *expand_acos(const cn_formula *f, cn_value *x) {
  return cn_expand_atan2(f, other_side(f, x), x);
}

// log(1 + excess). Where x is so large that the excess may have overflowed, that is log(2x).
static cn_value *log_of_excess(const cn_formula *f, cn_value *x, cn_value *excess) {
  cn_value *is_large = above(f, x, ldexp(4, f->layout->mantissa_bits));
  cn_value *logarithm = cn_expand_log1p(f, choose(f, is_large, x, excess));
  return choose(f, is_large, plus(f, logarithm, M_LN2), logarithm);
}

static cn_value *expand_asinh(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x), *square = multiply(f, x, x);
  cn_value *excess = add(f, size, divide(f, square, plus(f, square_root(f, plus(f, square, 1)), 1)));
  return with_sign_of(f, log_of_excess(f, size, excess), x);
}

static cn_value *expand_acosh(const cn_formula *f, cn_value *x) {
  cn_value *gap = plus(f, x, -1);
  cn_value *result = log_of_excess(f, x, add(f, gap, square_root(f, multiply(f, gap, plus(f, x, 1)))));
  cn_value *is_outside = below(f, x, 1);
  return choose(f, is_outside, number(f, NAN), result);
}

static cn_value *expand_atanh(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x), *gap = subtract(f, number(f, 1), size);
  return with_sign_of(f, times(f, cn_expand_log1p(f, divide(f, add(f, size, size), gap)), 0.5), x);
}

// From here on sinh and cosh are exp(x) / 2, which is made of two factors so that it overflows no sooner.
enum { LARGE_EXPONENT = 80 };

static cn_value *hyperbolic(const cn_formula *f, cn_value *x, bool is_sine) {
  cn_value *size = absolute(f, x), *is_large = above(f, size, LARGE_EXPONENT);
  cn_value *power =
      (is_sine ? cn_expand_expm1 : cn_expand_exp)(f, choose(f, is_large, times(f, size, 0.5), size));
  cn_value *half = times(f, power, 0.5), *large = multiply(f, half, power);
  cn_value *other = is_sine ? divide(f, power, plus(f, power, 1)) : reciprocal(f, power);
  return choose(f, is_large, large, times(f, add(f, power, other), 0.5));
}

static cn_value *expand_sinh(const cn_formula *f, cn_value *x) {
  return with_sign_of(f, hyperbolic(f, x, true), x);
}
static cn_value *expand_cosh(const cn_formula *f, cn_value *x) { return hyperbolic(f, x, false); }

// An estimate, and one step of Newton's method. That gives NaN just for zeros and infinities, which stay.
static cn_value *expand_cbrt(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x), *root = cn_expand_exp2(f, times(f, cn_expand_log2(f, size), 1.0 / 3));
  cn_value *error = subtract(f, divide(f, size, multiply(f, root, root)), root);
  root = fused(f, error, number(f, 1.0 / 3), root);
  cn_value *signed_root = with_sign_of(f, root, x);
  return choose(f, is_nan(f, root), x, signed_root);
}

static cn_value *expand_log10(const cn_formula *f, cn_value *x) {
  return times(f, cn_expand_log(f, x), M_LOG10E);
}

// Long division of the mantissas, by as many bits on each turn as an integer has room for. It is exact.
static cn_value *expand_fmod(const cn_formula *f, cn_value *x, cn_value *y) {
  cn_builder *builder = f->builder;
  int digits = f->layout->mantissa_bits;
  cn_unpacked dividend = cn_unpack(f, x), divisor = cn_unpack(f, y);
  cn_value *modulus = cn_arith_maxui_build(builder, divisor.mantissa, integer(f, 1));
  cn_value *gap = cn_arith_subi_build(builder, dividend.exponent, divisor.exponent);
  cn_value *room = integer(f, f->layout->width - digits - 1),
           *first = cn_arith_remui_build(builder, dividend.mantissa, modulus);
  cn_for loop = cn_for_begin(builder, integer(f, 0), gap, room, CN_VALUES(first));
  cn_value *places =
      cn_arith_minsi_build(&loop.body, cn_arith_subi_build(&loop.body, gap, loop.counter), room);
  cn_value *shifted = cn_arith_shli_build(&loop.body, loop.carried.items[0], places);
  cn_scf_yield_build(&loop.body, CN_VALUES(cn_arith_remui_build(&loop.body, shifted, modulus)));

  cn_value *fraction =
      times(f, cn_arith_uitofp_build(builder, f->real, cn_result(loop.op, 0)), ldexp(1, -digits));
  cn_value *result =
      with_sign_of(f, multiply(f, fraction, from_bits(f, shift_left(f, divisor.exponent, digits))), x);
  cn_value *size = absolute(f, x), *period = absolute(f, y);
  result = choose(f, less(f, size, period), x, result);
  cn_value *is_finite = below(f, size, INFINITY), *is_defined = both(f, is_finite, above(f, period, 0));
  return choose(f, is_defined, result, number(f, NAN));
}

cn_value *cn_expand_library_call(cn_builder *builder, const cn_op *op) {
  static const struct {
    const char *name;
    cn_unary_formula *formula;
  } functions[] = {{"sin", cn_expand_huge_sin}, {"cos", cn_expand_huge_cos}, {"tan", cn_expand_huge_tan},
                   {"asin", expand_asin},       {"acos", expand_acos},       {"asinh", expand_asinh},
                   {"acosh", expand_acosh},     {"atanh", expand_atanh},     {"sinh", expand_sinh},
                   {"cosh", expand_cosh},       {"cbrt", expand_cbrt},       {"log10", expand_log10}};
  cn_type type = cn_result(op, 0)->type;
  if (type != builder->context->f32 && type != builder->context->f64) return NULL;
  cn_formula f = cn_formula_make(builder, type);
  cairn_text name = cn_rt_library_call_callee_attr(op)->data;
  if (is_single(&f) && name.size) name.size--;
  if (op->operands.count == 2)
    return cn_text_is(name, "fmod") ? expand_fmod(&f, cn_operand(op, 0), cn_operand(op, 1)) : NULL;
  for (size_t i = 0; i < CN_COUNT(functions) && op->operands.count == 1; i++)
    if (cn_text_is(name, functions[i].name)) return functions[i].formula(&f, cn_operand(op, 0));
  return NULL;
}
