// The complex functions that rest on exp: expm1, pow, and the circular and hyperbolic functions.
#include "transform/complex/functions.h"
#include <math.h>

// Up to this, exp is finite.
static double overflow_point(const cn_formula *f) { return floor(f->layout->bias * M_LN2); }

// small * first * second, where the last two may overflow together. Zero stays zero.
static cn_value *grow(const cn_formula *f, cn_value *small, cn_value *first, cn_value *second) {
  cn_value *product = multiply(f, multiply(f, small, first), second);
  return choose(f, is_exactly(f, small, 0), small, product);
}

cn_pair cn_pair_exp(const cn_formula *f, cn_pair z) {
  cn_value *is_large = above(f, z.real, overflow_point(f));
  cn_value *first = cn_math_exp_build(f->builder, choose(f, is_large, times(f, z.real, 0.5), z.real));
  cn_value *second = choose(f, is_large, first, number(f, 1));
  cn_value *real = multiply(f, multiply(f, cn_math_cos_build(f->builder, z.imaginary), first), second);
  return (cn_pair){real, grow(f, cn_math_sin_build(f->builder, z.imaginary), first, second)};
}

// exp(x) cos(y) - 1 = expm1(x) cos(y) - 2 sin(y / 2)^2.
cn_pair cn_pair_expm1(const cn_formula *f, cn_pair z) {
  cn_pair power = cn_pair_exp(f, z);
  cn_value *half_sine = cn_math_sin_build(f->builder, times(f, z.imaginary, 0.5));
  cn_value *versine = multiply(f, times(f, half_sine, -2), half_sine);
  cn_value *growth = cn_math_expm1_build(f->builder, z.real);
  cn_value *near = fused(f, growth, cn_math_cos_build(f->builder, z.imaginary), versine);
  cn_value *far = plus(f, power.real, -1);
  return (cn_pair){choose(f, below(f, absolute(f, z.real), 1), near, far), power.imaginary};
}

static cn_value *is_real_number(const cn_formula *f, cn_pair z, double value) {
  cn_value *is_real = is_exactly(f, z.imaginary, 0);
  return both(f, is_real, is_exactly(f, z.real, value));
}

cn_pair cn_pair_pow(const cn_formula *f, cn_pair a, cn_pair b) {
  cn_pair power = cn_pair_exp(f, cn_pair_multiply(f->builder, b, cn_pair_log(f, a)));
  cn_value *zero = number(f, 0);
  cn_value *vanishes = is_real_number(f, a, 0);
  vanishes = both(f, vanishes, less(f, zero, b.real));
  power = cn_pair_choose(f, vanishes, (cn_pair){zero, zero}, power);
  cn_value *is_one = is_real_number(f, b, 0);
  is_one = either(f, is_one, is_real_number(f, a, 1));
  return cn_pair_choose(f, is_one, (cn_pair){number(f, 1), zero}, power);
}

// sinh and cosh, each still to be multiplied by `rest`, which is one unless they are about to overflow.
typedef struct hyperbolic {
  cn_value *sine, *cosine, *rest;
} hyperbolic;

static hyperbolic hyperbolic_of(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x);
  cn_value *is_large = above(f, size, overflow_point(f));
  cn_value *growth = cn_math_expm1_build(f->builder, choose(f, is_large, times(f, size, 0.5), size));
  cn_value *one = number(f, 1);
  cn_value *power = add(f, growth, one);
  cn_value *cosine = times(f, add(f, power, divide(f, one, power)), 0.5);
  cn_value *sine = times(f, add(f, growth, divide(f, growth, power)), 0.5);
  sine = with_sign_of(f, choose(f, is_large, cosine, sine), x);
  return (hyperbolic){sine, cosine, choose(f, is_large, power, one)};
}

// first * cosh(y) + i * second * sinh(y).
static cn_pair with_hyperbolic(const cn_formula *f, cn_value *first, cn_value *second, cn_value *y) {
  hyperbolic factors = hyperbolic_of(f, y);
  cn_value *real = grow(f, first, factors.cosine, factors.rest);
  cn_value *imaginary = grow(f, second, factors.sine, factors.rest);
  cn_value *signed_zero = multiply(f, second, with_sign_of(f, number(f, 1), y));
  return (cn_pair){real, choose(f, is_exactly(f, second, 0), signed_zero, imaginary)};
}

cn_pair cn_pair_sin(const cn_formula *f, cn_pair z) {
  cn_value *sine = cn_math_sin_build(f->builder, z.real);
  return with_hyperbolic(f, sine, cn_math_cos_build(f->builder, z.real), z.imaginary);
}

cn_pair cn_pair_cos(const cn_formula *f, cn_pair z) {
  cn_value *cosine = cn_math_cos_build(f->builder, z.real);
  return with_hyperbolic(f, cosine, negate(f, cn_math_sin_build(f->builder, z.real)), z.imaginary);
}

// (sinh x cosh x + i sin y cos y) / (sinh^2 x + cos^2 y): unlike cosh 2x + cos 2y, this divisor cannot
// cancel.
cn_pair cn_pair_tanh(const cn_formula *f, cn_pair z) {
  cn_value *sine = cn_math_sin_build(f->builder, z.imaginary);
  cn_value *cosine = cn_math_cos_build(f->builder, z.imaginary);
  hyperbolic x = hyperbolic_of(f, z.real);
  cn_value *divisor = fused(f, x.sine, x.sine, multiply(f, cosine, cosine));
  cn_value *wave = multiply(f, sine, cosine);
  cn_pair near = {divide(f, multiply(f, x.sine, x.cosine), divisor)};
  near.imaginary = divide(f, wave, divisor);
  // Far from the imaginary axis the squares would overflow, and the cosine no longer counts.
  cn_value *size = absolute(f, z.real);
  cn_value *decay = times(f, cn_math_exp_build(f->builder, negate(f, size)), 2);
  cn_pair far = {with_sign_of(f, number(f, 1), z.real), multiply(f, multiply(f, wave, decay), decay)};
  // As in C, an angle that is not finite spoils both parts, unless the real part is infinite.
  cn_pair limit = {far.real, with_sign_of(f, number(f, 0), z.imaginary)};
  cn_pair without_angle = cn_pair_choose(f, is_exactly(f, size, INFINITY), limit, (cn_pair){wave, wave});
  far = cn_pair_choose(f, cn_arith_cmpf_build(f->builder, wave, wave, CN_ARITH_CMPF_PREDICATE_UNO),
                       without_angle, far);
  return cn_pair_choose(f, above(f, size, overflow_point(f) / 4), far, near);
}

// Swapping the parts turns tanh into tan.
cn_pair cn_pair_tan(const cn_formula *f, cn_pair z) {
  cn_pair swapped = cn_pair_tanh(f, (cn_pair){z.imaginary, z.real});
  return (cn_pair){swapped.imaginary, swapped.real};
}
