// Conversions between element types, and what else depends on a number's representation.
#include "convert/stablehlo_to_linalg/scalar.h"
#include "dialect/complex/ops.h"
#include <math.h>

cn_type cn_working_type(cn_type type) {
  return type->kind == CN_TYPE_FLOAT && type->width < 32 ? type->context->f32 : type;
}

cn_value *cn_scalar_real(cn_builder *builder, cn_value *value) {
  return value->type->kind == CN_TYPE_COMPLEX ? cn_complex_re_build(builder, value) : value;
}

cn_value *cn_scalar_imaginary(cn_builder *builder, cn_value *value) {
  return value->type->kind == CN_TYPE_COMPLEX ? cn_complex_im_build(builder, value)
                                              : cn_build_float(builder, value->type, 0);
}

static cn_value *float_to_float(cn_builder *builder, cn_value *value, cn_type type) {
  // Of two narrow formats neither need contain the other, but f32 contains both.
  if (type->width < 32 && value->type->width < 32)
    value = cn_arith_extf_build(builder, builder->context->f32, value);
  return type->width > value->type->width ? cn_arith_extf_build(builder, type, value)
                                          : cn_arith_truncf_build(builder, type, value);
}

// Saturates, and takes NaN to zero.
static cn_value *float_to_integer(cn_builder *builder, cn_value *value, cn_type type, bool is_unsigned) {
  value = cn_scalar_cast(builder, value, cn_working_type(value->type));
  int magnitude_bits = (int)type->width - !is_unsigned;
  int64_t largest = (int64_t)(UINT64_MAX >> (64 - magnitude_bits));
  cn_value *zero = cn_build_float(builder, value->type, 0);
  cn_value *floor = is_unsigned ? zero : cn_build_float(builder, value->type, -ldexp(1, magnitude_bits));
  cn_value *ceiling = cn_build_float(builder, value->type, ldexp(1, magnitude_bits));
  cn_value *is_small = cn_arith_cmpf_build(builder, value, floor, CN_ARITH_CMPF_PREDICATE_OLT);
  value = cn_emit_choice(builder, is_small, floor, value);
  cn_value *fits = cn_arith_cmpf_build(builder, value, ceiling, CN_ARITH_CMPF_PREDICATE_OLT);
  cn_value *is_large = cn_arith_cmpf_build(builder, value, ceiling, CN_ARITH_CMPF_PREDICATE_OGE);
  value = cn_emit_choice(builder, fits, value, zero);
  cn_value *whole =
      is_unsigned ? cn_arith_fptoui_build(builder, type, value) : cn_arith_fptosi_build(builder, type, value);
  return cn_emit_choice(builder, is_large, cn_build_integer(builder, type, largest), whole);
}

static cn_value *is_nonzero(cn_builder *builder, cn_value *value) {
  if (value->type->kind != CN_TYPE_FLOAT) return cn_emit_test(builder, value, CN_ARITH_CMPI_PREDICATE_NE, 0);
  value = cn_scalar_cast(builder, value, cn_working_type(value->type));
  return cn_arith_cmpf_build(builder, value, cn_build_float(builder, value->type, 0),
                             CN_ARITH_CMPF_PREDICATE_UNE);
}

static cn_value *integer_to_number(cn_builder *builder, cn_value *value, bool is_unsigned, cn_type type) {
  if (type->kind == CN_TYPE_FLOAT)
    return is_unsigned ? cn_arith_uitofp_build(builder, type, value)
                       : cn_arith_sitofp_build(builder, type, value);
  if (type->width < value->type->width) return cn_arith_trunci_build(builder, type, value);
  return is_unsigned ? cn_arith_extui_build(builder, type, value)
                     : cn_arith_extsi_build(builder, type, value);
}

static cn_value *to_complex(cn_builder *builder, cn_value *value, bool from_unsigned, cn_type type) {
  cn_value *real = cn_scalar_convert(builder, value, from_unsigned, type->element, false);
  cn_value *imaginary = value->type->kind == CN_TYPE_COMPLEX
                            ? cn_scalar_cast(builder, cn_complex_im_build(builder, value), type->element)
                            : cn_build_float(builder, type->element, 0);
  return cn_complex_create_build(builder, real, imaginary);
}

cn_value *cn_scalar_convert(cn_builder *builder, cn_value *value, bool from_unsigned, cn_type type,
                            bool to_unsigned) {
  cn_context *context = builder->context;
  if (value->type == type) return value;
  if (type->kind == CN_TYPE_COMPLEX) return to_complex(builder, value, from_unsigned, type);
  value = cn_scalar_real(builder, value);
  if (value->type == type) return value;
  if (type == context->i1) return is_nonzero(builder, value);
  if (value->type->kind != CN_TYPE_FLOAT)
    return cn_folded(builder,
                     integer_to_number(builder, value, from_unsigned || value->type == context->i1, type));
  if (type->kind == CN_TYPE_FLOAT) return cn_folded(builder, float_to_float(builder, value, type));
  return float_to_integer(builder, value, type, to_unsigned);
}

cn_value *cn_scalar_bits(cn_builder *builder, cn_value *value) {
  if (value->type->kind != CN_TYPE_FLOAT) return value;
  return cn_arith_bitcast_build(builder, cn_integer_type(builder->context, value->type->width, CN_SIGNLESS),
                                value);
}

// Negative numbers have their magnitudes inverted, so that larger ones sort lower.
cn_value *cn_total_order_key(cn_builder *builder, cn_value *value) {
  bool is_scale = cn_float_layout_of(value->type->format)->is_scale;
  cn_type type = cn_register_integer(value->type);
  cn_value *bits = cn_scalar_convert(builder, cn_scalar_bits(builder, value), is_scale, type, false);
  cn_value *sign = cn_arith_shrsi_build(builder, bits, cn_build_integer(builder, type, type->width - 1));
  // Only the magnitude is inverted, so the key stays within the float's own width.
  cn_value *inversion = cn_arith_shrui_build(
      builder, sign, cn_build_integer(builder, type, type->width - value->type->width + 1));
  return cn_arith_xori_build(builder, bits, inversion);
}

static cn_value *mask_bits(cn_builder *builder, cn_value *bits, uint64_t mask) {
  return cn_arith_andi_build(builder, bits, cn_build_integer(builder, bits->type, (int64_t)mask));
}

// Rounds away the lowest `dropped` bits, ties to even. A carry runs into the exponent, as it should.
static cn_value *round_mantissa(cn_builder *builder, cn_value *bits, int64_t dropped) {
  uint64_t unit = 1ULL << dropped;
  cn_value *kept = cn_arith_shrui_build(builder, bits, cn_build_integer(builder, bits->type, dropped));
  cn_value *is_odd = mask_bits(builder, kept, 1);
  cn_value *bias =
      cn_arith_addi_build(builder, is_odd, cn_build_integer(builder, bits->type, (int64_t)(unit / 2 - 1)));
  return mask_bits(builder, cn_arith_addi_build(builder, bits, bias), ~(unit - 1));
}

// Numbers too large for the narrower exponent become infinite, and those too small to be normal become zero.
static cn_value *limit_exponent(cn_builder *builder, cn_value *bits, const cn_float_layout *layout,
                                int64_t exponent_bits) {
  uint64_t exponent_mask = ((1ULL << layout->exponent_bits) - 1) << layout->mantissa_bits;
  int64_t reach = (1LL << (exponent_bits - 1)) - 1;
  cn_value *exponent = mask_bits(builder, bits, exponent_mask);
  cn_value *overflows = cn_emit_test(builder, exponent, CN_ARITH_CMPI_PREDICATE_UGT,
                                     (layout->bias + reach) << layout->mantissa_bits);
  cn_value *underflows = cn_emit_test(builder, exponent, CN_ARITH_CMPI_PREDICATE_ULE,
                                      (layout->bias - reach) << layout->mantissa_bits);
  cn_value *zero = mask_bits(builder, bits, 1ULL << (layout->width - 1));
  cn_value *infinity =
      cn_arith_ori_build(builder, zero, cn_build_integer(builder, bits->type, (int64_t)exponent_mask));
  return cn_emit_choice(builder, underflows, zero, cn_emit_choice(builder, overflows, infinity, bits));
}

cn_value *cn_scalar_reduce_precision(cn_builder *builder, cn_value *value, int64_t exponent_bits,
                                     int64_t mantissa_bits) {
  const cn_float_layout *layout = cn_float_layout_of(value->type->format);
  if (exponent_bits >= layout->exponent_bits && mantissa_bits >= layout->mantissa_bits) return value;
  if (layout->specials != CN_SPECIALS_IEEE) {
    cn_value *wide = cn_scalar_cast(builder, value, builder->context->f32);
    if (exponent_bits >= layout->exponent_bits) exponent_bits = cn_float_layout_of(CN_F32)->exponent_bits;
    return cn_scalar_cast(builder, cn_scalar_reduce_precision(builder, wide, exponent_bits, mantissa_bits),
                          value->type);
  }
  cn_value *bits = cn_scalar_bits(builder, value);
  if (mantissa_bits < layout->mantissa_bits)
    bits = round_mantissa(builder, bits, layout->mantissa_bits - mantissa_bits);
  if (exponent_bits < layout->exponent_bits) bits = limit_exponent(builder, bits, layout, exponent_bits);
  cn_value *is_nan = cn_arith_cmpf_build(builder, value, value, CN_ARITH_CMPF_PREDICATE_UNO);
  // A format with no mantissa has no NaN.
  cn_value *nan = mantissa_bits ? value : cn_build_float(builder, value->type, INFINITY);
  return cn_emit_choice(builder, is_nan, nan, cn_arith_bitcast_build(builder, value->type, bits));
}
