// Narrow floats to and from f32. Back ends convert f16 themselves, bf16 is the upper half of an f32, and
// every other format is converted from its layout.
#include "transform/types/narrow_floats.h"
#include "transform/math/formula.h"
#include <math.h>

enum { SINGLE_MANTISSA_BITS = 23, SINGLE_BIAS = 127, BF16_DROPPED_BITS = 16 };

static cn_formula single_formula(cn_builder *builder, cn_type like) {
  return cn_formula_make(builder, cn_type_with_element(like, builder->context->f32));
}

static cn_type bits_type(cn_type type) {
  return cn_type_with_element(type,
                              cn_integer_type(type->context, cn_element_type(type)->width, CN_SIGNLESS));
}

static cn_value *unpack(const cn_formula *f, cn_value *narrow) {
  cn_value *bits = cn_arith_bitcast_build(f->builder, bits_type(narrow->type), narrow);
  return cn_arith_extui_build(f->builder, f->integer, bits);
}

static cn_value *pack(const cn_formula *f, cn_type type, cn_value *code) {
  return cn_arith_bitcast_build(f->builder, type, cn_arith_trunci_build(f->builder, bits_type(type), code));
}

// All ones in the exponent and the mantissa.
static int64_t magnitude_mask(const cn_float_layout *layout) {
  return (1LL << (layout->exponent_bits + layout->mantissa_bits)) - 1;
}

static int64_t largest_finite_code(const cn_float_layout *layout) {
  if (layout->specials == CN_SPECIALS_IEEE) return magnitude_mask(layout) - (1LL << layout->mantissa_bits);
  return magnitude_mask(layout) - (layout->specials == CN_SPECIALS_NAN_ALL_ONES);
}

// Turns the narrow exponent, once in its place in an f32, into the wide one.
static int64_t bias_difference(const cn_float_layout *layout) {
  return (int64_t)(SINGLE_BIAS - layout->bias) << SINGLE_MANTISSA_BITS;
}

static cn_value *decode_magnitude(const cn_formula *f, const cn_float_layout *layout, cn_value *code) {
  cn_value *placed = shift_left(f, code, SINGLE_MANTISSA_BITS - layout->mantissa_bits);
  cn_value *normal = from_bits(f, offset(f, placed, bias_difference(layout)));
  cn_value *lowest_binade = layout->is_scale ? number(f, ldexp(1, -layout->bias))
                                             : times(f, cn_arith_sitofp_build(f->builder, f->real, code),
                                                     ldexp(1, 1 - layout->bias - layout->mantissa_bits));
  cn_value *finite = choose(f, bits_below(f, code, 1LL << layout->mantissa_bits), lowest_binade, normal);
  int64_t first_special = largest_finite_code(layout) + 1;
  if (first_special > magnitude_mask(layout)) return finite;
  cn_value *special = number(f, NAN);
  if (layout->specials == CN_SPECIALS_IEEE) {
    cn_value *infinity = number(f, INFINITY);
    special = choose(f, bits_equal(f, code, first_special), infinity, special);
  }
  return choose(f, bits_below(f, code, first_special), finite, special);
}

static cn_value *decode(const cn_formula *f, const cn_float_layout *layout, cn_value *code) {
  if (layout->is_scale) return decode_magnitude(f, layout, code);
  cn_value *magnitude = decode_magnitude(f, layout, masked(f, code, magnitude_mask(layout)));
  cn_value *value = with_sign_of(f, magnitude, from_bits(f, shift_left(f, code, 32 - layout->width)));
  if (layout->specials != CN_SPECIALS_NAN_NEGATIVE_ZERO) return value;
  cn_value *is_negative_zero = bits_equal(f, code, magnitude_mask(layout) + 1);
  return choose(f, is_negative_zero, number(f, NAN), value);
}

cn_value *cn_widen_float(cn_builder *builder, cn_value *narrow) {
  cn_formula f = single_formula(builder, narrow->type);
  cn_float_format format = cn_element_type(narrow->type)->format;
  if (format == CN_F16) return cn_arith_extf_build(builder, f.real, narrow);
  if (format == CN_BF16) return from_bits(&f, shift_left(&f, unpack(&f, narrow), BF16_DROPPED_BITS));
  return decode(&f, cn_float_layout_of(format), unpack(&f, narrow));
}

// Adds what carries into the kept bits just when rounding to nearest even goes up.
static cn_value *add_rounding(const cn_formula *f, cn_value *bits, int dropped) {
  cn_value *last_kept = masked(f, shift_right(f, bits, dropped), 1);
  return cn_arith_addi_build(f->builder, offset(f, bits, (1LL << (dropped - 1)) - 1), last_kept);
}

static cn_rounded round_to_bf16(const cn_formula *f, cn_type type, cn_value *wide, cn_rounding_input input) {
  cn_value *bits = bits_of(f, wide);
  if (input == CN_ROUND_EXACT)
    return (cn_rounded){pack(f, type, shift_right(f, bits, BF16_DROPPED_BITS)), wide};
  cn_value *rounded = add_rounding(f, bits, BF16_DROPPED_BITS);
  // A payload in the dropped bits could carry into the sign, or leave an infinity behind.
  if (input == CN_ROUND_ANY) {
    cn_value *quiet = either(f, bits, integer(f, 1 << (SINGLE_MANTISSA_BITS - 1)));
    rounded = choose(f, is_nan(f, wide), quiet, rounded);
  }
  cn_value *narrow = pack(f, type, shift_right(f, rounded, BF16_DROPPED_BITS));
  return (cn_rounded){narrow, from_bits(f, masked(f, rounded, -(1LL << BF16_DROPPED_BITS)))};
}

// The code as if the exponent had no upper limit.
static cn_value *encode_magnitude(const cn_formula *f, const cn_float_layout *layout, cn_value *size) {
  int dropped = SINGLE_MANTISSA_BITS - layout->mantissa_bits;
  cn_value *rebased = offset(f, bits_of(f, size), -bias_difference(layout));
  cn_value *normal = shift_right(f, add_rounding(f, rebased, dropped), dropped);
  // The neighbours of `shifter` are one subnormal step apart, so the addition does the rounding.
  double shifter = ldexp(1, 1 - layout->bias + dropped);
  cn_value *subnormal =
      offset(f, bits_of(f, plus(f, size, shifter)), -(int64_t)cn_float_encode(CN_F32, shifter));
  return choose(f, below(f, size, ldexp(1, 1 - layout->bias)), subnormal, normal);
}

static cn_value *code_if(const cn_formula *f, cn_value *condition, uint64_t code, cn_value *otherwise) {
  return choose(f, condition, integer(f, (int64_t)code), otherwise);
}

// A scale's significand is a lone one, so its ties go up. The lowest scale is a subnormal f32.
static cn_value *encode_scale(const cn_formula *f, cn_float_format format, cn_value *wide) {
  const cn_float_layout *layout = cn_float_layout_of(format);
  cn_value *nudged = offset(f, bits_of(f, wide), 1 << (SINGLE_MANTISSA_BITS - 1));
  cn_value *code = shift_right(f, nudged, SINGLE_MANTISSA_BITS);
  code = code_if(f, below(f, wide, ldexp(1.5, -layout->bias)), 0, code);
  cn_value *nan = integer(f, (int64_t)cn_float_encode(format, NAN));
  return choose(f, above(f, wide, 0), code, nan);
}

static cn_value *encode(const cn_formula *f, cn_float_format format, cn_value *wide) {
  const cn_float_layout *layout = cn_float_layout_of(format);
  if (layout->is_scale) return encode_scale(f, format, wide);
  cn_value *code = encode_magnitude(f, layout, absolute(f, wide));
  code = cn_arith_minui_build(f->builder, code, integer(f, (int64_t)cn_float_encode(format, INFINITY)));
  code = code_if(f, is_nan(f, wide), cn_float_encode(format, NAN), code);
  cn_value *sign =
      masked(f, shift_right(f, bits_of(f, wide), 32 - layout->width), magnitude_mask(layout) + 1);
  // Without a negative zero, the sign must leave both zero and the one NaN as they are.
  if (layout->specials == CN_SPECIALS_NAN_NEGATIVE_ZERO)
    sign = code_if(f, bits_equal(f, masked(f, code, magnitude_mask(layout)), 0), 0, sign);
  return cn_arith_xori_build(f->builder, code, sign);
}

cn_value *cn_round_float_by_bits(cn_builder *builder, cn_type type, cn_value *wide) {
  cn_formula f = single_formula(builder, type);
  return pack(&f, type, encode(&f, cn_element_type(type)->format, wide));
}

cn_rounded cn_round_float(cn_builder *builder, cn_type type, cn_value *wide, cn_rounding_input input) {
  cn_formula f = single_formula(builder, type);
  cn_float_format format = cn_element_type(type)->format;
  if (format == CN_BF16) return round_to_bf16(&f, type, wide, input);
  if (format != CN_F16) return (cn_rounded){cn_round_float_by_bits(builder, type, wide), NULL};
  return (cn_rounded){cn_arith_truncf_build(builder, type, wide), input == CN_ROUND_EXACT ? wide : NULL};
}

cn_value *cn_double_to_odd_single(cn_builder *builder, cn_value *value) {
  cn_formula f = single_formula(builder, value->type);
  cn_value *nearest = cn_arith_truncf_build(builder, f.real, value);
  cn_value *back = cn_arith_extf_build(builder, value->type, nearest);
  cn_value *bits = bits_of(&f, nearest);
  cn_value *size = absolute(&f, value);
  cn_value *has_grown = less(&f, size, absolute(&f, back));
  cn_value *toward_zero = choose(&f, has_grown, offset(&f, bits, -1), bits);
  cn_value *odd = either(&f, toward_zero, integer(&f, 1));
  return from_bits(&f, choose(&f, equal(&f, back, value), bits, odd));
}

// Where the integer has more bits than the formula's float, gathers the lowest into one sticky bit, after
// which the conversion is exact.
static cn_value *convert_sticky(const cn_formula *f, cn_value *value, bool is_signed) {
  int precision = f->layout->mantissa_bits + 1;
  int64_t lost = (1LL << (f->layout->width - precision)) - 1;
  cn_value *sticky = masked(f, either(f, value, offset(f, masked(f, value, lost), lost)), ~lost);
  cn_value *size = is_signed ? cn_math_absi_build(f->builder, value) : value;
  value = choose(f, bits_equal(f, shift_right(f, size, precision), 0), value, sticky);
  return is_signed ? cn_arith_sitofp_build(f->builder, f->real, value)
                   : cn_arith_uitofp_build(f->builder, f->real, value);
}

cn_value *cn_integer_to_odd_single(cn_builder *builder, cn_value *value, bool is_signed) {
  bool is_long = cn_element_type(value->type)->width > 32;
  cn_type real = is_long ? builder->context->f64 : builder->context->f32;
  cn_formula f = cn_formula_make(builder, cn_type_with_element(value->type, real));
  cn_value *converted = convert_sticky(&f, value, is_signed);
  return is_long ? cn_double_to_odd_single(builder, converted) : converted;
}
