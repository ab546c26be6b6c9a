// log, log2, log1p and pow. All rest on log(1 + u) = 2 atanh(s), where s = u / (2 + u).
#include "transform/math/functions.h"
#include <math.h>

// x = 2^exponent * (1 + fraction), where 1 + fraction lies between the square roots of 1/2 and 2.
typedef struct factors {
  cn_value *exponent, *fraction;
} factors;

// For a normal, positive x. Anything else gives finite parts.
static factors factor_normal(const cn_formula *f, cn_value *x) {
  int places = f->layout->mantissa_bits;
  int64_t one = (int64_t)f->layout->bias << places;
  int64_t lowest = (int64_t)cn_float_encode(cn_element_type(f->real)->format, M_SQRT1_2);
  cn_value *moved = offset(f, bits_of(f, x), one - lowest);
  cn_value *mantissa = from_bits(f, offset(f, masked(f, moved, (1LL << places) - 1), lowest));
  // The exponent's field becomes the low bits of 2^places, since AVX2 cannot convert 64-bit integers.
  cn_value *field = shift_right(f, moved, places);
  cn_value *shifted = from_bits(f, offset(f, field, one + ((int64_t)places << places)));
  cn_value *exponent = plus(f, shifted, -ldexp(1, places) - f->layout->bias);
  return (factors){exponent, plus(f, mantissa, -1)};
}

static factors factor(const cn_formula *f, cn_value *x) {
  int places = f->layout->mantissa_bits;
  cn_value *is_subnormal = below(f, x, ldexp(1, 1 - f->layout->bias));
  factors parts = factor_normal(f, choose(f, is_subnormal, times(f, x, ldexp(1, places)), x));
  parts.exponent = choose(f, is_subnormal, plus(f, parts.exponent, -places), parts.exponent);
  return parts;
}

// log(1 + u) + correction, which may be null. As 2 s = u - s u, the rounding of s touches only a small term.
static cn_value *small_log(const cn_formula *f, cn_value *u, cn_value *correction) {
  cn_value *s = divide(f, u, plus(f, u, 2));
  cn_value *square = multiply(f, s, s);
  cn_value *tail = cn_evaluate(f, &cn_log_polynomial, square);
  cn_value *slope = fused(f, tail, square, negate(f, u));
  return correction ? add(f, u, fused(f, s, slope, correction)) : fused(f, s, slope, u);
}

// Replaces `logarithm` where x is zero, negative, infinite or NaN.
static cn_value *with_special_cases(const cn_formula *f, cn_value *x, cn_value *logarithm) {
  cn_value *result = choose(f, below(f, x, INFINITY), logarithm, x);
  cn_value *is_negative = below(f, x, 0);
  result = choose(f, is_negative, number(f, NAN), result);
  cn_value *is_zero = is_exactly(f, x, 0);
  return choose(f, is_zero, number(f, -INFINITY), result);
}

cn_value *cn_expand_log(const cn_formula *f, cn_value *x) {
  factors parts = factor(f, x);
  cn_value *small = small_log(f, parts.fraction, NULL);
  return with_special_cases(f, x, fused(f, parts.exponent, number(f, M_LN2), small));
}

cn_value *cn_expand_log2(const cn_formula *f, cn_value *x) {
  factors parts = factor(f, x);
  cn_value *small = small_log(f, parts.fraction, NULL);
  return with_special_cases(f, x, fused(f, small, number(f, M_LOG2E), parts.exponent));
}

// The logarithm of the rounded sum, and to first order what the rounding lost.
cn_value *cn_expand_log1p(const cn_formula *f, cn_value *x) {
  cn_value *sum = plus(f, x, 1);
  cn_value *lost = subtract(f, x, plus(f, sum, -1));
  factors parts = factor_normal(f, sum);
  cn_value *small = small_log(f, parts.fraction, divide(f, lost, sum));
  cn_value *result = with_special_cases(f, sum, fused(f, parts.exponent, number(f, M_LN2), small));
  return choose(f, is_exactly(f, x, 0), x, result);
}

// u / (2 + u) to twice the precision.
static cn_double_word wide_ratio(const cn_formula *f, cn_value *u) {
  cn_double_word sum = cn_exact_ordered_sum(f, number(f, 2), u);
  cn_value *inverse = reciprocal(f, sum.high);
  cn_value *ratio = multiply(f, u, inverse);
  cn_value *minus_ratio = negate(f, ratio);
  cn_value *residual = fused(f, minus_ratio, sum.low, fused(f, minus_ratio, sum.high, u));
  return (cn_double_word){ratio, multiply(f, residual, inverse)};
}

// 2 atanh(s) - 2 s.high. The cubic term is a hundredth of the whole, too much to round.
static cn_double_word wide_atanh_tail(const cn_formula *f, cn_double_word s) {
  const cn_precise two_thirds = {2.0 / 3, 3.700743415417188e-17};
  cn_double_word square = cn_exact_product(f, s.high, s.high);
  cn_double_word cube = cn_exact_product(f, square.high, s.high);
  cube.low = fused(f, square.low, s.high, cube.low);
  cn_value *leading = number(f, two_thirds.high);
  cn_double_word term = cn_exact_product(f, cube.high, leading);
  cn_value *higher = cn_evaluate(f, &cn_pow_polynomial, square.high);
  higher = fused(f, higher, square.high, number(f, cn_low_word(f, two_thirds)));
  cn_value *low = fused(f, cube.low, leading, term.low);
  low = fused(f, fused(f, s.low, square.high, s.low), number(f, 2), low);
  return (cn_double_word){term.high, fused(f, cube.high, higher, low)};
}

// With about eleven more bits than the type has, since exp magnifies errors by the size of its argument.
static cn_double_word wide_log(const cn_formula *f, cn_value *x) {
  factors parts = factor(f, x);
  cn_double_word s = wide_ratio(f, parts.fraction);
  cn_double_word tail = wide_atanh_tail(f, s);
  cn_double_word small = cn_exact_ordered_sum(f, add(f, s.high, s.high), tail.high);
  cn_double_word whole = cn_exact_product(f, parts.exponent, number(f, M_LN2));
  cn_double_word sum = cn_exact_ordered_sum(f, whole.high, small.high);
  cn_value *low = fused(f, parts.exponent, number(f, cn_low_word(f, CN_LN2)), whole.low);
  low = add(f, add(f, add(f, low, sum.low), small.low), tail.low);
  sum = cn_exact_ordered_sum(f, sum.high, low);
  return (cn_double_word){with_special_cases(f, x, sum.high), sum.low};
}

// Unlike sqrt, pow ignores the sign of infinity.
static cn_value *without_minus_infinity(const cn_formula *f, cn_value *x) {
  cn_value *is_lowest = is_exactly(f, x, -INFINITY);
  return choose(f, is_lowest, number(f, INFINITY), x);
}

// Products and a root, for whole and half exponents so small that the roundings add up to little. Otherwise
// null. A reciprocal comes first, so that each step lies between x and the result, and none overflows early.
static cn_value *constant_power(const cn_formula *f, cn_value *x, double y) {
  if (y < -2 || y > 4 || 2 * y != floor(2 * y)) return NULL;
  if (y == 0) return number(f, 1);
  bool has_root = y != floor(y);
  // Adding zero turns -0 into 0. The reciprocal of -inf is -0, whose sign cancels in the product.
  if (has_root) x = plus(f, y < -1 ? x : without_minus_infinity(f, x), 0);
  if (y == -0.5) return reciprocal(f, square_root(f, x));
  if (y < 0) x = reciprocal(f, x);
  cn_value *power = has_root ? square_root(f, x) : x;
  for (int done = has_root ? 0 : 1; done < (int)fabs(y); done++) power = multiply(f, power, x);
  return power;
}

static cn_value *is_whole(const cn_formula *f, cn_value *x) {
  return equal(f, cn_math_trunc_build(f->builder, x), x);
}

// Turns |x|^y into x^y.
static cn_value *with_sign_of_power(const cn_formula *f, cn_value *x, cn_value *y, cn_value *power) {
  cn_value *is_even = is_whole(f, times(f, y, 0.5));
  cn_value *if_whole = choose(f, is_even, power, with_sign_of(f, power, x));
  cn_value *is_negative = below(f, x, 0);
  cn_value *has_no_root = both(f, is_negative, above(f, x, -INFINITY));
  cn_value *if_fraction = choose(f, has_no_root, number(f, NAN), power);
  return choose(f, is_whole(f, y), if_whole, if_fraction);
}

cn_value *cn_expand_pow(const cn_formula *f, cn_value *x, cn_value *y) {
  cn_attr constant = cn_splat_scalar(y);
  cn_value *shortcut = constant ? constant_power(f, x, cn_attr_double(constant)) : NULL;
  if (shortcut) return shortcut;
  cn_value *size = absolute(f, x);
  cn_double_word logarithm = wide_log(f, size);
  cn_double_word product = cn_exact_product(f, y, logarithm.high);
  product.low = fused(f, y, logarithm.low, product.low);
  cn_value *power = cn_expand_wide_exp(f, product);
  // 1^y and x^0 are one even where the product is NaN. So is (-1)^inf, but not (-1)^NaN.
  cn_value *one = number(f, 1);
  cn_value *base = choose(f, is_nan(f, y), x, size);
  cn_value *is_unit = equal(f, base, one);
  power = choose(f, either(f, is_unit, is_exactly(f, y, 0)), one, power);
  return with_sign_of_power(f, x, y, power);
}
