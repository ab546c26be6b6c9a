// The gamma family, the Bessel function and the inverse error function.
#include "convert/stablehlo_to_linalg/special.h"

// The gamma family has asymptotic series in the Bernoulli numbers B(2), B(4), ..., which reach the precision
// of f64 once a recurrence has moved the argument up by SHIFT.
enum { SHIFT = 10 };
static const double bernoulli[] = {1.0 / 6,  -1.0 / 30,     1.0 / 42, -1.0 / 30,
                                   5.0 / 66, -691.0 / 2730, 7.0 / 6,  -3617.0 / 510};
enum { BERNOULLI_COUNT = CN_COUNT(bernoulli) };

static cn_value *logarithm(const cn_formula *f, cn_value *x) { return cn_math_log_build(f->builder, x); }
static cn_value *one_minus(const cn_formula *f, cn_value *x) { return subtract(f, number(f, 1), x); }
static cn_value *fraction(const cn_formula *f, cn_value *x) {
  return subtract(f, x, cn_math_roundeven_build(f->builder, x));
}
static cn_value *is_whole(const cn_formula *f, cn_value *x) { return is_exactly(f, fraction(f, x), 0); }
static cn_value *is_pole(const cn_formula *f, cn_value *x) {
  return both(f, below(f, x, 0.5), is_whole(f, x));
}
static cn_value *nan_if(const cn_formula *f, cn_value *condition, cn_value *otherwise) {
  return choose(f, condition, number(f, NAN), otherwise);
}

// Stirling's series, with gamma(x) = gamma(x + 1) / x. For x that is not negative.
static cn_value *stirling(const cn_formula *f, cn_value *x) {
  double coefficients[BERNOULLI_COUNT];
  for (int i = 0; i < BERNOULLI_COUNT; i++) coefficients[i] = bernoulli[i] / ((2 * i + 2) * (2 * i + 1));
  cn_value *is_small = below(f, x, SHIFT), *rising = x;
  for (int i = 1; i < SHIFT; i++) rising = multiply(f, rising, plus(f, x, i));
  cn_value *z = choose(f, is_small, plus(f, x, SHIFT), x), *inverse = reciprocal(f, z);
  cn_value *series = cn_horner(f, coefficients, BERNOULLI_COUNT, multiply(f, inverse, inverse));
  cn_value *tail = fused(f, series, inverse, number(f, (log(2 * M_PI) - 1) / 2));
  cn_value *whole = fused(f, plus(f, z, -0.5), plus(f, logarithm(f, z), -1), tail);
  cn_value *result = subtract(f, whole, logarithm(f, choose(f, is_small, rising, number(f, 1))));
  return choose(f, either(f, is_exactly(f, x, 1), is_exactly(f, x, 2)), number(f, 0), result);
}

// gamma(x) gamma(-x) = -pi / (x sin(pi x)).
cn_value *cn_lgamma(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x), *direct = stirling(f, size);
  cn_value *sine = cn_math_sin_build(f->builder, times(f, absolute(f, fraction(f, x)), M_PI));
  cn_value *logarithms = add(f, logarithm(f, size), logarithm(f, times(f, sine, M_1_PI)));
  cn_value *result = choose(f, below(f, x, 0), negate(f, add(f, logarithms, direct)), direct);
  return choose(f, either(f, is_infinite(f, x), is_pole(f, x)), number(f, INFINITY), result);
}

// digamma(x) = digamma(x + 1) - 1 / x = digamma(1 - x) - pi / tan(pi x).
cn_value *cn_digamma(const cn_formula *f, cn_value *x) {
  double coefficients[BERNOULLI_COUNT];
  for (int i = 0; i < BERNOULLI_COUNT; i++) coefficients[i] = bernoulli[i] / (2 * i + 2);
  cn_value *is_negative = below(f, x, 0), *positive = choose(f, is_negative, one_minus(f, x), x);
  cn_value *z = plus(f, positive, SHIFT), *inverse = reciprocal(f, z);
  cn_value *series = cn_horner(f, coefficients, BERNOULLI_COUNT, multiply(f, inverse, inverse));
  cn_value *excess = multiply(f, fused(f, series, inverse, number(f, 0.5)), inverse);
  for (int i = SHIFT - 1; i >= 0; i--) excess = add(f, excess, reciprocal(f, plus(f, positive, i)));
  cn_value *direct = subtract(f, logarithm(f, z), excess);
  cn_value *tangent = cn_math_tan_build(f->builder, times(f, fraction(f, x), M_PI));
  cn_value *reflected = subtract(f, direct, divide(f, number(f, M_PI), tangent));
  return nan_if(f, is_pole(f, x), choose(f, is_negative, reflected, direct));
}

// The first terms are summed, and Euler and Maclaurin's formula gives the rest.
cn_value *cn_zeta(const cn_formula *f, cn_value *x, cn_value *q) {
  cn_value *exponent = negate(f, x), *start = plus(f, q, SHIFT), *inverse = reciprocal(f, start);
  cn_value *inverse_square = multiply(f, inverse, inverse),
           *series = number(f, bernoulli[BERNOULLI_COUNT - 1]);
  for (int i = BERNOULLI_COUNT - 1; i > 0; i--) {
    cn_value *growth = multiply(f, plus(f, x, 2 * i - 1), plus(f, x, 2 * i));
    cn_value *ratio = times(f, multiply(f, growth, inverse_square), 1.0 / ((2 * i + 1) * (2 * i + 2)));
    series = fused(f, series, ratio, number(f, bernoulli[i - 1]));
  }
  cn_value *corrections = times(f, fused(f, multiply(f, x, inverse), series, number(f, 1)), 0.5);
  cn_value *power = cn_math_powf_build(f->builder, start, exponent);
  cn_value *rest = multiply(f, power, add(f, divide(f, start, plus(f, x, -1)), corrections));
  cn_value *sum = choose(f, is_exactly(f, power, 0), power, rest);
  for (int i = SHIFT - 1; i >= 0; i--)
    sum = add(f, sum, cn_math_powf_build(f->builder, plus(f, q, i), exponent));

  // At a pole the limits from the two sides agree only for an even power.
  cn_value *at_pole = choose(f, is_whole(f, times(f, x, 0.5)), number(f, INFINITY), number(f, NAN));
  sum = nan_if(f, below(f, x, 1), choose(f, is_pole(f, q), at_pole, sum));
  return choose(f, is_exactly(f, x, 1), number(f, INFINITY), sum);
}

// polygamma(n, x) = (-1)^(n + 1) n! zeta(n + 1, x).
cn_value *cn_polygamma(const cn_formula *f, cn_value *n, cn_value *x) {
  cn_value *order = plus(f, n, 1);
  cn_value *factorial =
      cn_math_roundeven_build(f->builder, cn_math_exp_build(f->builder, stirling(f, order)));
  cn_value *size = multiply(f, factorial, cn_zeta(f, order, x));
  cn_value *result = choose(f, is_whole(f, times(f, n, 0.5)), negate(f, size), size);
  result = choose(f, is_exactly(f, n, 0), cn_digamma(f, x), result);
  return choose(f, both(f, is_whole(f, n), above(f, n, -1)), result, number(f, NAN));
}

// The power series and the asymptotic one both reach the precision of f64 at the point where they meet.
cn_value *cn_bessel_i1e(const cn_formula *f, cn_value *x) {
  enum { MEETING_POINT = 20, TERMS = 36 };
  double near[TERMS] = {0.5}, far[TERMS] = {1 / sqrt(2 * M_PI)};
  for (int k = 1; k < TERMS; k++) {
    near[k] = near[k - 1] / (4.0 * k * (k + 1));
    far[k] = far[k - 1] * ((2 * k - 1) * (2 * k - 1) - 4) / (8.0 * k);
  }
  cn_value *size = absolute(f, x);
  cn_value *series = multiply(f, size, cn_horner(f, near, TERMS, multiply(f, x, x)));
  cn_value *small = multiply(f, series, cn_math_exp_build(f->builder, negate(f, size)));
  cn_value *large = divide(f, cn_horner(f, far, TERMS, reciprocal(f, size)), square_root(f, size));
  return with_sign_of(f, choose(f, below(f, size, MEETING_POINT), small, large), x);
}

// erf_inv(x) / x as a function of w = -log(1 - x^2), to the precision of f32, from M. Giles, "Approximating
// the erfinv function" (2011). It holds up to w = 16, which is as far as f32 goes.
static cn_value *giles_ratio(const cn_formula *f, cn_value *w) {
  static const double central[] = {1.50140941,     0.246640727,    -0.00417768164,
                                   -0.00125372503, 0.00021858087,  -4.39150654e-06,
                                   -3.5233877e-06, 3.43273939e-07, 2.81022636e-08};
  static const double tail[] = {2.83297682,     1.00167406,    0.00943887047,  -0.0076224613,  0.00573950773,
                                -0.00367342844, 0.00134934322, 0.000100950558, -0.000200214257};
  cn_value *inner = cn_horner(f, central, CN_COUNT(central), plus(f, w, -2.5));
  cn_value *outer = cn_horner(f, tail, CN_COUNT(tail), plus(f, square_root(f, w), -3));
  return choose(f, below(f, w, 5), inner, outer);
}

// One step of Halley's method toward erf(y) = size, which triples the number of right digits.
static cn_value *refine_erf_inv(const cn_formula *f, cn_value *y, cn_value *size) {
  cn_value *near = subtract(f, cn_math_erf_build(f->builder, y), size);
  cn_value *far = subtract(f, one_minus(f, size), cn_math_erfc_build(f->builder, y));
  cn_value *slope = times(f, cn_math_exp_build(f->builder, multiply(f, y, y)), 1 / M_2_SQRTPI);
  cn_value *step = multiply(f, choose(f, below(f, size, 0.5), near, far), slope);
  return subtract(f, y, divide(f, step, fused(f, y, step, number(f, 1))));
}

cn_value *cn_erf_inv(const cn_formula *f, cn_value *x) {
  cn_value *size = absolute(f, x);
  cn_value *w = negate(f, logarithm(f, fused(f, negate(f, x), x, number(f, 1))));
  cn_value *y = multiply(f, size, giles_ratio(f, w));
  if (!is_single(f)) {
    cn_value *t = plus(f, w, M_LN2); // Far out, y^2 + log(y sqrt(pi)) = t.
    cn_value *far = square_root(f, fused(f, logarithm(f, times(f, t, M_PI)), number(f, -0.5), t));
    y = refine_erf_inv(f, refine_erf_inv(f, choose(f, below(f, w, 16), y, far), size), size);
  }
  return with_sign_of(f, choose(f, is_exactly(f, size, 1), number(f, INFINITY), y), x);
}
