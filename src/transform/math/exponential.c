// exp, and the functions that are built on it: exp2, expm1, tanh, erf and erfc.
#include "transform/math/functions.h"
#include <math.h>

// x = remainder + n * step * ln 2, where power is 2^n.
typedef struct reduction {
  cn_value *remainder, *power;
} reduction;

// The quotient carries the exponent's bias, so a shift makes the power. The lowest exponent gives zero.
static cn_value *power_of_two(const cn_formula *f, cn_quotient exponent) {
  return from_bits(f, shift_left(f, exponent.bits, f->layout->mantissa_bits));
}

// Takes ln 2 as one word, which is enough where the result is far less sensitive to x than exp is.
static reduction reduce_roughly(const cn_formula *f, cn_value *x, double step) {
  cn_quotient n = cn_nearest_quotient(f, x, M_LOG2E / step, f->layout->bias);
  cn_value *remainder = fused(f, n.value, number(f, -step * M_LN2), x);
  return (reduction){remainder, power_of_two(f, n)};
}

// `low`, if not null, is a small addition to x.
static reduction reduce(const cn_formula *f, cn_value *x, cn_value *low, double step, int bias) {
  cn_quotient n = cn_nearest_quotient(f, x, M_LOG2E / step, bias);
  cn_value *exact = fused(f, n.value, number(f, -step * M_LN2), x);
  cn_value *rest = number(f, -step * cn_low_word(f, CN_LN2));
  cn_value *remainder = low ? add(f, exact, fused(f, n.value, rest, low)) : fused(f, n.value, rest, exact);
  return (reduction){remainder, power_of_two(f, n)};
}

// exp(remainder) * power^2. Two equal factors reach overflow and the subnormals, which one cannot, and cost
// less than two unequal ones, although the remainder's interval doubles.
static cn_value *finish_exp(const cn_formula *f, reduction x) {
  cn_value *slope = cn_evaluate(f, &cn_exp_polynomial, x.remainder);
  cn_value *near_one = fused(f, slope, x.remainder, number(f, 1));
  return multiply(f, multiply(f, near_one, x.power), x.power);
}

// At minus this the power is exactly zero. Masked scores, -1e9 or -inf, thus never underflow, which is slow
// on many processors.
static double exp_limit(const cn_formula *f) { return floor(2 * M_LN2 * f->layout->bias); }

static cn_value *clamp(const cn_formula *f, cn_value *x, double limit) {
  return at_most(f, at_least(f, x, -limit), limit);
}

cn_value *cn_expand_exp(const cn_formula *f, cn_value *x) {
  return finish_exp(f, reduce(f, clamp(f, x, exp_limit(f)), NULL, 2, f->layout->bias));
}

cn_value *cn_expand_wide_exp(const cn_formula *f, cn_double_word x) {
  cn_value *high = clamp(f, x.high, exp_limit(f));
  cn_value *is_in_range = equal(f, high, x.high);
  cn_value *low = choose(f, is_in_range, x.low, number(f, 0));
  return finish_exp(f, reduce(f, high, low, 2, f->layout->bias));
}

// expm1 for |x| <= ln 2 / 2.
static cn_value *small_expm1(const cn_formula *f, cn_value *x) {
  cn_value *tail = cn_evaluate(f, &cn_expm1_polynomial, x);
  return fused(f, multiply(f, x, x), tail, x);
}

// The remainder is zero at whole numbers, so powers of two are exact.
cn_value *cn_expand_exp2(const cn_formula *f, cn_value *x) {
  x = clamp(f, x, 2 * f->layout->bias);
  cn_quotient n = cn_nearest_quotient(f, x, 1, 2 * f->layout->bias);
  cn_value *near_one = plus(f, small_expm1(f, times(f, subtract(f, x, n.value), M_LN2)), 1);
  cn_quotient first = {.bits = shift_right(f, n.bits, 1)};
  cn_quotient second = {.bits = cn_arith_subi_build(f->builder, n.bits, first.bits)};
  cn_value *scaled = multiply(f, near_one, power_of_two(f, first));
  return multiply(f, scaled, power_of_two(f, second));
}

// Below minus this, exp(x) is lost beside one.
static double vanishing_point(const cn_formula *f) { return ceil((f->layout->mantissa_bits + 4) * M_LN2); }

// Computes half the result, because the power of two can overflow where the result does not.
cn_value *cn_expand_expm1(const cn_formula *f, cn_value *x) {
  cn_value *clamped = at_most(f, at_least(f, x, -vanishing_point(f)), (f->layout->bias + 1.25) * M_LN2);
  reduction parts = reduce(f, clamped, NULL, 1, f->layout->bias - 1);
  cn_value *small = small_expm1(f, parts.remainder);
  cn_value *half = fused(f, parts.power, small, plus(f, parts.power, -0.5));
  cn_value *is_tiny = below(f, absolute(f, x), ldexp(1, -f->layout->mantissa_bits - 2));
  return choose(f, is_tiny, x, add(f, half, half));
}

// The addition theorem, with tanh(n ln 2 / 2) = (2^n - 1) / (2^n + 1). It is odd without any test of the
// sign, gives exactly 1 at the clamp, and never more.
cn_value *cn_expand_tanh(const cn_formula *f, cn_value *x) {
  reduction parts = reduce_roughly(f, clamp(f, x, vanishing_point(f) / 2), 0.5);
  cn_value *square = multiply(f, parts.remainder, parts.remainder);
  cn_value *tail = cn_evaluate(f, &cn_tanh_polynomial, square);
  cn_value *small = multiply(f, parts.remainder, fused(f, tail, square, number(f, 1)));
  cn_value *one = number(f, 1);
  cn_value *sum = add(f, parts.power, one);
  // Not 2^n - 1, whose +0 would swallow the sign of -0.
  cn_value *difference = negate(f, subtract(f, one, parts.power));
  cn_value *numerator = fused(f, sum, small, difference);
  return divide(f, numerator, fused(f, difference, small, sum));
}

// -expm1(log erfc |x|). The logarithm is nearly a parabola, so one polynomial serves all x.
cn_value *cn_expand_erf(const cn_formula *f, cn_value *x) {
  cn_value *size = at_most(f, absolute(f, x), is_single(f) ? 4 : 6);
  cn_value *minus_log = fused(f, cn_evaluate(f, &cn_erf_polynomial, size), size, size);
  reduction parts = reduce_roughly(f, negate(f, minus_log), 1);
  cn_value *small = small_expm1(f, parts.remainder);
  return with_sign_of(f, fused(f, parts.power, small, plus(f, parts.power, -1)), x);
}

cn_value *cn_expand_erfc(const cn_formula *f, cn_value *x) {
  // The clamp lies where the result is zero, and the exponential's power exactly so.
  cn_value *size = at_most(f, absolute(f, x), sqrt(exp_limit(f)));
  cn_double_word exponent = cn_exact_product(f, negate(f, size), size);
  cn_value *bell = finish_exp(f, reduce(f, exponent.high, exponent.low, 2, f->layout->bias));
  cn_value *shifted = plus(f, size, -2);
  cn_value *slope = cn_evaluate(f, &cn_erfc_polynomial, divide(f, shifted, plus(f, size, 2)));
  cn_value *tail = divide(f, bell, fused(f, slope, size, number(f, 1)));
  cn_value *reflected = subtract(f, number(f, 2), tail);
  return choose(f, below(f, x, 0), reflected, tail);
}
