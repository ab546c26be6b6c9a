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

static cn_value *tangent_of(const cn_formula *f, angle parts) {
  cn_value *tangent = odd_series(f, &cn_tan_polynomial, parts.remainder, parts.square);
  cn_value *turned = divide(f, number(f, -1), tangent);
  return choose(f, is_even(f, parts), tangent, turned);
}

cn_value *cn_expand_tan(const cn_formula *f, cn_value *x) {
  return with_huge_arguments(f, "tan", x, keeping_zeros(f, x, tangent_of(f, reduce(f, x, 0))));
}

// ---- Huge arguments without the C library, after Payne and Hanek

// A word of zeros, then the binary digits of 2 / pi.
static const uint64_t two_over_pi[] = {0,
                                       0xA2F9836E4E441529,
                                       0xFC2757D1F534DDC0,
                                       0xDB6295993C439041,
                                       0xFE5163ABDEBBC561,
                                       0xB7246E3A424DD2E0,
                                       0x06492EEA09D1921C,
                                       0xFE1DEB1CB129A73E,
                                       0xE88235F52EBB4484,
                                       0xE99C7026B45F7E41,
                                       0x3991D639835339F4,
                                       0x9C845F8BBDF9283B,
                                       0x1FF897FFDE05980F,
                                       0xEF2F118B5A0A6D1F,
                                       0x6D367ECF27CB09B7,
                                       0x4F463F669E5FEA2D,
                                       0x7527BAC7EBE5F17B,
                                       0x3D0739F78A5292EA,
                                       0x6BFB5FB11F8D5D08,
                                       0x56033046FC7B6BAB};

// `count` words of the table from bit `position` on, which is at most `last`. A kernel has no tables, so the
// words are picked by selects.
static void read_digits(const cn_formula *words, cn_value *position, int last, int count,
                        cn_value **out_words) {
  cn_value *row = shift_right(words, position, 6), *shift = masked(words, position, 63), *found[4];
  for (int k = 0; k <= count; k++) found[k] = integer(words, (int64_t)two_over_pi[k]);
  for (int j = 1; j <= last / 64; j++) {
    cn_value *is_row = bits_equal(words, row, j);
    for (int k = 0; k <= count; k++)
      found[k] = choose(words, is_row, integer(words, (int64_t)two_over_pi[j + k]), found[k]);
  }
  cn_value *rest = cn_arith_subi_build(words->builder, integer(words, 63), shift);
  for (int k = 0; k < count; k++) {
    cn_value *front = cn_arith_shli_build(words->builder, found[k], shift);
    out_words[k] =
        either(words, front, cn_arith_shrui_build(words->builder, shift_right(words, found[k + 1], 1), rest));
  }
}

// |x| * 2 / pi modulo 4, as integers: the high word has 62 bits after the point. The digits of 2 / pi before
// those that are read only add multiples of 4.
static cn_double_word count_turns(const cn_formula *f, const cn_formula *words, cn_value *x) {
  cn_builder *builder = f->builder;
  cn_unpacked parts = cn_unpack(f, x);
  if (is_single(f)) {
    parts.mantissa = cn_arith_extui_build(builder, words->integer, parts.mantissa);
    parts.exponent = cn_arith_extui_build(builder, words->integer, parts.exponent);
  }
  int first = 62 - f->layout->bias - f->layout->mantissa_bits;
  cn_value *digits[3];
  read_digits(words, offset(words, parts.exponent, first), first + 2 * f->layout->bias + 1,
              is_single(f) ? 2 : 3, digits);
  const cn_op *middle = cn_arith_mului_extended_build(builder, CN_TYPES(words->integer, words->integer),
                                                      parts.mantissa, digits[1]);
  cn_value *high = cn_arith_addi_build(builder, cn_arith_muli_build(builder, parts.mantissa, digits[0]),
                                       cn_result(middle, 1));
  if (is_single(f)) return (cn_double_word){high, cn_result(middle, 0)};
  const cn_op *last = cn_arith_mului_extended_build(builder, CN_TYPES(words->integer, words->integer),
                                                    parts.mantissa, digits[2]);
  const cn_op *sum = cn_arith_addui_extended_build(builder, CN_TYPES(words->integer, builder->context->i1),
                                                   cn_result(middle, 0), cn_result(last, 1));
  return (cn_double_word){
      cn_arith_addi_build(builder, high, cn_arith_extui_build(builder, words->integer, cn_result(sum, 1))),
      cn_result(sum, 0)};
}

static angle reduce_huge(const cn_formula *f, cn_value *x, int extra_turns) {
  cn_builder *builder = f->builder;
  cn_formula words = {.builder = builder, .integer = builder->context->i64};
  cn_double_word count = count_turns(f, &words, x);
  cn_value *turns = shift_right(&words, offset(&words, count.high, 1LL << 61), 62);
  cn_value *whole = cn_arith_subi_build(builder, count.high, shift_left(&words, turns, 62));
  cn_value *high = cn_arith_sitofp_build(builder, f->real, whole);
  cn_value *lost = cn_arith_subi_build(builder, whole, cn_arith_fptosi_build(builder, words.integer, high));
  cn_value *low = times(f, cn_arith_uitofp_build(builder, f->real, count.low), 0x1p-64);
  low = times(f, add(f, low, cn_arith_sitofp_build(builder, f->real, lost)), M_PI_2);
  low = fused(f, high, number(f, cn_low_word(f, CN_HALF_PI)), low);
  cn_value *remainder = fused(f, high, number(f, M_PI_2), low);
  // The sign comes back with the scale, and an infinity makes it NaN.
  cn_value *nothing = subtract(f, x, x);
  remainder = fused(f, remainder, with_sign_of(f, number(f, 0x1p-62), x), nothing);
  if (is_single(f)) turns = cn_arith_trunci_build(builder, f->integer, turns);
  cn_value *backward = cn_arith_subi_build(builder, integer(f, 0), turns);
  turns = offset(f, choose(f, has_sign(f, x), backward, turns), extra_turns);
  return (angle){remainder, multiply(f, remainder, remainder), turns};
}

cn_value *cn_expand_huge_sin(const cn_formula *f, cn_value *x) { return sine_of(f, reduce_huge(f, x, 0)); }
cn_value *cn_expand_huge_cos(const cn_formula *f, cn_value *x) { return sine_of(f, reduce_huge(f, x, 1)); }
cn_value *cn_expand_huge_tan(const cn_formula *f, cn_value *x) { return tangent_of(f, reduce_huge(f, x, 0)); }

// ---- Arctangents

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
