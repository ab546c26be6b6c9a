// The complex functions that rest on the magnitude: abs, sign, division, roots and logarithms.
#include "transform/complex/functions.h"
#include <math.h>

// z = unit * root^2, where the parts of `unit` can be squared safely. An infinite z has an infinite root, and
// a unit whose parts are one where z's are infinite, and otherwise zero.
typedef struct scaled {
  cn_pair unit;
  cn_value *is_infinite, *is_huge, *is_tiny;
} scaled;

// The exponent of the root for a huge number. With the threshold below, it suits even the subnormals.
static int root_exponent(const cn_formula *f) { return f->layout->bias * 7 / 20; }
static double huge_threshold(const cn_formula *f) { return ldexp(1, f->layout->bias * 2 / 5); }

static cn_value *by_size(const cn_formula *f, scaled z, double infinite, double huge, double middling,
                         double tiny) {
  cn_value *value = number(f, middling);
  value = choose(f, z.is_tiny, number(f, tiny), value);
  value = choose(f, z.is_huge, number(f, huge), value);
  return choose(f, z.is_infinite, number(f, infinite), value);
}

// root^power.
static cn_value *root_to(const cn_formula *f, scaled z, int power) {
  double huge = ldexp(1, power * root_exponent(f));
  return by_size(f, z, power > 0 ? INFINITY : 0, huge, 1, 1 / huge);
}

static cn_value *unit_part(const cn_formula *f, scaled z, cn_value *x, cn_value *factor) {
  cn_value *indicator = cn_arith_uitofp_build(f->builder, f->real, is_infinite(f, x));
  indicator = with_sign_of(f, indicator, x);
  return choose(f, z.is_infinite, indicator, multiply(f, x, factor));
}

static scaled scale(const cn_formula *f, cn_pair z) {
  cn_value *width = absolute(f, z.real);
  cn_value *size = cn_arith_maxnumf_build(f->builder, width, absolute(f, z.imaginary));
  scaled result = {.is_infinite = is_exactly(f, size, INFINITY)};
  result.is_huge = above(f, size, huge_threshold(f));
  result.is_tiny = below(f, size, 1 / huge_threshold(f));
  cn_value *factor = root_to(f, result, -2);
  result.unit.real = unit_part(f, result, z.real, factor);
  result.unit.imaginary = unit_part(f, result, z.imaginary, factor);
  return result;
}

// The square of the magnitude.
static cn_value *norm(const cn_formula *f, cn_pair z) {
  return fused(f, z.real, z.real, multiply(f, z.imaginary, z.imaginary));
}

cn_pair cn_pair_abs(const cn_formula *f, cn_pair z) {
  scaled parts = scale(f, z);
  cn_value *size = square_root(f, norm(f, parts.unit));
  return (cn_pair){multiply(f, size, root_to(f, parts, 2))};
}

cn_pair cn_pair_angle(const cn_formula *f, cn_pair z) {
  return (cn_pair){cn_math_atan2_build(f->builder, z.imaginary, z.real)};
}

static cn_pair over_real(const cn_formula *f, cn_pair z, cn_value *divisor) {
  cn_value *real = divide(f, z.real, divisor);
  return (cn_pair){real, divide(f, z.imaginary, divisor)};
}

cn_pair cn_pair_sign(const cn_formula *f, cn_pair z) {
  cn_pair unit = scale(f, z).unit;
  cn_value *size = square_root(f, norm(f, unit));
  cn_value *is_zero = is_exactly(f, size, 0);
  size = choose(f, is_zero, number(f, 1), size);
  cn_value *has_nan = cn_arith_cmpf_build(f->builder, z.real, z.imaginary, CN_ARITH_CMPF_PREDICATE_UNO);
  return over_real(f, unit, choose(f, has_nan, number(f, NAN), size));
}

// a b + c d, accurate even where the products cancel.
static cn_value *sum_of_products(const cn_formula *f, cn_value *a, cn_value *b, cn_value *c, cn_value *d) {
  cn_double_word second = cn_exact_product(f, c, d);
  return add(f, fused(f, a, b, second.high), second.low);
}

cn_pair cn_pair_divide(const cn_formula *f, cn_pair a, cn_pair b) {
  scaled top = scale(f, a);
  scaled bottom = scale(f, b);
  cn_pair p = top.unit;
  cn_pair q = bottom.unit;
  cn_value *real = sum_of_products(f, p.real, q.real, p.imaginary, q.imaginary);
  cn_value *imaginary = sum_of_products(f, p.imaginary, q.real, negate(f, p.real), q.imaginary);
  cn_value *divisor = norm(f, q);
  cn_pair quotient = over_real(f, (cn_pair){real, imaginary}, divisor);
  cn_value *root = root_to(f, top, 1);
  root = multiply(f, root, root_to(f, bottom, -1));
  quotient = cn_pair_times_real(f->builder, cn_pair_times_real(f->builder, quotient, root), root);
  cn_pair infinite = cn_pair_times_real(f->builder, a, with_sign_of(f, number(f, INFINITY), b.real));
  return cn_pair_choose(f, is_exactly(f, divisor, 0), infinite, quotient);
}

// The larger part is sqrt((|x| + |z|) / 2), in which nothing cancels, and the parts' product is y / 2.
cn_pair cn_pair_sqrt(const cn_formula *f, cn_pair z) {
  scaled parts = scale(f, z);
  cn_value *size = square_root(f, norm(f, parts.unit));
  cn_value *larger = square_root(f, times(f, add(f, size, absolute(f, parts.unit.real)), 0.5));
  larger = multiply(f, larger, root_to(f, parts, 1));
  cn_value *height = absolute(f, z.imaginary);
  cn_value *smaller = divide(f, height, add(f, larger, larger));
  // 0 / 0 and inf / inf both stand for the larger part.
  cn_value *limit = choose(f, equal(f, height, larger), larger, smaller);
  smaller = choose(f, is_nan(f, smaller), limit, smaller);
  cn_pair root =
      cn_pair_choose(f, below(f, z.real, 0), (cn_pair){smaller, larger}, (cn_pair){larger, smaller});
  return (cn_pair){root.real, with_sign_of(f, root.imaginary, z.imaginary)};
}

cn_pair cn_pair_rsqrt(const cn_formula *f, cn_pair z) {
  cn_pair one = {number(f, 1)};
  one.imaginary = number(f, 0);
  return cn_pair_divide(f, one, cn_pair_sqrt(f, z));
}

// addend + x^2 + y^2, accurate however much cancels: the large terms meet first, and then what they lost.
static cn_value *exact_norm_plus(const cn_formula *f, cn_pair z, cn_value *addend) {
  cn_double_word x = cn_exact_product(f, z.real, z.real);
  cn_double_word y = cn_exact_product(f, z.imaginary, z.imaginary);
  cn_double_word first = cn_exact_sum(f, addend, x.high);
  cn_double_word sum = cn_exact_sum(f, first.high, y.high);
  cn_value *terms[] = {first.low, x.low, y.low};
  for (size_t i = 0; i < CN_COUNT(terms); i++) {
    cn_double_word next = cn_exact_sum(f, sum.high, terms[i]);
    sum = (cn_double_word){next.high, add(f, sum.low, next.low)};
  }
  return add(f, sum.high, sum.low);
}

// `excess` is |z|^2 - 1. Near the unit circle the real part is tiny, and only that gives its digits.
static cn_pair logarithm(const cn_formula *f, cn_pair z, cn_value *excess) {
  scaled parts = scale(f, z);
  double log_scale = 4 * root_exponent(f) * M_LN2;
  cn_value *far = cn_math_log_build(f->builder, norm(f, parts.unit));
  far = add(f, far, by_size(f, parts, INFINITY, log_scale, 0, -log_scale));
  cn_value *near = cn_math_log1p_build(f->builder, excess);
  // The excess is NaN if it has overflowed.
  cn_value *real = times(f, choose(f, above(f, excess, -0.75), near, far), 0.5);
  return (cn_pair){real, cn_pair_angle(f, z).real};
}

cn_pair cn_pair_log(const cn_formula *f, cn_pair z) {
  return logarithm(f, z, exact_norm_plus(f, z, number(f, -1)));
}

cn_pair cn_pair_log1p(const cn_formula *f, cn_pair z) {
  cn_value *excess = exact_norm_plus(f, z, add(f, z.real, z.real));
  return logarithm(f, (cn_pair){plus(f, z.real, 1), z.imaginary}, excess);
}

cn_pair cn_pair_atan2(const cn_formula *f, cn_pair a, cn_pair b) {
  cn_builder *builder = f->builder;
  cn_pair squares = cn_pair_multiply(builder, a, a);
  squares = cn_pair_add(builder, squares, cn_pair_multiply(builder, b, b));
  cn_pair point = cn_pair_add(builder, b, (cn_pair){negate(f, a.imaginary), a.real});
  cn_pair turned = cn_pair_log(f, cn_pair_divide(f, point, cn_pair_sqrt(f, squares)));
  return (cn_pair){turned.imaginary, negate(f, turned.real)};
}
