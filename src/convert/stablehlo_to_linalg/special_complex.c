// The complex inverse and hyperbolic functions, in f64. Branch cuts follow the sign of zero, as in C.
#include "convert/stablehlo_to_linalg/special.h"
#include "dialect/chlo/ops.h"
#include "dialect/complex/ops.h"

// Squares of numbers between these are far from overflow and underflow, and beyond them 1 is lost in a sum.
static const double huge = 1e100, tiny = 1e-100;

static cn_pair swapped(cn_pair z) { return (cn_pair){z.imaginary, z.real}; }

static cn_pair apply(const cn_formula *f, cn_value *(*build)(cn_builder *, cn_value *), cn_pair z) {
  cn_value *result = build(f->builder, cn_complex_create_build(f->builder, z.real, z.imaginary));
  cn_value *real = cn_complex_re_build(f->builder, result);
  return (cn_pair){real, cn_complex_im_build(f->builder, result)};
}

static cn_value *angle(const cn_formula *f, cn_value *y, cn_value *x) {
  return cn_math_atan2_build(f->builder, y, x);
}

// The a and b, with the sign of Im z, for which asin(z) = atan2(Re z, a) + b i. Kahan's way, from the roots
// of 1 - z and 1 + z, adds only numbers of one sign.
static cn_pair inverse_sine_kernel(const cn_formula *f, cn_pair z) {
  cn_value *x = absolute(f, z.real), *y = absolute(f, z.imaginary);
  cn_pair left = apply(f, cn_complex_sqrt_build, (cn_pair){subtract(f, number(f, 1), x), y});
  cn_pair right = apply(f, cn_complex_sqrt_build, (cn_pair){plus(f, x, 1), y});
  cn_value *a = fused(f, left.real, right.real, multiply(f, left.imaginary, right.imaginary));
  cn_value *sinh_b = fused(f, left.real, right.imaginary, multiply(f, left.imaginary, right.real));
  cn_value *b = cn_math_asinh_build(f->builder, sinh_b);
  cn_value *far_b = plus(f, apply(f, cn_complex_log_build, z).real, M_LN2);
  cn_value *is_far = either(f, above(f, x, huge), above(f, y, huge));
  cn_value *signed_b = with_sign_of(f, choose(f, is_far, far_b, b), z.imaginary);
  return (cn_pair){choose(f, is_far, y, a), signed_b};
}

static cn_pair inverse_sine(const cn_formula *f, cn_pair z) {
  cn_pair kernel = inverse_sine_kernel(f, z);
  return (cn_pair){angle(f, z.real, kernel.real), kernel.imaginary};
}

static cn_pair inverse_cosine(const cn_formula *f, cn_pair z) {
  cn_pair kernel = inverse_sine_kernel(f, z);
  cn_value *real = angle(f, kernel.real, z.real);
  return (cn_pair){real, negate(f, kernel.imaginary)};
}

static cn_pair inverse_hyperbolic_cosine(const cn_formula *f, cn_pair z) {
  cn_pair cosine = inverse_cosine(f, z);
  cn_value *real = absolute(f, cosine.imaginary);
  return (cn_pair){real, with_sign_of(f, cosine.real, z.imaginary)};
}

// Re(1 / z) for huge z in the first quadrant.
static cn_value *real_reciprocal(const cn_formula *f, cn_value *x, cn_value *y) {
  cn_value *is_steep = less(f, x, y), *larger = choose(f, is_steep, y, x);
  cn_value *ratio = divide(f, choose(f, is_steep, x, y), larger);
  cn_value *scaled = divide(f, divide(f, x, larger), fused(f, ratio, ratio, number(f, 1)));
  return choose(f, either(f, is_infinite(f, x), is_infinite(f, y)), number(f, 0), divide(f, scaled, larger));
}

// log((1 + z) / (1 - z)) / 2, worked out in the first quadrant.
static cn_pair inverse_hyperbolic_tangent(const cn_formula *f, cn_pair z) {
  cn_value *x = absolute(f, z.real), *y = absolute(f, z.imaginary), *gap = subtract(f, number(f, 1), x);
  cn_value *y_square = multiply(f, y, y);
  cn_value *excess = divide(f, times(f, x, 4), fused(f, gap, gap, y_square));
  cn_value *real = times(f, cn_math_log1p_build(f->builder, excess), 0.25);
  cn_value *beside_pole = fused(f, cn_math_log_build(f->builder, y), number(f, -0.5), number(f, M_LN2 / 2));
  real = choose(f, both(f, is_exactly(f, x, 1), below(f, y, tiny)), beside_pole, real);
  cn_value *across = fused(f, gap, plus(f, x, 1), negate(f, y_square));
  cn_value *imaginary = times(f, angle(f, times(f, y, 2), across), 0.5);

  cn_value *is_far = either(f, above(f, x, huge), above(f, y, huge));
  real = with_sign_of(f, choose(f, is_far, real_reciprocal(f, x, y), real), z.real);
  return (cn_pair){real, with_sign_of(f, choose(f, is_far, number(f, M_PI_2), imaginary), z.imaginary)};
}

// The factored form does not cancel, and equal parts give zero even where their sum overflows.
static cn_pair square(const cn_formula *f, cn_pair z) {
  cn_value *x = absolute(f, z.real), *y = absolute(f, z.imaginary), *difference = subtract(f, x, y);
  cn_value *real = choose(f, is_exactly(f, difference, 0), difference, multiply(f, difference, add(f, x, y)));
  return (cn_pair){real, times(f, multiply(f, z.real, z.imaginary), 2)};
}

// Swapping the parts of an odd function's argument and result turns it into its hyperbolic twin, and back.
cn_pair cn_special_complex(const cn_formula *f, cn_op_id id, cn_pair z) {
  switch (id) {
  case CN_CHLO_ACOS: return inverse_cosine(f, z);
  case CN_CHLO_ACOSH: return inverse_hyperbolic_cosine(f, z);
  case CN_CHLO_ASIN: return inverse_sine(f, z);
  case CN_CHLO_ASINH: return swapped(inverse_sine(f, swapped(z)));
  case CN_CHLO_ATAN: return swapped(inverse_hyperbolic_tangent(f, swapped(z)));
  case CN_CHLO_ATANH: return inverse_hyperbolic_tangent(f, z);
  case CN_CHLO_COSH: return apply(f, cn_complex_cos_build, (cn_pair){negate(f, z.imaginary), z.real});
  case CN_CHLO_SINH: return swapped(apply(f, cn_complex_sin_build, swapped(z)));
  case CN_CHLO_SQUARE: return square(f, z);
  default: return inverse_sine_kernel(f, z);
  }
}
