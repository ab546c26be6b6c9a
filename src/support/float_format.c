#include "support/float_format.h"
#include "support/integers.h"
#include <math.h>
#include <string.h>

static const cn_float_layout layouts[CN_FLOAT_FORMAT_COUNT] = {
    // name, width, exponent bits, mantissa bits, bias, specials
    [CN_F64] = {"f64", 64, 11, 52, 1023, CN_SPECIALS_IEEE},
    [CN_F32] = {"f32", 32, 8, 23, 127, CN_SPECIALS_IEEE},
    [CN_F16] = {"f16", 16, 5, 10, 15, CN_SPECIALS_IEEE},
    [CN_BF16] = {"bf16", 16, 8, 7, 127, CN_SPECIALS_IEEE},
    [CN_TF32] = {"tf32", 19, 8, 10, 127, CN_SPECIALS_IEEE},
    [CN_F8E5M2] = {"f8E5M2", 8, 5, 2, 15, CN_SPECIALS_IEEE},
    [CN_F8E4M3] = {"f8E4M3", 8, 4, 3, 7, CN_SPECIALS_IEEE},
    [CN_F8E3M4] = {"f8E3M4", 8, 3, 4, 3, CN_SPECIALS_IEEE},
    [CN_F8E4M3FN] = {"f8E4M3FN", 8, 4, 3, 7, CN_SPECIALS_NAN_ALL_ONES},
    [CN_F8E5M2FNUZ] = {"f8E5M2FNUZ", 8, 5, 2, 16, CN_SPECIALS_NAN_NEGATIVE_ZERO},
    [CN_F8E4M3FNUZ] = {"f8E4M3FNUZ", 8, 4, 3, 8, CN_SPECIALS_NAN_NEGATIVE_ZERO},
    [CN_F8E4M3B11FNUZ] = {"f8E4M3B11FNUZ", 8, 4, 3, 11, CN_SPECIALS_NAN_NEGATIVE_ZERO},
    [CN_F8E8M0FNU] = {"f8E8M0FNU", 8, 8, 0, 127, CN_SPECIALS_NAN_ALL_ONES, .is_scale = true},
    [CN_F6E2M3FN] = {"f6E2M3FN", 6, 2, 3, 1, CN_SPECIALS_NONE},
    [CN_F6E3M2FN] = {"f6E3M2FN", 6, 3, 2, 3, CN_SPECIALS_NONE},
    [CN_F4E2M1FN] = {"f4E2M1FN", 4, 2, 1, 1, CN_SPECIALS_NONE},
    [CN_F80] = {"f80", 80, 15, 63, 16383, CN_SPECIALS_IEEE}, // It stores its leading one as well.
    [CN_F128] = {"f128", 128, 15, 112, 16383, CN_SPECIALS_IEEE},
};

const cn_float_layout *cn_float_layout_of(cn_float_format format) { return &layouts[format]; }

static uint64_t all_ones(const cn_float_layout *layout) {
  return cn_low_bits(layout->exponent_bits + layout->mantissa_bits);
}

static uint64_t sign_bit(const cn_float_layout *layout) {
  return layout->is_scale ? 0 : all_ones(layout) + 1;
}

static uint64_t largest_finite(const cn_float_layout *layout) {
  if (layout->specials == CN_SPECIALS_IEEE) return all_ones(layout) - cn_low_bits(layout->mantissa_bits) - 1;
  return all_ones(layout) - (layout->specials == CN_SPECIALS_NAN_ALL_ONES);
}

uint64_t cn_float_largest(cn_float_format format) { return largest_finite(&layouts[format]); }

static double decode_magnitude(const cn_float_layout *layout, uint64_t magnitude) {
  uint64_t mantissa = magnitude & cn_low_bits(layout->mantissa_bits);
  int exponent = (int)(magnitude >> layout->mantissa_bits);
  if (magnitude > largest_finite(layout))
    return layout->specials == CN_SPECIALS_IEEE && !mantissa ? INFINITY : NAN;
  if (exponent || layout->is_scale)
    mantissa |= 1ULL << layout->mantissa_bits;
  else
    exponent = 1;
  return ldexp((double)mantissa, exponent - layout->bias - layout->mantissa_bits);
}

double cn_float_decode(cn_float_format format, uint64_t bits) {
  const cn_float_layout *layout = &layouts[format];
  uint64_t magnitude = bits & all_ones(layout);
  bool is_negative = bits & sign_bit(layout);
  if (layout->specials == CN_SPECIALS_NAN_NEGATIVE_ZERO && is_negative && !magnitude) return NAN;
  return copysign(decode_magnitude(layout, magnitude), is_negative ? -1 : 1);
}

static uint64_t encode_nan(const cn_float_layout *layout, uint64_t sign) {
  switch (layout->specials) {
  case CN_SPECIALS_IEEE: return sign | (all_ones(layout) & ~cn_low_bits(layout->mantissa_bits - 1));
  case CN_SPECIALS_NAN_ALL_ONES: return sign | all_ones(layout);
  case CN_SPECIALS_NAN_NEGATIVE_ZERO: return sign_bit(layout);
  default: return (sign ^ sign_bit(layout)); // A zero, as ml_dtypes has it.
  }
}

// The encoding as if the exponent had no upper limit. A mantissa that rounds up carries into the exponent.
static uint64_t encode_magnitude(const cn_float_layout *layout, double magnitude) {
  if (isinf(magnitude)) return UINT64_MAX;
  int lowest = layout->is_scale ? -layout->bias : 1 - layout->bias;
  int exponent = magnitude == 0 || ilogb(magnitude) < lowest ? lowest : ilogb(magnitude);
  uint64_t significand = (uint64_t)nearbyint(ldexp(magnitude, layout->mantissa_bits - exponent));
  uint64_t encoding = ((uint64_t)(exponent - lowest) << layout->mantissa_bits) + significand;
  return layout->is_scale && encoding ? encoding - 1 : encoding;
}

uint64_t cn_float_encode(cn_float_format format, double value) {
  const cn_float_layout *layout = &layouts[format];
  if (format == CN_F64) {
    uint64_t bits;
    memcpy(&bits, &value, sizeof bits);
    return bits;
  }
  uint64_t sign = signbit(value) ? sign_bit(layout) : 0;
  if (isnan(value) || (layout->is_scale && value <= 0)) return encode_nan(layout, sign);
  uint64_t magnitude = encode_magnitude(layout, fabs(value));
  if (!magnitude && layout->specials == CN_SPECIALS_NAN_NEGATIVE_ZERO) return 0;
  if (magnitude <= largest_finite(layout)) return sign | magnitude;
  if (layout->specials == CN_SPECIALS_IEEE) return sign | (largest_finite(layout) + 1);
  return layout->specials == CN_SPECIALS_NONE ? sign | largest_finite(layout) : encode_nan(layout, sign);
}

// Both wide formats have the sign and the exponent in their top 16 bits.
enum { WIDE_SIGN = 0x8000, WIDE_TOP_EXPONENT = 0x7FFF };

cn_wide_float cn_wide_float_encode(cn_float_format format, double value) {
  uint64_t top = signbit(value) ? WIDE_SIGN : 0, significand = 0;
  if (!isfinite(value)) {
    top |= WIDE_TOP_EXPONENT;
    significand = (isnan(value) ? 3ULL : 2ULL) << 62;
  } else if (value != 0) {
    int exponent;
    significand = (uint64_t)ldexp(frexp(fabs(value), &exponent), 64);
    top |= (uint64_t)(exponent - 1 + layouts[format].bias);
  }
  if (format == CN_F80) return (cn_wide_float){significand, top};
  return (cn_wide_float){significand << 49, top << 48 | significand << 1 >> 16};
}

double cn_wide_float_decode(cn_float_format format, cn_wide_float bits) {
  uint64_t top = format == CN_F80 ? bits.high : bits.high >> 48;
  uint64_t fraction = format == CN_F80 ? bits.low << 1 : bits.high << 16 | bits.low >> 48 | (bits.low != 0);
  int exponent = (int)(top & WIDE_TOP_EXPONENT);
  double magnitude = ldexp((double)(1ULL << 52 | fraction >> 12), exponent - layouts[format].bias - 52);
  if (exponent == WIDE_TOP_EXPONENT && fraction) magnitude = NAN;
  return copysign(magnitude, top & WIDE_SIGN ? -1 : 1);
}
