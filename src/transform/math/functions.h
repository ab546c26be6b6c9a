// The math functions as sequences of ops that every target has, for f32 and f64. docs/numerics.md gives their
// errors. Only the huge arguments of sin, cos and tan take a branch.
#ifndef CN_FUNCTIONS_H
#define CN_FUNCTIONS_H
#include "transform/math/formula.h"
#include "transform/math/polynomials.h"

typedef cn_value *cn_unary_formula(const cn_formula *f, cn_value *x);
typedef cn_value *cn_binary_formula(const cn_formula *f, cn_value *x, cn_value *y);

cn_unary_formula cn_expand_exp, cn_expand_exp2, cn_expand_expm1, cn_expand_tanh, cn_expand_erf,
    cn_expand_erfc;
cn_unary_formula cn_expand_log, cn_expand_log2, cn_expand_log1p;
cn_unary_formula cn_expand_sin, cn_expand_cos, cn_expand_tan, cn_expand_atan;
cn_binary_formula cn_expand_pow, cn_expand_atan2;

// exp(x.high + x.low). The low word is ignored, and may be NaN, where the result is zero or infinite.
cn_value *cn_expand_wide_exp(const cn_formula *f, cn_double_word x);

// What an rt.library_call of scalars gives, with no library. Null for a function that expand-math never
// calls.
cn_value *cn_expand_library_call(cn_builder *builder, const cn_op *op);
// These are right only for the arguments that the usual formulas leave to the library.
cn_unary_formula cn_expand_huge_sin, cn_expand_huge_cos, cn_expand_huge_tan;

// What the functions share.

// |x| = mantissa * 2^(exponent - bias - mantissa_bits), for subnormal numbers too.
typedef struct cn_unpacked {
  cn_value *mantissa, *exponent;
} cn_unpacked;
cn_unpacked cn_unpack(const cn_formula *f, cn_value *x);

// The C library's function of this name, with the suffix that the type needs.
cn_value *cn_call_library(const cn_formula *f, const char *name, cn_values arguments);
// `coefficients` run from the constant term up.
cn_value *cn_horner(const cn_formula *f, const double *coefficients, int count, cn_value *x);
cn_value *cn_evaluate(const cn_formula *f, const cn_polynomial *polynomial, cn_value *x);

typedef struct cn_quotient {
  cn_value *value; // A whole number.
  cn_value *bits;  // Its low bits are those of the whole number plus the bias.
} cn_quotient;

// x * factor, rounded to the nearest whole number. Its size must be far below 2^mantissa_bits.
cn_quotient cn_nearest_quotient(const cn_formula *f, cn_value *x, double factor, int bias);

// A constant as the sum of two doubles.
typedef struct cn_precise {
  double high, low;
} cn_precise;
#define CN_LN2 ((cn_precise){0.6931471805599453, 2.3190468138462996e-17})
#define CN_HALF_PI ((cn_precise){1.5707963267948966, 6.123233995736766e-17})

// What is lost when constant.high is rounded to the formula's type.
static inline double cn_low_word(const cn_formula *f, cn_precise constant) {
  return is_single(f) ? constant.high - (float)constant.high + constant.low : constant.low;
}
#endif
