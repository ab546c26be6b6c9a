// A short notation for building arithmetic on one float type and on the integers that hold its bits, so that
// numerical code reads like its mathematics. The passes on scalar code share it.
#ifndef CN_FORMULA_H
#define CN_FORMULA_H
#include "dialect/arith/build.h"
#include "dialect/math/ops.h"
#include <math.h>

typedef struct cn_formula {
  cn_builder *builder;
  cn_type real, integer; // Scalars, or vectors of equal length.
  const cn_float_layout *layout;
} cn_formula;

// An unevaluated sum, with twice the precision of one number.
typedef struct cn_double_word {
  cn_value *high, *low;
} cn_double_word;

// `real` is f32 or f64, or a vector of either.
cn_formula cn_formula_make(cn_builder *builder, cn_type real);
// Whether `op` is arithmetic on scalars or vectors, and not on whole tensors or buffers.
bool cn_is_scalar_arithmetic(const cn_op *op);

// These sums and products are exact. The ordered sum needs |larger| >= |smaller|, or `larger` to be zero.
cn_double_word cn_exact_sum(const cn_formula *f, cn_value *a, cn_value *b);
cn_double_word cn_exact_ordered_sum(const cn_formula *f, cn_value *larger, cn_value *smaller);
cn_double_word cn_exact_product(const cn_formula *f, cn_value *a, cn_value *b);

static inline bool is_single(const cn_formula *f) { return f->layout->width == 32; }

static inline cn_value *number(const cn_formula *f, double value) {
  return cn_build_float(f->builder, f->real, value);
}
static inline cn_value *add(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_addf_build(f->builder, a, b);
}
static inline cn_value *subtract(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_subf_build(f->builder, a, b);
}
static inline cn_value *multiply(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_mulf_build(f->builder, a, b);
}
static inline cn_value *divide(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_divf_build(f->builder, a, b);
}
// a * b + c, rounded once.
static inline cn_value *fused(const cn_formula *f, cn_value *a, cn_value *b, cn_value *c) {
  return cn_math_fma_build(f->builder, a, b, c);
}
static inline cn_value *plus(const cn_formula *f, cn_value *a, double b) { return add(f, a, number(f, b)); }
static inline cn_value *times(const cn_formula *f, cn_value *a, double b) {
  return multiply(f, a, number(f, b));
}
static inline cn_value *reciprocal(const cn_formula *f, cn_value *a) { return divide(f, number(f, 1), a); }
static inline cn_value *negate(const cn_formula *f, cn_value *a) {
  return cn_arith_negf_build(f->builder, a);
}
static inline cn_value *absolute(const cn_formula *f, cn_value *a) {
  return cn_math_absf_build(f->builder, a);
}
static inline cn_value *square_root(const cn_formula *f, cn_value *a) {
  return cn_math_sqrt_build(f->builder, a);
}
static inline cn_value *with_sign_of(const cn_formula *f, cn_value *magnitude, cn_value *sign) {
  return cn_math_copysign_build(f->builder, magnitude, sign);
}

// Comparisons are false for NaN, but for `is_nan`.
static inline cn_value *less(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_cmpf_build(f->builder, a, b, CN_ARITH_CMPF_PREDICATE_OLT);
}
static inline cn_value *below(const cn_formula *f, cn_value *a, double b) { return less(f, a, number(f, b)); }
static inline cn_value *above(const cn_formula *f, cn_value *a, double b) { return less(f, number(f, b), a); }
static inline cn_value *equal(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_cmpf_build(f->builder, a, b, CN_ARITH_CMPF_PREDICATE_OEQ);
}
static inline cn_value *is_exactly(const cn_formula *f, cn_value *a, double b) {
  return equal(f, a, number(f, b));
}
static inline cn_value *is_nan(const cn_formula *f, cn_value *a) {
  return cn_arith_cmpf_build(f->builder, a, a, CN_ARITH_CMPF_PREDICATE_UNO);
}
static inline cn_value *is_infinite(const cn_formula *f, cn_value *a) {
  return is_exactly(f, absolute(f, a), INFINITY);
}
static inline cn_value *choose(const cn_formula *f, cn_value *condition, cn_value *yes, cn_value *no) {
  return cn_arith_select_build(f->builder, condition, yes, no);
}

// These two keep a NaN, and have the form of a machine's own maximum and minimum.
static inline cn_value *at_least(const cn_formula *f, cn_value *a, double limit) {
  cn_value *bound = number(f, limit);
  return choose(f, cn_arith_cmpf_build(f->builder, bound, a, CN_ARITH_CMPF_PREDICATE_OGT), bound, a);
}
static inline cn_value *at_most(const cn_formula *f, cn_value *a, double limit) {
  cn_value *bound = number(f, limit);
  return choose(f, less(f, bound, a), bound, a);
}

// On conditions and on integers alike.
static inline cn_value *both(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_andi_build(f->builder, a, b);
}
static inline cn_value *either(const cn_formula *f, cn_value *a, cn_value *b) {
  return cn_arith_ori_build(f->builder, a, b);
}

static inline cn_value *integer(const cn_formula *f, int64_t value) {
  return cn_build_integer(f->builder, f->integer, value);
}
static inline cn_value *bits_of(const cn_formula *f, cn_value *a) {
  return cn_arith_bitcast_build(f->builder, f->integer, a);
}
static inline cn_value *from_bits(const cn_formula *f, cn_value *bits) {
  return cn_arith_bitcast_build(f->builder, f->real, bits);
}
static inline cn_value *offset(const cn_formula *f, cn_value *bits, int64_t amount) {
  return cn_arith_addi_build(f->builder, bits, integer(f, amount));
}
static inline cn_value *masked(const cn_formula *f, cn_value *bits, int64_t mask) {
  return both(f, bits, integer(f, mask));
}
static inline cn_value *shift_left(const cn_formula *f, cn_value *bits, int places) {
  return cn_arith_shli_build(f->builder, bits, integer(f, places));
}
static inline cn_value *shift_right(const cn_formula *f, cn_value *bits, int places) {
  return cn_arith_shrui_build(f->builder, bits, integer(f, places));
}
static inline cn_value *bits_equal(const cn_formula *f, cn_value *bits, int64_t value) {
  return cn_arith_cmpi_build(f->builder, bits, integer(f, value), CN_ARITH_CMPI_PREDICATE_EQ);
}
// Signed.
static inline cn_value *bits_below(const cn_formula *f, cn_value *bits, int64_t value) {
  return cn_arith_cmpi_build(f->builder, bits, integer(f, value), CN_ARITH_CMPI_PREDICATE_SLT);
}
// True for -0 too.
static inline cn_value *has_sign(const cn_formula *f, cn_value *a) { return bits_below(f, bits_of(f, a), 0); }
#endif
