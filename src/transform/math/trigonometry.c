// sin, cos, tan, atan and atan2.
#include "dialect/scf/build.h"
#include "transform/math/functions.h"
#include <math.h>

// x = remainder + turns * pi / 2.
typedef struct angle {
  cn_value *remainder, *square;
  cn_value *turns; // Only its two lowest bits count.
} angle;

// Three words of pi / 2 keep the remainder's relative error small up to reduction_limit, even next to a
// multiple of pi / 2.
static angle reduce(const cn_formula *f, cn_value *x, int extra_turns) {
  double second = cn_low_word(f, CN_HALF_PI);
  double third = is_single(f) ? cn_low_word(f, (cn_precise){M_PI_2 - (float)M_PI_2, CN_HALF_PI.low})
                              : -1.4973849048591698e-33;
  cn_quotient n = cn_nearest_quotient(f, x, M_2_PI, extra_turns);
  cn_value *remainder = fused(f, n.value, number(f, -M_PI_2), x);
  remainder = fused(f, n.value, number(f, -second), remainder);
  remainder = fused(f, n.value, number(f, -third), remainder);
  return (angle){remainder, multiply(f, remainder, remainder), n.bits};
}

static double reduction_limit(const cn_formula *f) { return is_single(f) ? 0x1p17 : 0x1p40; }

// Replaces `result` by the C library's answer where x is too large to reduce. Infinities already give NaN.
static cn_value *with_huge_arguments(const cn_formula *f, const char *name, cn_value *x, cn_value *result) {
  if (f->real->kind == CN_TYPE_VECTOR) return cn_call_library(f, name, CN_VALUES(x));
  cn_value *is_huge = above(f, absolute(f, x), reduction_limit(f));
  cn_if branch = cn_if_begin(f->builder, CN_TYPES(f->real), is_huge);
  cn_formula rare = cn_formula_make(&branch.then_body, f->real);
  cn_scf_yield_build(rare.builder, CN_VALUES(cn_call_library(&rare, name, CN_VALUES(x))));
  cn_scf_yield_build(&branch.else_body, CN_VALUES(result));
  return cn_result(branch.op, 0);
}

// x + x^3 P(x^2). Loses the sign of -0.
static cn_value *odd_series(const cn_formula *f, const cn_polynomial *polynomial, cn_value *x,
                            cn_value *square) {
  return fused(f, multiply(f, cn_evaluate(f, polynomial, square), square), x, x);
}

static cn_value *is_even(const cn_formula *f, angle x) { return bits_equal(f, masked(f, x.turns, 1), 0); }

static cn_value *sine_of(const cn_formula *f, angle x) {
  cn_value *sine = odd_series(f, &cn_sin_polynomial, x.remainder, x.square);
  cn_value *tail = cn_evaluate(f, &cn_cos_polynomial, x.square);
  cn_value *cosine = fused(f, tail, x.square, number(f, 1));
  cn_value *bits = bits_of(f, choose(f, is_even(f, x), sine, cosine));
  cn_value *sign = shift_left(f, masked(f, x.turns, 2), f->layout->width - 2);
  return from_bits(f, cn_arith_xori_build(f->builder, bits, sign));
}

static cn_value *keeping_zeros(const cn_formula *f, cn_value *x, cn_value *result) {
  return choose(f, is_exactly(f, x, 0), x, result);
}

cn_value *cn_expand_sin(const cn_formula *f, cn_value *x) {
  return with_huge_arguments(f, "sin", x, keeping_zeros(f, x, sine_of(f, reduce(f, x, 0))));
}

cn_value *cn_expand_cos(const cn_formula *f, cn_value *x) {
  return with_huge_arguments(f, "cos", x, sine_of(f, reduce(f, x, 1)));
}

cn_value *cn_expand_tan(const cn_formula *f, cn_value *x) {
  angle parts = reduce(f, x, 0);
  cn_value *tangent = odd_series(f, &cn_tan_polynomial, parts.remainder, parts.square);
  cn_value *turned = divide(f, number(f, -1), tangent);
  return with_huge_arguments(f, "tan", x, keeping_zeros(f, x, choose(f, is_even(f, parts), tangent, turned)));
}

// Where `condition` holds, quarters * pi / 2 - radians.
static cn_value *reflect_if(const cn_formula *f, cn_value *condition, int quarters, cn_value *radians) {
  cn_value *rest = subtract(f, number(f, quarters * cn_low_word(f, CN_HALF_PI)), radians);
  return choose(f, condition, plus(f, rest, quarters * M_PI_2), radians);
}

cn_value *cn_expand_atan2(const cn_formula *f, cn_value *y, cn_value *x) {
  cn_value *height = absolute(f, y);
  cn_value *width = absolute(f, x);
  cn_value *is_steep = less(f, width, height);
  cn_value *smaller = choose(f, is_steep, width, height);
  cn_value *ratio = divide(f, smaller, choose(f, is_steep, height, width));
  // 0 / 0 counts as zero, and inf / inf as one.
  cn_value *zero = number(f, 0);
  cn_value *is_zero = equal(f, width, zero);
  cn_value *tie = choose(f, is_zero, zero, number(f, 1));
  ratio = choose(f, equal(f, width, height), tie, ratio);
  cn_value *radians = odd_series(f, &cn_atan_polynomial, ratio, multiply(f, ratio, ratio));
  radians = reflect_if(f, is_steep, 1, radians);
  return with_sign_of(f, reflect_if(f, has_sign(f, x), 2, radians), y);
}

cn_value *cn_expand_atan(const cn_formula *f, cn_value *x) { return cn_expand_atan2(f, x, number(f, 1)); }
